# Visitors are rejected, a team's jobs go to its queue, others get a queue of their own, and a named queue stands.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec:
  placementRules:
    - {group: visitors, reject: true, override: true}
    - {queue: "root.{group}", else: Next}
    - {queue: "root.users.{user}"}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.ml}
spec: {}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.users}
spec: {onDemand: {template: {maxRunningApplications: 5}}}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: ann}
spec: {user: ann, groups: [ml]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: bob}
spec: {user: bob, groups: [staff]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: cy}
spec: {user: cy, groups: [staff], queue: root.ml}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: di}
spec: {user: di, groups: [visitors], queue: root.ml}
---
advance: 10s
---
expect: {kind: BatchApplication, name: ann, status: {queue: root.ml}}
---
expect: {kind: BatchApplication, name: bob, status: {queue: root.users.bob}}
---
expect: {kind: BatchApplication, name: cy, status: {queue: root.ml}}
---
expect: {kind: BatchApplication, name: di, status: {phase: Failed, reason: PlacementRejected}}
