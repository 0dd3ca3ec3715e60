# Three failed applications of one namespace close a node to that namespace only.
apiVersion: v1
kind: Node
metadata: {name: n1}
---
apiVersion: v1
kind: Node
metadata: {name: n2}
status: {allocatable: {cpu: 0, memory: 256Gi}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: first, namespace: team-a}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/exit: "node=n1:StartError"}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: second, namespace: team-a}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/exit: "node=n1:StartError"}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: third, namespace: team-a}
spec:
  asks:
    - name: workers
      count: 1
      template:
        metadata: {annotations: {sandbox.bobbin.dev/exit: "node=n1:StartError"}}
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 10s
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: fourth, namespace: team-a}
spec:
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: other, namespace: team-b}
spec:
  asks:
    - name: workers
      count: 1
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 10s
---
expect: {kind: BatchApplication, name: fourth, namespace: team-a, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: other, namespace: team-b, status: {containers: {running: 1}}}
