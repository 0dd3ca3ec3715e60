# A partition takes back what it has lent, even from a queue that is not preemptible.
apiVersion: v1
kind: Node
metadata: {name: n1}
---
apiVersion: v1
kind: Node
metadata: {name: n2, labels: {bobbin.dev/partition: gpu}}
---
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec: {partitions: [{name: gpu, lendIdle: true}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {partitions: [{name: gpu, capacity: {percent: 100}}], defaultPartition: gpu}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {preemption: {preemptible: false}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: b
  asks:
    - name: workers
      count: 8
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 8}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: owner}
spec:
  queue: a
  asks:
    - name: workers
      count: 3
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: owner, status: {containers: {running: 3}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 5}}}
