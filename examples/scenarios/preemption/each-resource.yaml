# A queue that borrows cpu still takes back its GPUs.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 20, memory: 256Gi, nvidia.com/gpu: 4}}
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
metadata: {name: etl}
spec:
  queue: a
  asks:
    - name: workers
      count: 12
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
      count: 4
      template:
        spec:
          containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 1}}}]
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: owner}
spec:
  queue: a
  asks:
    - name: workers
      count: 4
      template:
        spec:
          containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 1}}}]
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 2}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 2}}}
---
expect: {kind: BatchApplication, name: etl, status: {containers: {running: 12}}}
