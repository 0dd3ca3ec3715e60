# Give the controller's configuration gangSchedulingManagement: {schedulerProvider: volcano}.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: serve
  annotations: {scheduling.volcano.sh/queue-name: root.default}
spec:
  replicas: 1
  leaderWorkerTemplate:
    size: 3
    workerTemplate:
      spec:
        schedulerName: bobbin
        containers:
          - name: main
            image: busybox:1
            command: [sleep, infinity]
            resources: {requests: {cpu: "1"}}
