# On a guarantee of 102 GPUs, a gang of 13 containers of 8 may preempt, and a gang of 14 may not.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 128}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {nvidia.com/gpu: 102}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {weight: 0}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: b
  asks:
    - name: workers
      count: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 8}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: fourteen}
spec:
  queue: a
  asks:
    - name: workers
      count: 14
      minCount: 14
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 8}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: fourteen, status: {containers: {running: 0}}}
---
delete: {kind: BatchApplication, name: fourteen}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: thirteen}
spec:
  queue: a
  asks:
    - name: workers
      count: 13
      minCount: 13
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 8}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: thirteen, status: {containers: {running: 13}}}
