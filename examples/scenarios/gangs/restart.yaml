# With retries: 1, the first failure restarts the whole gang, and the second fails it.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-2}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-3}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-4}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  asks:
    - name: workers
      count: 8
      minCount: 8
      retries: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: index=3:10m, sandbox.bobbin.dev/exit: "1"}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}
---
advance: 11m
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 8}}}
---
advance: 10m
---
expect: {kind: BatchApplication, name: train, status: {phase: Failed, containers: {running: 0}}}
