# A container that borrows a GPU loses its guaranteed cpu to the GPU's owner, even while other GPUs are free.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 4, memory: 256Gi, nvidia.com/gpu: 4}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {nvidia.com/gpu: 4}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {resources: {cpu: 4}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: etl}
spec:
  queue: b
  asks:
    - name: workers
      count: 3
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: b
  asks:
    - name: workers
      count: 1
      template:
        spec:
          containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 1}}}]
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  queue: a
  asks:
    - name: workers
      count: 2
      template:
        spec:
          containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 1}}}]
---
advance: 1m
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 1}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: etl, status: {containers: {running: 3}}}
