# Asks only: three containers, and the application succeeds when they have.
# The sandbox annotations tell simulated nodes what to pretend. Real nodes ignore them.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata:
  name: hello
spec:
  queue: analytics
  asks:
    - name: greeters
      count: 3
      template:
        metadata:
          annotations: {sandbox.bobbin.dev/run-for: 1s}
        spec:
          containers:
            - name: main
              image: busybox:1
              command: [sh, -c, 'echo "Hello from $BOBBIN_INDEX of $BOBBIN_COUNT"']
              resources:
                requests: {cpu: 100m, memory: 32Mi}
