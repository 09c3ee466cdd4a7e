# Prometheus alerts for Suil. See monitoring.md.
groups:
  - name: suil
    rules:
      - alert: SuilDriftRepaired
        expr: max without (instance) (increase(suil_events_total{type="convergence_run.drift_corrected"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: A node was changed outside Suil, and has been repaired. See `suilctl drift`.
      - alert: SuilNodesDrifted
        expr: max without (instance) (suil_nodes{state="drifted"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes stay drifted. See `suilctl status`."
      - alert: SuilNodesSilent
        expr: max without (instance) (suil_nodes_stale) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes have had no successful run in two intervals. See `suilctl stale`."
      - alert: SuilWebhookStuck
        expr: max without (instance) (suil_webhook_delay_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.webhook }} is over 15 minutes behind. suild's log has the cause."
      - alert: SuilDown
        expr: absent(suil_nodes_stale)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No suild answers, so no node is being converged.
