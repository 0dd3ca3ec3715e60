# One application is heavy in cpu and the other in memory.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
spec: {taints: [{key: closed, effect: NoSchedule}]}
status: {allocatable: {cpu: 12, memory: 12Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 100}, ordering: Fair}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: cpu}
spec:
  queue: root.a
  asks:
    - name: w
      count: 9
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 2, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: memory}
spec:
  queue: root.a
  asks:
    - name: w
      count: 9
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}
---
advance: 10s
---
patch: {kind: Node, name: n1, with: {spec: {taints: []}}}
---
advance: 10s
