# Bob waits only in another partition, while Ann wants all of the default one.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 8, memory: 8Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: n2, labels: {bobbin.dev/partition: fast}}
status: {allocatable: {cpu: 1, memory: 1Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 100}, partitions: [{name: fast, capacity: {percent: 100}}], userLimit: {minimumPercent: 25}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: elsewhere}
spec:
  queue: root.a
  user: bob
  partition: fast
  asks:
    - name: w
      count: 2
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: here}
spec:
  queue: root.a
  user: ann
  asks:
    - name: w
      count: 8
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
