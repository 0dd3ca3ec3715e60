# With factor 1 and a guarantee of 6 cpu, a lone user gets 7 of 12 cpu: the limit, and one container more.
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.shared}
spec: {capacity: {percent: 50}, userLimit: {factor: 1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: ann}
spec:
  queue: root.shared
  user: ann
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
expect: {kind: BatchApplication, name: ann, status: {containers: {running: 7}}}
