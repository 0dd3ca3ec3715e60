# With 3 nodes free in one rack and 2 in another, a gang of 4 waits if one rack is required, and starts if it is preferred.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: r1-1, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r1-2, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r1-3, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r1-4, labels: {rack: r1}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r2-1, labels: {rack: r2}}}
  - {apiVersion: v1, kind: Node, metadata: {name: r2-2, labels: {rack: r2}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: other}
spec:
  asks:
    - name: workers
      locality: {nodes: [{name: r1-1}]}
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  asks:
    - name: workers
      count: 4
      minCount: 4
      topology: {required: rack}
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}}
---
advance: 15s
---
expect: {kind: BatchApplication, name: train, status: {reason: GangWait, containers: {running: 0}}}
---
patch: {kind: ResourceAsk, name: train-workers, with: {spec: {topology: {required: null, preferred: rack}}}}
---
advance: 5s
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 4}}}
