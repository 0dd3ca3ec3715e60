# Two failures 20 minutes apart do not use up two attempts when the failureWindow is 10 minutes.
{apiVersion: v1, kind: Node, metadata: {name: node-1}}
---
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: job}
spec:
  master:
    maxAttempts: 2
    failureWindow: 10m
    template:
      metadata: {annotations: {sandbox.bobbin.dev/run-for: attempt=3:5m 20m, sandbox.bobbin.dev/exit: "1"}}
      spec: {containers: [{name: main, image: "busybox:1", resources: {requests: {cpu: 1}}}]}
---
advance: 41m
---
expect: {kind: BatchApplication, name: job, status: {phase: Running, failedAttempts: 1}}
---
advance: 5m
---
expect: {kind: BatchApplication, name: job, status: {phase: Failed, reason: MasterFailed}}
