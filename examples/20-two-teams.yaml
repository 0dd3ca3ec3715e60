# Both teams want more of the fast nodes than there is, so each settles at its half.
# These wait, and say why, until some node has the label bobbin.dev/partition=fast.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata:
  name: reports
spec:
  queue: root.analytics
  partition: fast
  asks:
    - name: shards
      count: 24
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 4s}
        spec:
          containers:
            - name: main
              image: busybox:1
              command: [sleep, "4"]
              resources:
                requests: {cpu: "1", memory: 64Mi}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata:
  name: sweep
spec:
  queue: root.research
  asks:
    - name: trials
      count: 24
      retries: 1
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 4s}
        spec:
          containers:
            - name: trial
              image: busybox:1
              command: [sh, -c, 'echo "Trial $BOBBIN_INDEX"; sleep 4']
              resources:
                requests: {cpu: "1", memory: 128Mi}
