# Build the image with the Dockerfile beside this, and apply account.yaml first.
apiVersion: v1
kind: ConfigMap
metadata: {name: greet}
data:
  greet.sh: echo "$GREETING from worker $BOBBIN_INDEX of $BOBBIN_COUNT"
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: greet}
spec:
  master:
    livenessTimeout: 1m
    keepContainers: true
    template:
      spec:
        serviceAccountName: master
        terminationGracePeriodSeconds: 2
        containers:
          - name: master
            image: bobbin-example-master:dev
            command: [/master, --workers=3, --image=busybox:1, --env=GREETING=Hello, --files=greet, sh /files/greet.sh]
            resources: {requests: {cpu: 50m, memory: 32Mi}}
