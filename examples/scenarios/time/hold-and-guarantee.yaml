# Room that is held for a gang larger than its guarantee is open to another queue, up to that queue's guarantee.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 16}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 50}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 50}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: running}
spec:
  queue: a
  timeLimit: 1h
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: wide}
spec:
  queue: a
  asks:
    - name: workers
      count: 16
      minCount: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: other}
spec:
  queue: b
  asks:
    - name: workers
      count: 12
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: other, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 0}}}
