# Run ./setup.sh first. See docs/deployment.md.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-database: &database
  SHOALCAST_DATABASE_URL: postgresql://shoalcast:${SHOALCAST_DATABASE_PASSWORD:?run setup.sh}@db/shoalcast

x-shoalcast: &shoalcast
  <<: *service
  image: shoalcast:local
  pull_policy: never
  user: ${SHOALCAST_USER:?run setup.sh}
  init: true
  read_only: true
  cap_drop: [ALL]
  environment: *database
  networks: [data]
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  db:
    <<: *service
    image: postgis/postgis:17-3.5
    shm_size: 256m
    stop_grace_period: 1m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run setup.sh}
      SHOALCAST_DATABASE_PASSWORD: ${SHOALCAST_DATABASE_PASSWORD:?run setup.sh}
    volumes:
      - db:/var/lib/postgresql/data
      - ./postgis:/docker-entrypoint-initdb.d:ro
    networks: [data]
    healthcheck:
      # Over TCP, because the server that runs the first-start script listens on a socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 5s
      retries: 60

  migrate:
    <<: *shoalcast
    build: ..
    restart: "no"
    command: [db, upgrade]
    volumes: ["./project:/project"]
    depends_on:
      db:
        condition: service_healthy

  daemon:
    <<: *shoalcast
    command: [daemon]
    env_file: [shoalcast.env]
    stop_grace_period: 20s
    # Named, so that one-off commands find the compiled code too.
    volumes: ["./project:/project", "cache:/tmp"]
    networks: [data, outside]

  # Apart from the web server, which is given no addresses and no way out.
  watchdog:
    <<: *shoalcast
    command: [alert, watch]
    env_file: [shoalcast.env]
    volumes: ["./project:/project:ro"]
    networks: [data, outside]

  web:
    <<: *shoalcast
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *database
      SHOALCAST_METRICS_TOKEN: ${SHOALCAST_METRICS_TOKEN:?run setup.sh}
    stop_grace_period: 20s
    volumes: ["./project:/project:ro"]
    networks: [data, inside]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready')"]
      start_period: 1m

  backup:
    <<: *shoalcast
    entrypoint: [sh, -c]
    command:
      - while :; do if shoalcast db backup /backups --keep-days 14; then sleep 86400; else sleep 3600; fi; done
    volumes: ["./project:/project:ro", "./backups:/backups"]

  proxy:
    <<: *service
    image: caddy:2.10-alpine
    cap_drop: [ALL]
    # The second lets it read a Caddyfile that only its owner may.
    cap_add: [NET_BIND_SERVICE, DAC_OVERRIDE]
    environment:
      SHOALCAST_DOMAIN: ${SHOALCAST_DOMAIN:?run setup.sh}
    ports: ["80:80", "443:443", "8443:8443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks: [outside, inside]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    cap_drop: [ALL]
    environment:
      SHOALCAST_METRICS_TOKEN: ${SHOALCAST_METRICS_TOKEN:?run setup.sh}
    # Prometheus reads a token only from a file.
    entrypoint: [sh, -c]
    command:
      - >-
        printenv SHOALCAST_METRICS_TOKEN > /tmp/metrics-token &&
        exec prometheus --config.file=/etc/prometheus/prometheus.yml
        --storage.tsdb.path=/prometheus --storage.tsdb.retention.time=400d
    tmpfs: [/tmp]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    networks: [inside]

  grafana:
    <<: *service
    image: grafana/grafana:12.1.1
    cap_drop: [ALL]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run setup.sh}
      GF_SECURITY_COOKIE_SECURE: "true"
      GF_SERVER_ROOT_URL: https://${SHOALCAST_DOMAIN:?run setup.sh}:8443
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/shoalcast.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./grafana:/etc/grafana/provisioning:ro
      - grafana:/var/lib/grafana
    networks: [inside]

networks:
  data:
    internal: true
  inside:
    internal: true
  outside: {}

volumes:
  db: {}
  cache: {}
  certificates: {}
  prometheus: {}
  grafana: {}
