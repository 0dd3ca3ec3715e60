# Work whose limit ends before a held gang can start uses the idle GPUs. Longer work, and work with no limit, waits.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 8}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: running}
spec:
  timeLimit: 1h
  asks:
    - name: workers
      count: 6
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: wide}
spec:
  timeLimit: 4h
  asks:
    - name: workers
      count: 8
      minCount: 8
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: wide, status: {position: 1, expectedStartBasis: Bound}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: long}
spec:
  timeLimit: 2h
  asks:
    - name: workers
      count: 2
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: no-limit}
spec:
  asks:
    - name: workers
      count: 2
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: long, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: no-limit, status: {containers: {running: 0}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: short}
spec:
  timeLimit: 40m
  asks:
    - name: workers
      count: 2
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: short, status: {containers: {running: 2}}}
---
advance: 57m
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: running, status: {phase: Failed, reason: TimeLimit}}
