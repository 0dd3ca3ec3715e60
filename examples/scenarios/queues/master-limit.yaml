# Queue a is guaranteed 4 of 16 cpu. Its masters may hold 8 cpu, then 2 once queue b uses its 12, so a third waits.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {allocatable: {cpu: 16, memory: 64Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 25}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 75}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: first}
spec:
  queue: root.a
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
advance: 10s
---
expect: {kind: Queue, name: root.a, status: {partitions: [{name: default, masterLimit: {cpu: 8}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: busy}
spec:
  queue: root.b
  asks:
    - name: work
      count: 12
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
advance: 10s
---
expect: {kind: Queue, name: root.a, status: {partitions: [{name: default, masterLimit: {cpu: 2}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second}
spec:
  queue: root.a
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: third}
spec:
  queue: root.a
  master:
    template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: second, status: {phase: Running}}
---
expect: {kind: BatchApplication, name: third, status: {reason: MasterLimit}}
