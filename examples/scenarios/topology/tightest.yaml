# A gang of 2 takes the rack of 2 nodes, so the rack of 4 stays whole for a gang of 4.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: r1-1, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r1-2, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r1-3, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r1-4, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r2-1, labels: {rack: r2}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r2-2, labels: {rack: r2}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: small}
spec:
  asks:
    - name: workers
      count: 2
      minCount: 2
      topology: {required: rack}
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: large}
spec:
  asks:
    - name: workers
      count: 4
      minCount: 4
      topology: {required: rack}
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 5s
---
expect: {kind: BatchApplication, name: small, status: {containers: {running: 2}}}
---
expect: {kind: BatchApplication, name: large, status: {containers: {running: 4}}}
