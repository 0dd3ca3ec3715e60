# A master that needs nothing but sh and kubectl. Apply account.yaml first.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: shell}
spec:
  master:
    template:
      spec:
        serviceAccountName: master
        containers:
          - name: master
            image: bobbin-example-master:dev
            resources: {requests: {cpu: 50m, memory: 64Mi}}
            command:
              - sh
              - -ec
              - |
                ask=$BOBBIN_APPLICATION-workers
                report() {
                  kubectl patch "bapp/$BOBBIN_APPLICATION" --subresource=status --type=merge -p "{status: {report: $1}}"
                }
                kubectl apply -f - <<YAML
                apiVersion: bobbin.dev/v1alpha1
                kind: ResourceAsk
                metadata:
                  name: $ask
                  labels: {bobbin.dev/attempt: "$BOBBIN_ATTEMPT"}
                spec:
                  application: $BOBBIN_APPLICATION
                  count: 3
                  template:
                    spec:
                      containers: [{name: main, image: "busybox:1", command: [sh, -c, "echo Worker \$BOBBIN_INDEX"]}]
                YAML
                kubectl get "ask/$ask" --watch -o jsonpath='{.status.succeeded} {.status.failed}{"\n"}' |
                  while read -r good bad; do report "{progress: $((100 * (good + bad) / 3))}"; done &
                kubectl wait "ask/$ask" --for=jsonpath='{.status.conditions[?(@.type!="Waiting")].status}'=True --timeout=24h
                failed=$(kubectl get "ask/$ask" -o jsonpath='{.status.failed}')
                [ "$failed" = 0 ] && status=Succeeded || status=Failed
                report "{progress: 100, finalStatus: $status, diagnostics: $failed of 3 workers failed.}"
