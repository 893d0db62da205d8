import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from shoalcast.cli import app

ROOT = Path(__file__).parents[2]


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60, check=False)
    return done.returncode, done.stdout + done.stderr


def is_a_command(words):
    return CliRunner().invoke(app, [*words, "--help"]).exit_code == 0


@pytest.fixture
def deploy(tmp_path):
    left_out = shutil.ignore_patterns("*.env", "project", "backups")
    return shutil.copytree(ROOT / "deploy", tmp_path / "deploy", ignore=left_out)


def test_compose_needs_passwords_of_its_own_and_publishes_only_the_proxy(deploy, program):
    compose = (program("docker-compose"), "--file", "compose.yaml", "config")
    (deploy / "shoalcast.env").touch()
    status, said = run(*compose, folder=deploy)
    assert status and "run setup.sh" in said
    assert run(deploy / "setup.sh", "fleet.example.org")[0] == 0
    secrets = (deploy / ".env").read_text()
    assert len(set(re.findall(r"=([0-9a-f]{48})\n", secrets))) == 4
    assert stat.S_IMODE((deploy / ".env").stat().st_mode) == 0o600
    assert run(deploy / "setup.sh", "fleet.example.org")[0] and (deploy / ".env").read_text() == secrets

    status, said = run(*compose, folder=deploy)
    assert not status, said
    services = yaml.safe_load(said)["services"]
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    for name in ("migrate", "daemon", "watchdog", "web", "backup"):
        service = services[name]
        assert service["read_only"] and not service["user"].startswith("0:")
        looped = re.search(r"shoalcast (.*?);", service["command"][0])
        assert is_a_command(looped[1].split() if looped else service["command"])


def test_the_alert_rules_pass_their_unit_tests_and_each_is_in_the_runbook(program):
    folder = ROOT / "deploy" / "prometheus"
    for arguments in (("check", "rules", "rules.yml"), ("test", "rules", "rules_test.yml")):
        status, said = run(program("promtool"), *arguments, folder=folder)
        assert not status, said
    alerts = re.findall(r"alert: (\w+)", (folder / "rules.yml").read_text())
    for page in (ROOT / "docs" / "runbook.md", folder / "rules_test.yml"):
        assert alerts and not [alert for alert in alerts if alert not in page.read_text()]


def test_the_systemd_units_are_valid(deploy, program):
    units = sorted((deploy / "systemd").iterdir())
    started = re.findall(r"^ExecStart=\S+ (.*)", "".join(unit.read_text() for unit in units), re.MULTILINE)
    assert started and all(is_a_command(line.split()) for line in started)
    for unit in units:
        unit.write_text(unit.read_text().replace("/opt/shoalcast/bin", str(Path(sys.executable).parent)))
    status, said = run(program("systemd-analyze"), "verify", *units)
    assert not status and "shoalcast-" not in said, said
