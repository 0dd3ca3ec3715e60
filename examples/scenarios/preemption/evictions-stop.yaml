# An application that keeps losing what it has preempted takes from the same application three times at most.
apiVersion: v1
kind: Node
metadata: {name: n1}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.a}
spec: {capacity: {weight: 1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.b}
spec: {capacity: {weight: 0}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second}
spec:
  queue: b
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
advance: 1m
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: first}
spec:
  queue: a
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 4}}}]}
---
advance: 1m
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 1}}}
---
patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 0}}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {weight: 1}}}}
---
advance: 1m
---
patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 1}}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {weight: 0}}}}
---
advance: 1m
---
patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 0}}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {weight: 1}}}}
---
advance: 1m
---
patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 1}}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {weight: 0}}}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 1}}}
---
patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 0}}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {weight: 1}}}}
---
advance: 1m
---
patch: {kind: Queue, name: root.a, with: {spec: {capacity: {weight: 1}}}}
---
patch: {kind: Queue, name: root.b, with: {spec: {capacity: {weight: 0}}}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: first, status: {containers: {running: 0}}}
