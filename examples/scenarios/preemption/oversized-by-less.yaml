# With Take, a container is evicted whole only for a queue that would pass its own guarantee by less.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 16}}
---
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {preemption: {oversized: Take}}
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
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 12}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: equal}
spec:
  queue: a
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 12}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: equal, status: {containers: {running: 0}}}
---
delete: {kind: BatchApplication, name: equal}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: smaller}
spec:
  queue: a
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 10}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: smaller, status: {containers: {running: 1}}}
---
expect: {kind: BatchApplication, name: big, status: {containers: {running: 0}}}
