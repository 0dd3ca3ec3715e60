# Preemption takes the containers beyond minCount one by one, and by default leaves a floor that is partly guaranteed.
{apiVersion: v1, kind: Node, metadata: {name: node-1}, status: {allocatable: {cpu: 10, memory: 64Gi}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 40}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 60}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  queue: root.a
  asks:
    - name: workers
      count: 10
      minCount: 6
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: claimant}
spec:
  queue: root.b
  asks:
    - name: workers
      count: 6
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
---
advance: 5m
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 6}}}
---
expect: {kind: BatchApplication, name: claimant, status: {containers: {running: 4}}}
