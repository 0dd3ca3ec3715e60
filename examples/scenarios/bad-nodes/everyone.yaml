# Failures from two namespaces close a node to everyone. After 30 minutes it gets one container, and then the rest.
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
metadata: {name: third, namespace: team-b}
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
metadata: {name: other, namespace: team-c}
spec:
  asks:
    - name: workers
      count: 4
      template:
        spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 29m
---
expect: {kind: BatchApplication, name: other, namespace: team-c, status: {containers: {running: 0}}}
---
advance: 75s
---
expect: {kind: BatchApplication, name: other, namespace: team-c, status: {containers: {running: 1}}}
---
advance: 1m
---
expect: {kind: BatchApplication, name: other, namespace: team-c, status: {containers: {running: 4}}}
