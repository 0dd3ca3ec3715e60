# Three equal queues share 12 cpu. With atLeast 8 on a, the others get 2. With a maximum of 2, they get 4, or 5.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {allocatable: {cpu: 12, memory: 64Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root}
spec: {}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {weight: 1, atLeast: {cpu: "8"}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.c}
spec: {}
---
advance: 10s
---
expect: {kind: Queue, name: root.a, status: {partitions: [{name: default, guaranteed: {cpu: 8}}]}}
---
expect: {kind: Queue, name: root.b, status: {partitions: [{name: default, guaranteed: {cpu: 2}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {maxCapacity: {resources: {cpu: "2"}}}
---
advance: 10s
---
expect: {kind: Queue, name: root.b, status: {partitions: [{name: default, guaranteed: {cpu: 4}}]}}
---
patch: {kind: Queue, name: root, with: {spec: {redistribute: true}}}
---
advance: 10s
---
expect: {kind: Queue, name: root.b, status: {partitions: [{name: default, guaranteed: {cpu: 5}}]}}
