# Of a gang of two plain pods, one succeeds and is cleaned
# up. The other is evicted later. Its replacement is the only pod still to come, and should run.
apiVersion: v1
kind: Node
metadata: {name: n1}
status:
  allocatable: {cpu: '4', memory: 64Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: p0
  labels: {bobbin.dev/application: job}
  annotations: {sandbox.bobbin.dev/run-for: 10s, bobbin.dev/min-count: '2'}
spec:
  restartPolicy: Never
  schedulerName: bobbin
  containers:
  - name: main
    image: busybox:1
    resources:
      requests: {cpu: '1'}
---
apiVersion: v1
kind: Pod
metadata:
  name: p1
  labels: {bobbin.dev/application: job}
  annotations: {sandbox.bobbin.dev/run-for: 1h, bobbin.dev/min-count: '2'}
spec:
  restartPolicy: Never
  schedulerName: bobbin
  containers:
  - name: main
    image: busybox:1
    resources:
      requests: {cpu: '1'}
---
advance: 1m
---
delete: {kind: Pod, name: p0}
---
advance: 1m
---
delete: {kind: Pod, name: p1}
---
advance: 2s
---
apiVersion: v1
kind: Pod
metadata:
  name: p1-again
  labels: {bobbin.dev/application: job}
  annotations: {sandbox.bobbin.dev/run-for: 20s, bobbin.dev/min-count: '2'}
spec:
  restartPolicy: Never
  schedulerName: bobbin
  containers:
  - name: main
    image: busybox:1
    resources:
      requests: {cpu: '1'}
---
advance: 10m
---
expect:
  kind: Pod
  name: p1-again
  status: {phase: Succeeded}
