# A sibling holds most of the cpu and little of the memory, so less cpu is left than a's maximum.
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
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 12.5}, maxCapacity: {percent: 50}, maxMasterPercent: 100}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 87.5}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: sibling}
spec:
  queue: root.b
  asks:
    - name: w
      count: 1
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 6, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: own}
spec:
  queue: root.a
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
