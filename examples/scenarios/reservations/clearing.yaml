# Booked GPUs are lent until just before the slot, and the reservation's application starts on time.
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
metadata: {name: launch}
spec:
  queue: root.a
  arrival: "2030-01-01T01:00:00Z"
  deadline: "2030-01-01T02:00:00Z"
  stages: [{count: 8, gangSize: 8, duration: 1h, resources: {nvidia.com/gpu: 1}}]
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: borrower}
spec:
  queue: b
  asks:
    - name: workers
      count: 16
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  reservation: launch
  asks:
    - name: workers
      count: 8
      minCount: 8
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {limits: {nvidia.com/gpu: 1}}}]}
---
advance: 58m
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 16}}}
---
expect: {kind: BatchApplication, name: train, status: {reason: AwaitingReservation}}
---
advance: 2m
---
expect: {kind: BatchApplication, name: train, status: {containers: {running: 8}}}
---
expect: {kind: BatchApplication, name: borrower, status: {containers: {running: 8}}}
