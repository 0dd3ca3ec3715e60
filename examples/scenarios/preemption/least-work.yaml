# The victim is the container that loses least work, even if another is newer.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 5}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {weight: 1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {weight: 0}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: small}
spec:
  queue: b
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 20m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: large}
spec:
  queue: b
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 4}}}]}
---
advance: 5m
---
# small would lose 1 x (25 + 10) GPU-minutes, and large 4 x (5 + 10).
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: owner}
spec:
  queue: a
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: small, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: large, status: {containers: {running: 1}}}
