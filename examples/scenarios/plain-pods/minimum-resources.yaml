# A driver of 1 cpu starts only when its PodGroup's minResources of 7 cpu fit, and the other 6 are then kept.
{apiVersion: v1, kind: Node, metadata: {name: node-1}, status: {allocatable: {cpu: 8, memory: 64Gi}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: before}
spec:
  asks:
    - name: workers
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 5s
---
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata: {name: job}
spec: {minMember: 1, minResources: {cpu: 7}}
---
apiVersion: v1
kind: Pod
metadata: {name: driver, labels: {scheduling.x-k8s.io/pod-group: job, spark-role: driver}}
spec: {schedulerName: bobbin, containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 10s
---
expect: {kind: BatchApplication, name: job, status: {reason: GangWait}}
---
delete: {kind: BatchApplication, name: before}
---
advance: 10s
---
expect: {kind: BatchApplication, name: job, status: {phase: Running}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: after}
spec:
  asks:
    - name: workers
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}}
---
advance: 4m
---
expect: {kind: BatchApplication, name: after, status: {containers: {running: 0}}}
---
expect: {kind: Queue, name: root.default, status: {partitions: [{name: default, used: {cpu: 7}}]}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: after, status: {containers: {running: 1}}}
