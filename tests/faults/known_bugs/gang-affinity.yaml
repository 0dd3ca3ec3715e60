# A gang of two whole-node pods must share a zone. Zone a has one empty node and zone b
# has two, so it fits in b.
apiVersion: v1
kind: Node
metadata:
  name: a1
  labels: {topology.kubernetes.io/zone: a}
status:
  allocatable: {cpu: '4', memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: b1
  labels: {topology.kubernetes.io/zone: b}
status:
  allocatable: {cpu: '4', memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: b2
  labels: {topology.kubernetes.io/zone: b}
status:
  allocatable: {cpu: '4', memory: 64Gi}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  asks:
  - name: w
    count: 2
    minCount: 2
    template:
      metadata:
        labels: {job: train}
      spec:
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - labelSelector:
                matchLabels: {job: train}
              topologyKey: topology.kubernetes.io/zone
        containers:
        - name: main
          image: busybox:1
          resources:
            requests: {cpu: '4'}
---
advance: 2m
---
expect:
  kind: BatchApplication
  name: train
  status:
    containers: {running: 2}
