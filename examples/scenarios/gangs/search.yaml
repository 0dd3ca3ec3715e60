# A leader of 3 cpu and three workers of 2 fit on nodes of 4 and 5 cpu.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: node-1}, status: {allocatable: {cpu: 4, memory: 64Gi}}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-2}, status: {allocatable: {cpu: 5, memory: 64Gi}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: job}
spec:
  gang: true
  asks:
    - name: leader
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 3}}}]}}
    - name: workers
      count: 3
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}}
---
advance: 5s
---
expect: {kind: BatchApplication, name: job, status: {containers: {running: 4}}}
