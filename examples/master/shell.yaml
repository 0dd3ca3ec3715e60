# A master that needs nothing but sh and kubectl. Apply account.yaml first.
apiVersion: bobbin.dev/v1alpha1
kind: BatchApplication
metadata: {name: shell}
spec:
  master:
    template:
      spec:
        serviceAccountName: master
        terminationGracePeriodSeconds: 2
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
                  kubectl patch "bapp/$BOBBIN_APPLICATION" --subresource=status --type=merge -p "status: {report: $1}"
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
                ended=0
                while [ "$ended" -lt 3 ] && sleep 1; do
                  counts=$(kubectl get "ask/$ask" -o jsonpath='{.status.succeeded} {.status.failed}')
                  set -- $counts 0 0    # a new ask has no status yet
                  failed=$2 ended=$(($1 + $2))
                  report "{progress: $((100 * ended / 3))}"
                done
                [ "$failed" = 0 ] && status=Succeeded || status=Failed
                report "{finalStatus: $status, diagnostics: $failed of 3 workers failed.}"
