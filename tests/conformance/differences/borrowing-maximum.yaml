# A queue borrows a partition in which its maximum is half.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}, partitions: [{name: fast, lendIdle: true}]}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 1, memory: 1Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: n2, labels: {bobbin.dev/partition: fast}}
status: {allocatable: {cpu: 4, memory: 4Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 100}, partitions: [{name: fast, capacity: {percent: 50}, maxCapacity: {percent: 50}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 0}, partitions: [{name: fast, capacity: {percent: 50}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: root.a
  asks:
    - name: w
      count: 9
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
