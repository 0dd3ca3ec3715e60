# Smaller work does not take the room of a gang that is restarting.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-2}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  asks:
    - name: workers
      count: 2
      minCount: 2
      retries: 1
      template:
        metadata:
          annotations:
            sandbox.bobbin.dev/run-for: "index=0,try=0:1m"
            sandbox.bobbin.dev/exit: "1"
            sandbox.bobbin.dev/stop-for: 20s
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: small}
spec:
  asks:
    - name: workers
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
---
advance: 65s
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: small, status: {containers: {running: 0}}}
---
advance: 30s
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 2}}}
---
expect: {kind: BatchApplication, name: small, status: {containers: {running: 0}}}
