apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
spec:
  replicatedJobs:
    - name: workers
      replicas: 3
      template:
        spec:
          backoffLimit: 0
          template:
            metadata:
              labels: {bobbin.dev/queue: root.default}
              # All the pods of the JobSet start together.
              annotations: {bobbin.dev/min-count: "3"}
            spec:
              schedulerName: bobbin
              restartPolicy: Never
              containers:
                - name: main
                  image: busybox:1
                  command: [sleep, "30"]
                  resources: {requests: {cpu: "1"}}
