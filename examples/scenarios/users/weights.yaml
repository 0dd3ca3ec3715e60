# A user of weight 2 gets 8 of 12 cpu, and a user of weight 1 gets 4.
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.shared}
spec: {userLimit: {minimumPercent: 25, weights: [{user: ann, weight: 2}]}}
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
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: bob}
spec:
  queue: root.shared
  user: bob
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
expect: {kind: BatchApplication, name: ann, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: bob, status: {containers: {running: 4}}}
