# A queue takes back its guarantee after 15 s of notice, and takes no more.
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
metadata: {name: borrower}
spec:
  queue: b
  asks:
    - name: workers
      count: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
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
      count: 12
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 10s
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 0}, reason: AwaitingPreemption}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 16}}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 8}}}
