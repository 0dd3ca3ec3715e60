# Start KubeRay with --batch-scheduler=volcano, and list volcano in the SchedulerConfig's schedulerNames.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: squares
  labels: {volcano.sh/queue-name: root.default}
spec:
  entrypoint: >-
    python -c "import ray; square = ray.remote(lambda n: n * n);
    print('Sum:', sum(ray.get([square.remote(n) for n in range(10)])))"
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: head
              image: rayproject/ray:2.61.0
              resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 4Gi}}
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        rayStartParams: {num-cpus: "1"}
        template:
          spec:
            containers:
              - name: worker
                image: rayproject/ray:2.61.0
                resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 2Gi}}
