# Empty nodes of 4 and 5 cpu; a gang of one 3-cpu leader and three 2-cpu workers. It fits:
# leader and one worker on n2, two workers on n1.
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {size: four}
status:
  allocatable: {cpu: '4', memory: 64Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: n2
  labels: {size: five}
status:
  allocatable: {cpu: '5', memory: 64Gi}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: train}
spec:
  gang: true
  asks:
  - name: leader
    count: 1
    template:
      spec:
        containers:
        - name: main
          image: busybox:1
          resources:
            requests: {cpu: '3'}
  - name: workers
    count: 3
    template:
      spec:
        containers:
        - name: main
          image: busybox:1
          resources:
            requests: {cpu: '2'}
---
advance: 2m
---
expect:
  kind: BatchApplication
  name: train
  status:
    containers: {running: 4}
