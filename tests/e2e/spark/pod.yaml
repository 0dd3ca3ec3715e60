# The template of drivers and executors. It only brings in the job, so that any image of Spark will do.
apiVersion: v1
kind: Pod
spec:
  containers:
    - name: spark
      volumeMounts: [{name: job, mountPath: /job}]
  volumes:
    - {name: job, configMap: {name: spark-job}}
