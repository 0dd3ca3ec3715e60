# For any of KubeRay's --batch-scheduler=volcano, scheduler-plugins and yunikorn. docs/guides/frameworks.md has the name to list for each.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: shared
  labels: {ray.io/gang-scheduling-enabled: "true"}
spec:
  rayVersion: 2.61.0
  authOptions: {mode: token}
  headGroupSpec:
    template:
      metadata:
        labels: {bobbin.dev/queue: root.default}
      spec:
        containers:
          - name: head
            image: rayproject/ray:2.61.0
            resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 4Gi}}
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 2
      maxReplicas: 8
      template:
        spec:
          containers:
            - name: worker
              image: rayproject/ray:2.61.0
              resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 2Gi}}
