# Every night, an hour of 8 cpu between 01:00 and 05:00 in Berlin, in a queue that is full of other work.
# Try it with: bobbin simulate -f examples/reservations --nodes 3
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata:
  name: root.prod
spec:
  reservable: true
---
apiVersion: bobbin.dev/v1alpha1
kind: Reservation
metadata:
  name: nightly
spec:
  queue: root.prod
  arrival: "2027-01-05T01:00:00+01:00"
  deadline: "2027-01-05T05:00:00+01:00"
  repeatEvery: 24h
  timeZone: Europe/Berlin
  stages:
    - {count: 4, gangSize: 4, duration: 1h, resources: {cpu: "2", memory: 1Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata:
  name: backfill
spec:
  queue: root.prod
  asks:
    - name: shards
      count: 12
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 30m}
        spec:
          containers:
            - {name: main, image: "busybox:1", command: [sleep, "1800"], resources: {requests: {cpu: "1"}}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata:
  name: billing
spec:
  reservation: nightly
  asks:
    - name: workers
      count: 4
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 10m}
        spec:
          containers:
            - {name: main, image: "busybox:1", command: [sleep, "600"], resources: {requests: {cpu: "2", memory: 1Gi}}}
