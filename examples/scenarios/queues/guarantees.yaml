# Of 100 cpu, an amount takes 20, then 50% takes 40, and weights of 3 and 1 share the last 40.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {allocatable: {cpu: 100, memory: 64Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {resources: {cpu: "20"}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 50}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.c}
spec: {capacity: {weight: 3}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.d}
spec: {capacity: {weight: 1}}
---
advance: 10s
---
expect: {kind: Queue, name: root.a, status: {partitions: [{name: default, guaranteed: {cpu: 20}}]}}
---
expect: {kind: Queue, name: root.b, status: {partitions: [{name: default, guaranteed: {cpu: 40}}]}}
---
expect: {kind: Queue, name: root.c, status: {partitions: [{name: default, guaranteed: {cpu: 30}}]}}
---
expect: {kind: Queue, name: root.d, status: {partitions: [{name: default, guaranteed: {cpu: 10}}]}}
