# Containers of one and a half minimum allocations.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 6, memory: 6Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 100}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: odd}
spec:
  queue: root.a
  asks:
    - name: w
      count: 9
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1500m, memory: 1536Mi}}}]}}
---
advance: 10s
