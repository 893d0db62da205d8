global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [rules.yml]

scrape_configs:
  - job_name: shoalcast
    authorization:
      credentials_file: /tmp/metrics-token
    static_configs:
      - targets: ["web:8000"]
