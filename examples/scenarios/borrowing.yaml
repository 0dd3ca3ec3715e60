# bobbin simulate examples/scenarios/borrowing.yaml
# Research borrows an idle cluster up to its maximum. Analytics arrives, and has its share once
# research's first containers end.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec:
  preemption: {enabled: false}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: "16", memory: 64Gi}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.analytics}
spec:
  capacity: {percent: 75}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.research}
spec:
  capacity: {percent: 25}
  maxCapacity: {percent: 75}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: sweep}
spec:
  queue: root.research
  asks:
    - name: trials
      count: 40
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 10m}
        spec:
          containers:
            - name: main
              image: busybox:1
              resources:
                requests: {cpu: "1", memory: 1Gi}
---
advance: 1m
---
expect:
  kind: BatchApplication
  name: sweep
  status: {reason: QueueLimit, containers: {running: 12}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: reports}
spec:
  queue: root.analytics
  asks:
    - name: shards
      count: 20
      template:
        spec:
          containers:
            - name: main
              image: busybox:1
              resources:
                requests: {cpu: "1", memory: 1Gi}
---
advance: 10m
---
expect:
  kind: Queue
  name: root.analytics
  status:
    partitions:
      - {name: default, used: {cpu: 12}}
---
patch:
  kind: Queue
  name: root.research
  with: {spec: {maxCapacity: {percent: 100}}}
---
delete: {kind: BatchApplication, name: reports}
---
advance: 1m
---
expect:
  kind: BatchApplication
  name: sweep
  status: {containers: {running: 16, succeeded: 12}}
