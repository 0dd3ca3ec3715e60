# Turning preemption off withdraws the notices that are pending, and those pods run on.
{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {name: root.a}, spec: {capacity: {percent: 50}}}
---
{apiVersion: bobbin.dev/v1alpha1, kind: Queue, metadata: {name: root.b}, spec: {capacity: {percent: 50}}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: root.a
  asks:
    - name: main
      count: 4
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: owed}
spec:
  queue: root.b
  asks:
    - name: main
      count: 2
      template: {spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}}
---
advance: 5s
---
expect: {kind: BatchApplication, name: owed, status: {reason: AwaitingPreemption}}
---
{apiVersion: bobbin.dev/v1alpha1, kind: SchedulerConfig, metadata: {name: default}, spec: {preemption: {enabled: false}}}
---
advance: 1m
---
expect: {kind: ResourceAsk, name: borrower-main, status: {preemptionNotices: []}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 4}}}
---
expect: {kind: BatchApplication, name: owed, status: {reason: NoNodeFits}}
