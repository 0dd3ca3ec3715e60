# Ann's second master waits. Bob's needs all that one user may have, if he is not counted as a second.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 16, memory: 16Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 100}, maxMasterPercent: 25, userLimit: {minimumPercent: 25, factor: 1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: first}
spec:
  queue: root.a
  user: ann
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: large}
spec:
  queue: root.a
  user: ann
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4, memory: 4Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: newcomer}
spec:
  queue: root.a
  user: bob
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 3, memory: 3Gi}}}]}}
---
advance: 10s
