# Work of any length may start if it leaves the holder enough.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 8}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: running}
spec:
  timeLimit: 1h
  asks:
    - name: workers
      count: 6
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: wide}
spec:
  asks:
    - name: workers
      count: 7
      minCount: 7
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: no-limit}
spec:
  asks:
    - name: workers
      count: 2
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: no-limit, status: {containers: {running: 1}}}
---
advance: 1h
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 7}}}
