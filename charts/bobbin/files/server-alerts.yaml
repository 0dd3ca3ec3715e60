groups:
  - name: bobbin-server
    rules:
      - alert: BobbinHistoryCannotBeWritten
        expr: increase(bobbin_server_write_failures_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "Bobbin's database refuses writes, perhaps because its disk is full. The server's log has the error."}
      - alert: BobbinHistoryIsBehind
        expr: time() - max by (member) (bobbin_server_recorded_timestamp_seconds) > 120 or absent(bobbin_server_recorded_timestamp_seconds)
        for: 3m
        labels: {severity: warning}
        annotations: {summary: "Bobbin is not recording history. What is deleted meanwhile will be incomplete."}
