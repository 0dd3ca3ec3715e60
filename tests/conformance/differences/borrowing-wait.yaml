# Lent room frees. One borrower has been offered nodes before, and the other, whose turn it is, has not.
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
spec: {capacity: {percent: 50}, partitions: [{name: fast, capacity: {percent: 50}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 25}, partitions: [{name: fast, capacity: {percent: 25}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.c}
spec: {capacity: {percent: 25}, partitions: [{name: fast, capacity: {percent: 25}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: owner}
spec:
  queue: root.c
  partition: fast
  asks:
    - name: w
      count: 1
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: early}
spec:
  queue: root.a
  user: ann
  asks:
    - name: w
      count: 9
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: late}
spec:
  queue: root.b
  asks:
    - name: w
      count: 1
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
delete: {kind: BatchApplication, name: owner}
---
advance: 10s
