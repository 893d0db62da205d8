from dataclasses import replace
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import create_engine, make_url

from advised import bare_project, issue
from cases import TODAY, after, at
from shoalcast.access.granting import grant
from shoalcast.access.tokens import Role
from shoalcast.alerts.messages import Message
from shoalcast.alerts.outbox import enqueue
from shoalcast.core.results import plain
from shoalcast.forecast.registry import store as registry
from shoalcast.ledger import entries as ledger
from shoalcast.monitoring.findings import read_drift, read_skill
from shoalcast.monitoring.steps.timing import timed
from shoalcast.operations.metrics import scrape
from shoalcast.web.app import create_app

NOW, BEARER = at(TODAY), {"Authorization": "Bearer for-prometheus"}


def samples(text):
    """By name, followed by the label values in the order of their names."""
    return {
        (one.name.removeprefix("shoalcast_"), *(value for _, value in sorted(one.labels.items()))): one.value
        for family in text_string_to_metric_families(text)
        for one in family.samples
    }


def state(project, now=NOW):
    return samples(scrape(project, now).decode())


def client_of(project, monkeypatch):
    monkeypatch.setenv("SHOALCAST_METRICS_TOKEN", "for-prometheus")
    return TestClient(create_app(project, lambda: NOW))


def test_steps_and_the_outbox_outlive_a_restart(tmp_path, database_url):
    project = bare_project(tmp_path, database_url)
    for subject in ("fish", "no-longer-configured"):
        with timed(project, "run", subject, NOW):
            pass
    for _ in range(2):
        with pytest.raises(KeyError), timed(project, "run", "fish", at(after(1))):
            raise KeyError
    with project.db.write("test") as connection:
        enqueue(connection, Message("test", "Subject", "Body"), "office", NOW)
    found = state(replace(project))
    assert found["step_last_success_timestamp_seconds", "run", "fish"] == pytest.approx(NOW.timestamp(), abs=1)
    assert found["step_last_failure_timestamp_seconds", "run", "fish"] >= at(after(1)).timestamp()
    assert found["step_failures_in_a_row", "run", "fish"] == 2
    assert (found["outbox_messages", "waiting"], found["outbox_messages", "failed"]) == (1, 0)
    assert "no-longer-configured" not in str(found)
    with timed(project, "run", "fish", at(after(2))):
        pass
    assert state(project)["step_failures_in_a_row", "run", "fish"] == 0


def test_a_lost_database_does_not_hide_a_steps_own_outcome(tmp_path):
    project = bare_project(tmp_path, "not an address")
    with timed(project, "run", "fish", NOW):
        pass
    with pytest.raises(KeyError), timed(project, "run", "fish", NOW):
        raise KeyError


@pytest.mark.parametrize(("season", "expected"), [([9], [0, 0, 1, 1]), ([1], [0, 0, 0, 0])])
def test_a_forecast_is_overdue_from_the_deadline_even_with_no_daemon_to_say_so(tmp_path, season, expected):
    project = bare_project(tmp_path, more=f"season = {season}")
    issue(project)
    with project.db.write("test") as connection:
        registry.promote(connection, registry.find(connection, "fish"), registry.Action.FIRST, "", "admin", NOW)
        ledger.record(connection, "fish", TODAY, ledger.State.PUBLISHED, "", NOW)
    moments = (NOW, at(after(1), 13), at(after(1), 14), at(after(2), 1))
    assert [state(project, now)["forecast_overdue", "fish"] for now in moments] == expected


def test_a_degraded_forecast_shows_until_a_complete_one_follows(tmp_path):
    project, shown = bare_project(tmp_path), []
    for day, outcome in ((TODAY, "degraded"), (after(1), "waiting"), (after(1), "published")):
        with project.db.write("test") as connection:
            ledger.record(connection, "fish", day, ledger.State(outcome), "", at(day))
        shown += [key[2] for key, on in state(project, at(day)).items() if key[0] == "forecast_state" and on]
    assert shown == ["degraded", "degraded", "published"]


def test_ages_drift_and_skill_are_those_in_the_database(in_service, last_day):
    found = state(in_service, at(last_day + timedelta(3), 0))
    with in_service.db.read() as connection:
        drift, skill = read_drift(connection, "fish"), read_skill(connection, "fish")
    assert found["input_age_seconds", "sea", "sst"] == 4 * 86400
    assert ("input_age_seconds", "sea", "depth") not in found
    assert found["forecast_last_issued_timestamp_seconds", "fish"] == at(last_day).timestamp()
    assert found["drift_deviations", "fish", drift.inputs[0].variable] == drift.inputs[0].drift
    assert found["skill", "fish", "auc"] == skill.scores["auc"]


def test_metrics_need_their_own_token_and_are_off_without_one(tmp_path, monkeypatch):
    client = client_of(bare_project(tmp_path), monkeypatch)
    answers = [client.get("/metrics", headers=given) for given in ({}, {"Authorization": "Bearer other"}, BEARER)]
    assert [answer.status_code for answer in answers] == [401, 401, 200]
    monkeypatch.setenv("SHOALCAST_METRICS_TOKEN", "")
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_requests_are_counted_by_route_template(tmp_path, monkeypatch):
    project = bare_project(tmp_path)
    client, token = (
        client_of(project, monkeypatch),
        plain(grant(project, "boat", Role.OPERATOR, ["fish"], "admin", NOW)),
    )
    for number in range(3):
        client.get(f"/page-{number}")
        client.get(f"/v1/fisheries/name-{number}/grounds")
        client.get(f"/v1/fisheries/name-{number}/grounds", headers={"Authorization": f"Bearer {token['token']}"})
    found = samples(client.get("/metrics", headers=BEARER).text)
    assert {key[1:]: count for key, count in found.items() if key[0] == "requests_total"} == {
        ("other", "404"): 3,
        ("other", "401"): 3,
        ("/v1/fisheries/{fishery}/grounds", "404"): 3,
    }


def test_without_its_database_the_server_is_alive_but_not_ready(tmp_path, postgis_url, monkeypatch):
    project = bare_project(tmp_path, postgis_url)
    client, url = client_of(project, monkeypatch), make_url(postgis_url)
    assert client.get("/ready").status_code == 200
    project.db.engine.dispose()
    server = create_engine(url.set(database="postgres"), isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
    server.dispose()
    assert [client.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
    assert samples(client.get("/metrics", headers=BEARER).text)["database_up",] == 0
