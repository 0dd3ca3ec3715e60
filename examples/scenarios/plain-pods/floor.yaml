# With a min-count of 3, no pod is bound until the third exists.
{apiVersion: v1, kind: Node, metadata: {name: node-1}}
---
apiVersion: v1
kind: Pod
metadata:
  name: worker-0
  labels: {bobbin.dev/application: job}
  annotations:
    bobbin.dev/min-count: "3"
spec: {schedulerName: bobbin, containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: worker-1, labels: {bobbin.dev/application: job}}
spec: {schedulerName: bobbin, containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 10s
---
expect: {kind: BatchApplication, name: job, status: {reason: GangWait, containers: {running: 0}}}
---
apiVersion: v1
kind: Pod
metadata: {name: worker-2, labels: {bobbin.dev/application: job}}
spec: {schedulerName: bobbin, containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 5s
---
expect: {kind: BatchApplication, name: job, status: {containers: {running: 3}}}
