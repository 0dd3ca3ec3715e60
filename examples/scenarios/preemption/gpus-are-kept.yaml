# A container with a guaranteed GPU is evicted for cpu only if it holds a larger share of the cpu than of the GPUs.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 8, memory: 256Gi, nvidia.com/gpu: 4}}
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
# Each container holds half of the cpu and a quarter of the GPUs.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: heavy}
spec:
  queue: b
  asks:
    - name: workers
      count: 2
      template:
        spec:
          containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}, limits: {nvidia.com/gpu: 1}}}]
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: etl}
spec:
  queue: a
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: etl, status: {containers: {running: 4}}}
---
expect: {kind: BatchApplication, name: heavy, status: {containers: {running: 1}}}
---
delete: {kind: BatchApplication, name: etl}
---
advance: 1m
---
expect: {kind: BatchApplication, name: heavy, status: {containers: {running: 2}}}
---
# A queue whose guarantee names only GPUs never loses them for cpu.
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {percent: null, resources: {nvidia.com/gpu: 2}}}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: later}
spec:
  queue: a
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: later, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: heavy, status: {containers: {running: 2}}}
