# After runs of 20 and 40 minutes, the next run of the same image is predicted to take 30.
apiVersion: v1
kind: Node
metadata: {name: n1}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: first}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 20m}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/run-for: 40m}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
advance: 2h
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: third}
spec:
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
advance: 5s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: waiting}
spec:
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: waiting, status: {expectedStart: "2030-01-01T02:31:00Z", expectedStartBasis: Guess}}
