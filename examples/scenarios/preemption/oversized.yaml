# A gang that is partly within its guarantee runs on by default. With Take it is evicted after its minimumRuntime.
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
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: big}
spec:
  queue: b
  asks:
    - name: workers
      count: 4
      minCount: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 4}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: owner}
spec:
  queue: a
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1h
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 0}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {preemption: {oversized: Take, minimumRuntime: 4h}}}}
---
advance: 2h
---
expect: {kind: BatchApplication, name: big, status: {containers: {running: 4}}}
---
advance: 1h
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 1}}}
---
expect: {kind: BatchApplication, name: big, status: {containers: {running: 0}}}
