# A master keeps strictly off one blacklisted node of five, but returns to one of four.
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
metadata: {name: filler}
spec:
  asks:
    - name: workers
      count: 4
      avoidNodes: [node-1]
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: job}
spec:
  master:
    template:
      metadata: {annotations: {sandbox.bobbin.dev/run-for: attempt=1:20s, sandbox.bobbin.dev/exit: "1"}}
      spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: job, status: {reason: Blacklisted, blacklistedNodes: [node-1]}}
---
delete: {kind: Node, name: node-5}
---
advance: 10s
---
expect:
  kind: BatchApplication
  name: job
  status: {phase: Running, attempts: [{node: node-1, exitStatus: 1}, {node: node-1}]}
