groups:
  - name: bobbin
    rules:
      - alert: BobbinHasNoLeader
        expr: absent(bobbin_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica of Bobbin leads. Running pods carry on, and nothing new starts."}
      - alert: BobbinMendedItsBooks
        expr: increase(bobbin_audit_repairs_total[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "An audit found Bobbin's books wrong and mended them. Please report the ERROR line in its log."}
      - alert: BobbinWritesFail
        expr: sum(rate(bobbin_writes_total{outcome=~"throttled|unknown"}[5m])) / sum(rate(bobbin_writes_total[5m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The API server throttles or fails over a fifth of Bobbin's requests."}
      - alert: BobbinQueueIsStarved
        # It waits, and uses under half of its guarantee in every resource.
        expr: >-
          max by (queue, partition) (bobbin_queue_used / (bobbin_queue_guaranteed > 0)) < 0.5
          and max by (queue, partition) (bobbin_queue_pending) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.queue }} waits in partition {{ $labels.partition }} with under half of its guarantee. Ask `bobbin why`."}
