# A leaf claims its parent's whole guarantee from another branch, and only its own guarantee from a sibling.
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
kind: Queue
metadata: {name: root.a.x}
spec: {capacity: {percent: 25}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a.y}
spec: {capacity: {percent: 75}}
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
metadata: {name: first}
spec:
  queue: root.a.x
  asks:
    - name: workers
      count: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 8}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second}
spec:
  queue: root.a.y
  asks:
    - name: workers
      count: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: second, status: {containers: {running: 6}}}
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 2}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 8}}}
