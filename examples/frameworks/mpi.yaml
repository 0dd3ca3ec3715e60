# Start the MPI operator with --gang-scheduling=bobbin.
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: ranks
spec:
  runPolicy: {cleanPodPolicy: Running, backoffLimit: 0}
  sshAuthMountPath: /root/.ssh
  mpiReplicaSpecs:
    Launcher:
      restartPolicy: Never
      template:
        metadata:
          labels: {bobbin.dev/queue: root.default}
        spec:
          containers:
            - name: launcher
              image: mpioperator/openmpi:v0.8.0
              command: [mpirun, --allow-run-as-root, -n, "2", hostname]
              resources: {requests: {cpu: "1"}}
    Worker:
      replicas: 2
      template:
        metadata:
          labels: {bobbin.dev/queue: root.default}
        spec:
          containers:
            - name: worker
              image: mpioperator/openmpi:v0.8.0
              resources: {requests: {cpu: "1"}}
