# Containers whose largest share is memory of the cluster, but cpu of the queue's maximum.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {allocation: {minimum: {cpu: 1, memory: 1Gi}}, preemption: {enabled: false}}
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 16, memory: 64Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 25}, maxCapacity: {resources: {cpu: 4, memory: 64Gi}}, userLimit: {factor: 1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 75}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: heavy}
spec:
  queue: root.a
  asks:
    - name: w
      count: 8
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1, memory: 8Gi}}}]}}
---
advance: 10s
