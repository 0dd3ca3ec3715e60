# With minimumPercent 25, two users get 6 of 12 cpu each.
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.shared}
spec: {userLimit: {minimumPercent: 25}}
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
expect: {kind: BatchApplication, name: ann, status: {containers: {running: 6}}}
---
expect: {kind: BatchApplication, name: bob, status: {containers: {running: 6}}}
