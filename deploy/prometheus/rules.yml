# Each alert has a row in docs/runbook.md.
groups:
  - name: shoalcast
    rules:
      - alert: WebDown
        expr: up{job="shoalcast"} == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: The web server does not answer Prometheus.}
      - alert: DatabaseDown
        expr: shoalcast_database_up == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: The web server cannot reach the database.}
      - alert: DaemonSilent
        expr: >-
          shoalcast_poll_interval_seconds unless on (instance)
          (time() - max by (instance) (shoalcast_step_last_success_timestamp_seconds{step!="backup"})
          < on (instance) 2 * shoalcast_poll_interval_seconds + 900)
        for: 15m
        labels: {severity: critical}
        annotations: {summary: No step of the daemon has worked lately.}
      - alert: ForecastOverdue
        expr: shoalcast_forecast_overdue == 1
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.fishery }} has no forecast, and the deadline has passed."}
      - alert: ForecastDegraded
        expr: shoalcast_forecast_state{state="degraded"} == 1
        for: 2h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.fishery }} was forecast from stale inputs."}
      - alert: StepFailing
        expr: shoalcast_step_failures_in_a_row >= 3
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.step }} keeps failing."}
      - alert: InputNearlyTooOld
        expr: shoalcast_input_age_seconds > shoalcast_input_age_limit_seconds - 86400
        for: 15h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.variable }} in {{ $labels.region }} is on its last usable day, or past it."}
      - alert: FeedFault
        expr: shoalcast_concerns{kind="feed_fault"} > 0
        labels: {severity: critical}
        annotations: {summary: "An input of {{ $labels.fishery }} has stepped, frozen or changed units."}
      - alert: LostSkill
        expr: shoalcast_concerns{kind="lost_skill"} > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.fishery }} scores well under what its model promised."}
      - alert: AlertsNotDelivered
        expr: shoalcast_outbox_messages > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Alerts have been {{ $labels.state }} for an hour."}
      - alert: BackupMissing
        expr: >-
          shoalcast_database_up == 1 unless on (instance)
          time() - shoalcast_step_last_success_timestamp_seconds{step="backup"} < 26 * 3600
        for: 1h
        labels: {severity: warning}
        annotations: {summary: No backup has been made for over a day.}
      - alert: RequestsFailing
        expr: >-
          sum by (instance) (rate(shoalcast_requests_total{status=~"5..", route!~"/health|/ready|/metrics"}[10m]))
          / sum by (instance) (rate(shoalcast_requests_total{route!~"/health|/ready|/metrics"}[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 5% of requests fail.}
