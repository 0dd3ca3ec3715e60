# A move stops nothing, even when it takes the new queue past its maximum.
{apiVersion: v1, kind: Node, metadata: {name: node-1}, status: {allocatable: {cpu: 20, memory: 64Gi}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.large}
spec: {capacity: {percent: 75}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.small}
spec: {capacity: {percent: 25}, maxCapacity: {percent: 25}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: job}
spec:
  queue: root.large
  asks:
    - name: workers
      count: 8
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
---
advance: 5s
---
patch: {kind: BatchApplication, name: job, with: {spec: {queue: root.small}}}
---
advance: 1m
---
expect: {kind: Queue, name: root.small, status: {partitions: [{name: default, used: {cpu: 8}}]}}
---
patch: {kind: ResourceAsk, name: job-workers, with: {spec: {count: 9}}}
---
advance: 5s
---
expect: {kind: BatchApplication, name: job, status: {reason: QueueLimit, containers: {running: 8}}}
