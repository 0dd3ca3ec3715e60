# The guarantee of a is half a minimum allocation.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
spec: {taints: [{key: closed, effect: NoSchedule}]}
status: {allocatable: {cpu: 4, memory: 4Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 12.5}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 37.5}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.c}
spec: {capacity: {percent: 50}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: small}
spec:
  queue: root.a
  asks:
    - name: w
      count: 4
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: large}
spec:
  queue: root.b
  asks:
    - name: w
      count: 4
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
---
advance: 10s
---
patch: {kind: Node, name: n1, with: {spec: {taints: []}}}
---
advance: 10s
