# Without a minCount, 5 containers fill the largest rack, and the fifth waits though another rack is empty.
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
metadata: {name: job}
spec:
  asks:
    - name: workers
      count: 5
      topology: {required: rack}
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: job, status: {reason: NoNodeFits, containers: {running: 4}}}
