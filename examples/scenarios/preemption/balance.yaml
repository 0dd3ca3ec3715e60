# With balance, queues guaranteed 2 and 1 cpu end with 8 and 4 of 12.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 12, memory: 256Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {cpu: 2}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {resources: {cpu: 1}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: first}
spec:
  queue: b
  asks:
    - name: workers
      count: 12
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second}
spec:
  queue: a
  asks:
    - name: workers
      count: 12
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: second, status: {containers: {running: 2}}}
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 10}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {preemption: {balance: true}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: second, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 4}}}
