# Work that has ended, runs, waits, is retried and is being preempted, for four nodes. `record` applies it.
apiVersion: bobbin.dev/v1alpha1
kind: SchedulerConfig
metadata: {name: default}
spec:
  preemption: {notice: 1m}
  profiles:
    - {name: half, resources: {cpu: 500m}}
    - {name: whole, resources: {cpu: "1"}}
    - {name: huge, resources: {cpu: "6"}}
  priorityClasses: [{name: urgent, priority: 10}]
  networkTiers: [{name: zone, label: topology.kubernetes.io/zone}]
  placementRules:
    - {group: visitors, reject: true}
    - {user: ann, queue: "root.b.{user}", create: false, else: Next, elseWhen: [Missing]}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 75}, reservable: true, userLimit: {minimumPercent: 50}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {onDemand: {depth: 2}, fairness: {halfLife: 7d}, preemption: {oversized: Take, minimumRuntime: 1s}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.c}
spec:
  capacity: {weight: 0}
  aliases: [root.Old_Name]
  applicationTimeLimit: {maximum: 10m}
  fairness: {halfLife: 1h}
  maxAllocation: {cpu: "1"}
  maxRunningApplicationsPerUser: {default: 1}
  preemption: {preemptible: false}
---
apiVersion: bobbin.dev/v1alpha1
kind: Reservation
metadata: {name: nightly}
spec:
  queue: root.a
  arrival: "2040-01-05T01:00:00+01:00"
  deadline: "2040-01-05T02:00:00+01:00"
  repeatEvery: 24h
  timeZone: Europe/Berlin
  stages: [{count: 8, gangSize: 4, duration: 1h, resources: {cpu: "1"}}]
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: steered}
spec:
  queue: root.a
  service: true
  lifetime: 1d
  master:
    maxAttempts: 3
    failureWindow: 1h
    profile: half
    template:
      metadata:
        annotations: {sandbox.bobbin.dev/exit: "attempt=1:StartError 0"}
      spec: {containers: [{name: main, image: "busybox:1"}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: mixed}
spec:
  queue: root.a
  asks:
    - name: w
      count: 6
      retries: 1
      release: [3]
      profile: half
      locality: {racks: [{name: member-1-zone-a, count: 3}]}
      template:
        metadata:
          annotations:
            sandbox.bobbin.dev/run-for: index=0:0s index=1:0s index=2,try=0:0s
            sandbox.bobbin.dev/exit: index=1:1 index=2,try=0:1 0
        spec: {containers: [{name: main, image: "busybox:1"}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: gang}
spec:
  queue: root.a
  asks:
    - {name: w, count: 2, minCount: 2, retries: 1, profile: half, template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: finished}
spec:
  queue: root.a
  asks:
    - name: w
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 0s}
        spec: {containers: [{name: main, image: "busybox:1"}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: huge}
spec:
  queue: root.a
  asks: [{name: w, profile: huge, template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}]
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: root.b.guest
  asks: [{name: w, count: 10, profile: whole, template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}]
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: claimant}
spec:
  queue: root.a
  suspend: true
  asks: [{name: w, count: 3, profile: whole, template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: plain
  labels: {bobbin.dev/queue: root.a, bobbin.dev/application: plain}
spec:
  schedulerName: bobbin
  restartPolicy: Never
  containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 500m}}}]
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: timed}
spec:
  queue: root.Old_Name
  timeLimit: 3m
  topology: {required: topology.kubernetes.io/zone}
  asks: [{name: w, template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}]
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: turn}
spec:
  queue: root.c
  asks: [{name: w, template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}]
