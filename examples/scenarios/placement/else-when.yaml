# With elseWhen [Missing], a job whose team has no queue goes to the next rule, and one whose team's queue is stopped waits.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec:
  placementRules:
    - {queue: "root.{group}", else: Next, elseWhen: [Missing]}
    - {queue: root.other}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.ml}
spec: {state: Stopped}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.other}
spec: {}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: ann}
spec: {groups: [ml]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: bob}
spec: {groups: [staff]}
---
advance: 10s
---
expect: {kind: BatchApplication, name: ann, status: {queue: root.ml, reason: QueueStopped}}
---
expect: {kind: BatchApplication, name: bob, status: {queue: root.other}}
