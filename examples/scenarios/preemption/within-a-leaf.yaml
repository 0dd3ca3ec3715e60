# With withinQueue a higher priority preempts, but takes no user below a fair share.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 12, memory: 256Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {preemption: {withinQueue: true}, userLimit: {minimumPercent: 25}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: routine}
spec:
  queue: a
  user: first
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
metadata: {name: urgent}
spec:
  queue: a
  user: second
  priority: 9
  asks:
    - name: workers
      count: 12
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: urgent, status: {containers: {running: 6}}}
---
expect: {kind: BatchApplication, name: routine, status: {containers: {running: 6}}}
---
patch: {kind: Queue, name: root.a, with: {spec: {userLimit: {minimumPercent: 100}}}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: urgent, status: {containers: {running: 12}}}
