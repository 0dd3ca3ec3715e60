# Backfilled work that outlives its prediction delays the holder, but nothing more is let in.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 8}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: past-long}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 1h}}
        spec: {containers: [{name: main, image: "long:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: past-short}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 10m}}
        spec: {containers: [{name: main, image: "short:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 2h
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: running}
spec:
  asks:
    - name: workers
      count: 6
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 1h}}
        spec: {containers: [{name: main, image: "long:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: wide}
spec:
  asks:
    - name: workers
      count: 8
      minCount: 8
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: overrun}
spec:
  asks:
    - name: workers
      count: 2
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 3h}}
        spec: {containers: [{name: main, image: "short:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: overrun, status: {containers: {running: 2}}}
---
advance: 1h
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: next}
spec:
  asks:
    - name: workers
      count: 2
      template:
        spec: {containers: [{name: main, image: "short:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 1h
---
expect: {kind: BatchApplication, name: next, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 0}}}
---
advance: 1h
---
expect: {kind: BatchApplication, name: wide, status: {containers: {running: 8}}}
