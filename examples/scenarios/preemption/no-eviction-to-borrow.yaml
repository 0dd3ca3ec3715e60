# A queue that is short of memory cannot evict guaranteed cpu that it would only borrow.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 8, memory: 20Gi}}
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
metadata: {name: etl}
spec:
  queue: a
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1, memory: 1Gi}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: cache}
spec:
  queue: b
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1, memory: 4Gi}}}]}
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
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1, memory: 4Gi}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: cache, status: {containers: {running: 4}}}
---
# With a free cpu, the claimant lacks only memory.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 9, memory: 20Gi}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 1}}}
---
expect: {kind: BatchApplication, name: cache, status: {containers: {running: 3}}}
