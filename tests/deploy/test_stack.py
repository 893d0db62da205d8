"""The real server, with the real Prometheus and Caddy on loopback, from the files in deploy/."""

import json
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
import yaml

from cases import copy_of
from shoalcast.access.granting import grant
from shoalcast.access.tokens import Role
from shoalcast.operations.backup import back_up

DEPLOY, TOKEN = Path(__file__).parents[2] / "deploy", "for-prometheus"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(check):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, OSError):
            if check():
                return True
        time.sleep(0.2)
    return False


def get(url, **options):
    return httpx.get(url, trust_env=False, **options)


@pytest.fixture(scope="module")
def served(in_service, tmp_path_factory):
    """The server's address, and a boat's token."""
    folder, now, address = tmp_path_factory.mktemp("served"), datetime.now(UTC), free_address()
    project = copy_of(in_service, folder)
    back_up(project, folder / "backups", now)
    token = grant(project, "boat", Role.OPERATOR, ["fish"], "admin", now).token
    command = (sys.executable, "-m", "shoalcast", "serve", "--port", address.partition(":")[2])
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHOALCAST_")}
    with running(*command, cwd=project.folder, env=environment | {"SHOALCAST_METRICS_TOKEN": TOKEN}):
        assert eventually(lambda: get(f"http://{address}/ready").is_success)
        yield address, token


def test_prometheus_scrapes_the_server_and_every_dashboard_query_returns_data(served, program, tmp_path):
    config, address = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text()), free_address()
    rules, (job,) = DEPLOY / "prometheus" / config["rule_files"][0], config["scrape_configs"]
    config |= {"global": {"scrape_interval": "1s"}, "rule_files": [str(rules)]}
    job["static_configs"][0]["targets"], job["authorization"]["credentials_file"] = [served[0]], "token"
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    subprocess.run([program("promtool"), "check", "config", tmp_path / "prometheus.yml"], check=True)
    scraped = get(f"http://{served[0]}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).content
    subprocess.run([program("promtool"), "check", "metrics"], input=scraped, check=True)

    dashboard = json.loads((DEPLOY / "grafana" / "dashboards" / "shoalcast.json").read_text())
    queries = {target["expr"] for panel in dashboard["panels"] for target in panel["targets"]}
    waiting = queries | set(re.findall(r"shoalcast_\w+", rules.read_text()))

    def all_answered():
        for query in sorted(waiting):
            answer = get(f"http://{address}/api/v1/query", params={"query": query})
            if answer.is_success and any(row["value"][1] != "NaN" for row in answer.json()["data"]["result"]):
                waiting.remove(query)
        return not waiting

    options = (f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/data")
    with running(program("prometheus"), *options, f"--web.listen-address={address}"):
        assert queries and eventually(all_answered), waiting


def test_the_proxy_serves_the_api_over_tls_hides_metrics_and_logs_no_position(served, program, tmp_path):
    (web, token), api, grafana = served, free_address(), free_address()
    environment = {"HOME": str(tmp_path), "SHOALCAST_DOMAIN": "127.0.0.1", "SHOALCAST_WEB": web}
    with socket.socket() as stopped, (tmp_path / "log").open("w") as log:
        stopped.bind(("127.0.0.1", 0))
        environment["SHOALCAST_GRAFANA"] = f"127.0.0.1:{stopped.getsockname()[1]}"
        adapt = [program("caddy"), "adapt", "--config", DEPLOY / "Caddyfile"]
        config = json.loads(subprocess.check_output(adapt, env=environment))
        for server in config["apps"]["http"]["servers"].values():
            server["listen"] = [{":443": api, ":8443": grafana}[server["listen"][0]]]
            server["automatic_https"] = {"disable_redirects": True}
        config["apps"]["tls"] = {"automation": {"policies": [{"issuers": [{"module": "internal"}]}]}}
        config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
        (tmp_path / "caddy.json").write_text(json.dumps(config))

        def ask(address, path, bearer=""):
            trust = ssl.create_default_context(cafile=tmp_path / ".local/share/caddy/pki/authorities/local/root.crt")
            headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
            return get(f"https://{address}{path}", verify=trust, headers=headers).status_code

        with running(program("caddy"), "run", "--config", tmp_path / "caddy.json", env=environment, stderr=log):
            assert eventually(lambda: ask(api, "/ready") == 200)
            assert [ask(api, "/v1/fisheries", bearer) for bearer in ("", token)] == [401, 200]
            assert ask(api, "/metrics", TOKEN) == 404
            assert ask(grafana, "/?lat=41.2345", token) == 502
    logged = (tmp_path / "log").read_text()
    assert '"status":502' in logged and "41.2345" not in logged and token not in logged
