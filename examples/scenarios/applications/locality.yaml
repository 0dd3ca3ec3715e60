# An ask takes its named node, after one localityWait its rack, and after another any node.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {localityWait: 1m}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: n1, labels: {topology.kubernetes.io/zone: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: n2, labels: {topology.kubernetes.io/zone: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: n3, labels: {topology.kubernetes.io/zone: r2}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: job}
spec:
  asks:
    - name: workers
      count: 3
      locality: {nodes: [{name: n1}]}
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 50s
---
expect: {kind: BatchApplication, name: job, status: {reason: LocalityWait, containers: {running: 1}}}
---
advance: 20s
---
expect: {kind: BatchApplication, name: job, status: {containers: {running: 2}}}
---
advance: 40s
---
expect: {kind: BatchApplication, name: job, status: {containers: {running: 2}}}
---
advance: 20s
---
expect: {kind: BatchApplication, name: job, status: {containers: {running: 3}}}
