# A container that needs no GPU leaves the cpu beside an idle GPU alone.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: a-gpu}, status: {allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: b-plain}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: etl}
spec:
  asks:
    - name: workers
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 2}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  asks:
    - name: workers
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {cpu: 4, nvidia.com/gpu: 1}}}]}}
---
advance: 5s
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 1}}}
