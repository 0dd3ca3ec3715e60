# With room for 6 containers, a gang of 8 starts none, and a gang with a minCount of 4 starts 6.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-2}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-3}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-4}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-5}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: other}
spec:
  asks:
    - name: workers
      count: 2
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  asks:
    - name: workers
      count: 8
      minCount: 8
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: train, status: {reason: GangWait, containers: {running: 0}}}
---
patch: {kind: ResourceAsk, name: train-workers, with: {spec: {minCount: 4}}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 6}}}
