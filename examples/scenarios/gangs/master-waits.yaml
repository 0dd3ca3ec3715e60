# A master is not started until its gang of workers fits too.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: node-1}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-2}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: other}
spec:
  asks:
    - name: workers
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: job}
spec:
  master:
    template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
  asks:
    - name: workers
      count: 3
      minCount: 3
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: job, status: {phase: Accepted, reason: GangWait, attempts: []}}
---
delete: {kind: BatchApplication, name: other}
---
advance: 10s
---
expect: {kind: BatchApplication, name: job, status: {phase: Running, containers: {running: 3}}}
