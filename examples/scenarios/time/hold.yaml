# Containers that end are not replaced by small ones while a gang holds the room.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 8}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: early}
spec:
  timeLimit: 10m
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: late}
spec:
  timeLimit: 30m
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
  asks:
    - name: workers
      count: 8
      minCount: 8
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: small}
spec:
  asks:
    - name: workers
      count: 100
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 15m
---
expect: {kind: BatchApplication, name: small, status: {containers: {running: 0}}}
---
advance: 15m
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 8}}}
