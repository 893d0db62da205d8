apiVersion: 1
providers:
  - name: Shoalcast
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
