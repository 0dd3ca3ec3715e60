# Three gangs of 4 GPUs on a guarantee of 8 take two hours, and leave no room for 8 more in that time.
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {allocatable: {cpu: 64, memory: 256Gi, nvidia.com/gpu: 16}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {percent: 50}, reservable: true}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {percent: 50}}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: Reservation
metadata: {name: first}
spec:
  queue: root.a
  arrival: "2030-01-01T01:00:00Z"
  deadline: "2030-01-01T03:00:00Z"
  stages: [{count: 12, gangSize: 4, duration: 1h, resources: {nvidia.com/gpu: 1}}]
---
advance: 1m
---
expect: {kind: Reservation, name: first, status: {phase: Accepted}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Reservation
metadata: {name: second}
spec:
  queue: root.a
  arrival: "2030-01-01T01:00:00Z"
  deadline: "2030-01-01T03:00:00Z"
  stages: [{count: 8, gangSize: 8, duration: 1h, resources: {nvidia.com/gpu: 1}}]
---
advance: 1m
---
expect: {kind: Reservation, name: second, status: {phase: Refused, reason: NoRoom, earliestWindow: {arrival: "2030-01-01T03:00:00Z"}}}
