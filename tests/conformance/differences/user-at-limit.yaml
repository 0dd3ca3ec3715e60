# Three users. The first reaches the limit in cpu, and is past it in memory.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
spec: {taints: [{key: closed, effect: NoSchedule}]}
status: {allocatable: {cpu: 32, memory: 64Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 25}, maxCapacity: {percent: 25}, userLimit: {minimumPercent: 25}}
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
  user: ann
  asks:
    - name: w
      count: 8
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second}
spec:
  queue: root.a
  user: bob
  asks:
    - name: w
      count: 8
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: third}
spec:
  queue: root.a
  user: cy
  asks:
    - name: w
      count: 8
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 2Gi}}}]}}
---
advance: 10s
---
patch: {kind: Node, name: n1, with: {spec: {taints: []}}}
---
advance: 10s
