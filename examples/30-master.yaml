# A master with two workers. Its first attempt fails, so the second keeps off that node.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata:
  name: wordcount
spec:
  queue: root.analytics
  master:
    maxAttempts: 2
    template:
      metadata:
        annotations:
          sandbox.bobbin.dev/run-for: 3s
          sandbox.bobbin.dev/exit: attempt=1:1 0
      spec:
        containers:
          - name: master
            image: busybox:1
            command: [sh, -c, 'sleep 3; test "$BOBBIN_ATTEMPT" -gt 1']
            resources:
              requests: {cpu: 250m, memory: 64Mi}
  asks:
    - name: workers
      count: 2
      template:
        spec:
          containers:
            - name: worker
              image: busybox:1
              command: [sleep, "3600"]
              resources:
                requests: {cpu: 500m, memory: 64Mi}
