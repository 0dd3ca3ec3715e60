# A backlog of ten times the cluster, a partition of one cpu, and a container that never fits.
{apiVersion: v1, kind: Node, metadata: {name: n1}}
---
apiVersion: v1
kind: Node
metadata: {name: n2, labels: {bobbin.dev/partition: fast}}
status: {allocatable: {cpu: "1", memory: 1Gi, pods: "10"}}
---
{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {name: root.a}, spec: {partitions: [{name: fast}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: work}
spec:
  queue: a
  asks:
    - name: many
      count: 40
      template: &brief
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 15s}}
        spec: {containers: [{name: main, image: a, resources: {limits: {cpu: 1}}}]}
    - {name: fast, count: 4, partition: fast, template: *brief}
    - {name: never, template: {spec: {containers: [{name: main, image: a, resources: {limits: {cpu: 9}}}]}}}
