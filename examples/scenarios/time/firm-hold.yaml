# After an hour of losing its room to another queue's guarantee, a gang's hold becomes firm and the gang starts.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 16}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 50}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 50}}
---
# The containers end at different times, so b is never wholly idle.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: stream}
spec:
  queue: b
  asks:
    - name: workers
      count: 1000
      maxRunning: 8
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: "index=0:10m 20m"}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: wide}
spec:
  queue: a
  asks:
    - name: workers
      count: 16
      minCount: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1h
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: stream, status: {containers: {running: 8}}}
---
advance: 40m
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 16}}}
---
expect: {kind: BatchApplication, name: stream, status: {containers: {running: 0}}}
