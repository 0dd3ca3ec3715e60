# Start the Spark operator with --enable-batch-scheduler --kube-scheduler-names=bobbin.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: estimate
spec:
  type: Scala
  mode: cluster
  sparkVersion: 4.0.1
  image: apache/spark:4.0.1
  mainClass: org.apache.spark.examples.SparkPi
  mainApplicationFile: local:///opt/spark/examples/jars/spark-examples.jar
  batchScheduler: bobbin
  driver:
    labels: {bobbin.dev/queue: root.default}
    # An account that may make pods. The operator's chart makes this one.
    serviceAccount: spark-operator-spark
    coreRequest: "1"
    memory: 512m
  executor:
    instances: 2
    coreRequest: "1"
    memory: 512m
