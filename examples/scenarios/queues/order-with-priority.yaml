# When 12 cpu appear, both queues get their guarantees of 2 and 4, and the higher priority borrows the other 6.
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {cpu: "2"}}, priority: 1}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {resources: {cpu: "4"}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: in-a}
spec:
  queue: root.a
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: in-b}
spec:
  queue: root.b
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
advance: 10s
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {allocatable: {cpu: 12, memory: 64Gi}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: in-a, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: in-b, status: {containers: {running: 4}}}
