# A container within its guarantee takes memory from containers that are mostly borrowed cpu.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 16, memory: 16Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {cpu: 4, memory: 4Gi}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {resources: {cpu: 4, memory: 8Gi}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.c}
spec: {capacity: {resources: {memory: 4Gi}}, preemption: {preemptible: false}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: protected}
spec:
  queue: c
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {memory: 8Gi}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: b
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 3, memory: 2Gi}}}]}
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
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1, memory: 2Gi}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 1}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 3}}}
