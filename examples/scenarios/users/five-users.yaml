# With minimumPercent 25 of 12 cpu, the limit is 3. Three users pass it by one container, and two get nothing.
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata: {name: root.shared}
spec: {userLimit: {minimumPercent: 25}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: ann}
spec:
  queue: root.shared
  user: ann
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: bob}
spec:
  queue: root.shared
  user: bob
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: cy}
spec:
  queue: root.shared
  user: cy
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: di}
spec:
  queue: root.shared
  user: di
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: ed}
spec:
  queue: root.shared
  user: ed
  asks:
    - name: work
      count: 30
      template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}
---
advance: 10s
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {allocatable: {cpu: 12, memory: 64Gi}}
---
advance: 10s
---
expect: {kind: BatchApplication, name: ann, status: {containers: {running: 4}}}
---
expect: {kind: BatchApplication, name: bob, status: {containers: {running: 4}}}
---
expect: {kind: BatchApplication, name: cy, status: {containers: {running: 4}}}
---
expect: {kind: BatchApplication, name: di, status: {containers: {running: 0}}}
---
expect: {kind: BatchApplication, name: ed, status: {containers: {running: 0}}}
