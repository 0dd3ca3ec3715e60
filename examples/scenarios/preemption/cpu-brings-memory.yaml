# A queue that is guaranteed only cpu also takes memory from a queue that borrows both.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 8, memory: 16Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {cpu: 4}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {resources: {cpu: 2, memory: 8Gi}}}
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
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1, memory: 4Gi}}}]}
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
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1, memory: 4Gi}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 1}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 3}}}
