# The template of Flink's job manager and task managers. docs/guides/frameworks.md has the command that takes it.
apiVersion: v1
kind: Pod
metadata:
  labels: {bobbin.dev/queue: root.default}
spec:
  schedulerName: bobbin
  containers:
    - name: flink-main-container
