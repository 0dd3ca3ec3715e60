# The second container must wait for the first to end.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 4, memory: 4Gi}}
---
apiVersion: v1
kind: Node
metadata: {name: n2}
spec: {taints: [{key: closed, effect: NoSchedule}]}
status: {allocatable: {cpu: 4, memory: 4Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 100}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: large}
spec:
  queue: root.a
  asks:
    - name: w
      count: 2
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 3, memory: 3Gi}}}]}}
---
advance: 10s
