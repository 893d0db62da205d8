# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 5m

tests:
  - name: a healthy service fires nothing
    interval: 5m
    input_series:
      - {series: 'up{job="shoalcast"}', values: 1x10 0 1x200}
      - {series: shoalcast_database_up, values: 1x10 0 1x200}
      - {series: shoalcast_poll_interval_seconds, values: 600x200}
      - {series: 'shoalcast_step_last_success_timestamp_seconds{step="run"}', values: 0+300x200}
      - {series: 'shoalcast_step_last_success_timestamp_seconds{step="backup"}', values: 0x200}
      - {series: shoalcast_step_failures_in_a_row, values: 2x200}
      - {series: shoalcast_forecast_overdue, values: 0x10 1 0x200}
      - {series: 'shoalcast_forecast_state{state="published"}', values: 1x200}
      - {series: 'shoalcast_forecast_state{state="degraded"}', values: 0x200}
      - {series: shoalcast_input_age_seconds, values: 86400+300x200}
      - {series: shoalcast_input_age_limit_seconds, values: 691200x200}
      - {series: 'shoalcast_concerns{kind="feed_fault"}', values: 0x200}
      - {series: 'shoalcast_concerns{kind="unusual_ocean"}', values: 1x200}
      - {series: 'shoalcast_outbox_messages{state="waiting"}', values: 0x10 40 0x200}
      - {series: 'shoalcast_requests_total{route="/", status="200"}', values: 0+100x200}
      - {series: 'shoalcast_requests_total{route="/", status="500"}', values: 0+1x200}
      - {series: 'shoalcast_requests_total{route="/ready", status="503"}', values: 0+100x200}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1d])', eval_time: 16h, exp_samples: []}

  - name: each fault fires its alert
    interval: 5m
    input_series:
      - {series: 'up{job="shoalcast", instance="a"}', values: 0x200}
      - {series: 'shoalcast_database_up{instance="b"}', values: 0x200}
      - {series: shoalcast_database_up, values: 1x200}
      - {series: shoalcast_poll_interval_seconds, values: 600x200}
      - {series: 'shoalcast_step_last_success_timestamp_seconds{step="run"}', values: 0x200}
      - {series: 'shoalcast_step_last_success_timestamp_seconds{step="backup"}', values: -86400x200}
      - {series: shoalcast_step_failures_in_a_row, values: 3x200}
      - {series: shoalcast_forecast_overdue, values: 1x200}
      - {series: 'shoalcast_forecast_state{state="degraded"}', values: 1x200}
      - {series: shoalcast_input_age_seconds, values: 604800+300x200}
      - {series: shoalcast_input_age_limit_seconds, values: 691200x200}
      - {series: 'shoalcast_concerns{kind="feed_fault"}', values: 1x200}
      - {series: 'shoalcast_concerns{kind="lost_skill"}', values: 1x200}
      - {series: 'shoalcast_outbox_messages{state="waiting"}', values: 1x200}
      - {series: 'shoalcast_requests_total{route="/", status="200"}', values: 0+100x200}
      - {series: 'shoalcast_requests_total{route="/", status="500"}', values: 0+10x200}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 16h
        exp_samples:
          - {labels: '{alertname="WebDown"}', value: 1}
          - {labels: '{alertname="DatabaseDown"}', value: 1}
          - {labels: '{alertname="DaemonSilent"}', value: 1}
          - {labels: '{alertname="ForecastOverdue"}', value: 1}
          - {labels: '{alertname="ForecastDegraded"}', value: 1}
          - {labels: '{alertname="StepFailing"}', value: 1}
          - {labels: '{alertname="InputNearlyTooOld"}', value: 1}
          - {labels: '{alertname="FeedFault"}', value: 1}
          - {labels: '{alertname="LostSkill"}', value: 1}
          - {labels: '{alertname="AlertsNotDelivered"}', value: 1}
          - {labels: '{alertname="BackupMissing"}', value: 1}
          - {labels: '{alertname="RequestsFailing"}', value: 1}

  - name: a daemon or a backup that never ran is noticed
    interval: 5m
    input_series:
      - {series: shoalcast_database_up, values: 1x30}
      - {series: shoalcast_poll_interval_seconds, values: 600x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="DaemonSilent"}', value: 1}
          - {labels: '{alertname="BackupMissing"}', value: 1}
