# A gang that is owed its GPUs preempts for cpu, even far past its cpu guarantee.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 16, memory: 256Gi, nvidia.com/gpu: 16}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {cpu: 2, nvidia.com/gpu: 8}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {resources: {cpu: 2}}}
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
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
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
      count: 8
      minCount: 8
      template:
        spec:
          containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 1}}}]
---
advance: 1m
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 8}}}
