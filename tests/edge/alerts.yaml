# For `promtool test rules`: each alert fires for its own fault, and none on a healthy cluster.
rule_files: [../../charts/bobbin/files/alerts.yaml, ../../charts/bobbin/files/server-alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: bobbin_leader, values: 1x60 0x40}
      - {series: bobbin_audit_repairs_total, values: 0x60 1x40}
      - {series: 'bobbin_writes_total{outcome="done"}', values: 0+10x100}
      - {series: 'bobbin_writes_total{outcome="throttled"}', values: 0x60 0+10x40}
      - {series: 'bobbin_queue_guaranteed{queue="root.a",partition="default",resource="cpu"}', values: 10x100}
      - {series: 'bobbin_queue_used{queue="root.a",partition="default",resource="cpu"}', values: 9x60 1x40}
      - {series: 'bobbin_queue_pending{queue="root.a",partition="default",resource="cpu"}', values: 5x100}
      - {series: 'bobbin_server_recorded_timestamp_seconds{member=""}', values: 0+60x60 3600x40}
      - {series: 'bobbin_server_write_failures_total{member=""}', values: 0x60 0+60x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 55m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 100m
        exp_samples:
          - {labels: '{alertname="BobbinHasNoLeader"}', value: 1}
          - {labels: '{alertname="BobbinMendedItsBooks"}', value: 1}
          - {labels: '{alertname="BobbinWritesFail"}', value: 1}
          - {labels: '{alertname="BobbinQueueIsStarved"}', value: 1}
          - {labels: '{alertname="BobbinHistoryCannotBeWritten"}', value: 1}
          - {labels: '{alertname="BobbinHistoryIsBehind"}', value: 1}
