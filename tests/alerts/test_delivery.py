"""At least once, under one id, whatever stops the sender."""

import os
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from advised import NOW
from alerts.fleet import WEST, fleet_project, forecast, join, told
from alerts.receivers import DESTINATIONS
from cases import TODAY, at, project_with, shoalcast
from shoalcast.access.granting import grant, revoke
from shoalcast.advice.archive.runs import find_runs
from shoalcast.advice.rules.listing import list_rules
from shoalcast.alerts import announcing, sending
from shoalcast.alerts.delivery import deliver, list_messages, retry, send_now, send_test
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import plain
from shoalcast.operations.amending import Signature, set_suspended
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.web.app import create_app


def messages(project, failures=False):
    return plain(list_messages(project, failures=failures, limit=99))


def test_a_command_killed_after_publishing_loses_no_alert_and_the_repeat_has_the_same_id(
    tmp_path, database_url, boat, radio
):
    now = datetime.now(UTC)
    project = fleet_project(tmp_path, database_url)
    for name in ("boat", "radio"):
        join(project, name, now)
    forecast(project, {WEST: 0.8}, now.date(), hour=0)
    told(project, boat, now)
    environment = os.environ | {"SHOALCAST_DATABASE_URL": database_url or ""}
    command = [sys.executable, "-m", "shoalcast", "suspend", "fish", "--reason", "Storm"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        # The webhook has arrived but is not yet marked as sent, and the mail has not been tried.
        boat.before_answering = process.kill
        assert process.wait(120) == -signal.SIGKILL
    assert list_rules(project, "fish").suspension and len(radio.letters) == 1
    for minutes in (3, 6):
        send_now(project, datetime.now(UTC) + timedelta(minutes=minutes))
    first, repeat = boat.take()
    assert first == repeat and first["type"] == "cancellation"
    assert [letter["subject"] for letter in radio.letters[1:]] == ["fish: ADVICE CANCELLED"]
    assert {row["state"] for row in messages(project)} == {"sent"}


def test_the_daily_run_and_its_alerts_are_one_transaction_and_repeating_it_tells_nothing(project, boat, monkeypatch):
    project = project_with(project.folder, (project.folder / "shoalcast.toml").read_text() + DESTINATIONS)
    join(project, probability=0.95)
    forecast(project, {WEST: 0.99})
    told(project, boat)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(announcing, "enqueue", lambda *_: 1 / 0)
        run_cycle(project, "fish", TODAY, NOW)
    with project.db.read() as connection:
        assert len(find_runs(connection, "fish")) == 1
    run_cycle(project, "fish", TODAY, NOW)
    assert ("cancelled", 146.25) in told(project, boat)
    run_cycle(project, "fish", TODAY, at(TODAY, 10))
    run_cycle(project, "fish", TODAY - timedelta(1), at(TODAY, 10))
    assert len(messages(project)) == 2


def test_retries_back_off_and_end_in_a_failure_that_can_be_retried(tmp_path, database_url, boat):
    join(project := fleet_project(tmp_path, database_url))
    forecast(project, {WEST: 0.8})
    boat.status = 503
    moments = [NOW + timedelta(seconds=30), *(NOW + timedelta(hours=hour) for hour in range(1, 30))]
    tried = [deliver(project, "boat", moment)["not_sent"] for moment in (NOW, *moments)]
    assert tried[:3] == [1, 0, 1] and sum(tried) == 10 and not any(tried[-3:])
    (failure,) = messages(project, failures=True)
    assert (failure["state"], failure["error"]) == ("failed", "The receiver answered 503.")
    boat.status = 200
    assert retry(project, failure["message_id"], NOW) == deliver(project, "boat", NOW)["sent"] == 1
    assert {post["id"] for post in boat.posts} == {failure["message_id"]}
    assert not messages(project, failures=True)


def test_a_send_in_progress_blocks_neither_publishing_nor_is_repeated_by_another(tmp_path, database_url, boat):
    join(project := fleet_project(tmp_path, database_url))
    forecast(project, {WEST: 0.8})
    arrived, release = threading.Event(), threading.Event()
    boat.before_answering = lambda: (arrived.set(), release.wait(60))
    sender = threading.Thread(target=deliver, args=(project, "boat", NOW))
    sender.start()
    try:
        assert arrived.wait(60) and not deliver(project, "boat", NOW + timedelta(seconds=5))
        set_suspended(project, "fish", True, Signature("ana", NOW, "Storm"))
        assert len(boat.posts) == 1 and sender.is_alive()
    finally:
        release.set()
        sender.join()
    assert [post["type"] for post in boat.posts] == ["change", "cancellation"]


def test_a_redirect_or_silence_is_a_failure_that_does_not_show_the_address(tmp_path, boat, monkeypatch):
    project, boat.status = fleet_project(tmp_path), 307
    with pytest.raises(ShoalcastError, match="Redirects are not followed"):
        send_test(project, "boat", NOW)
    assert [post["path"] for post in boat.take()] == ["/private-path"]
    monkeypatch.setattr(sending, "WEBHOOK_SECONDS", 0.2)
    boat.before_answering = lambda: threading.Event().wait(2)
    with pytest.raises(ShoalcastError, match="Timeout") as raised:
        send_test(project, "boat", NOW)
    assert "private-path" not in str(raised.value)


def test_a_shell_without_the_address_leaves_alerts_for_the_daemon_and_says_so(tmp_path, radio):
    forecast(project := fleet_project(tmp_path), {WEST: 0.8}, datetime.now(UTC).date(), hour=0)
    bare = {key: value for key, value in os.environ.items() if "_ALERT_" not in key}
    shoalcast(tmp_path, "alert", "subscribe", "fish", "radio", "--port", "home", "--range", 100, env=bare)
    assert "SHOALCAST_ALERT_RADIO_URL must be set" in shoalcast(tmp_path, "alert", "send", env=bare, fails=True)
    assert [(row["state"], row["attempts"]) for row in messages(project)] == [("waiting", 0)]
    assert shoalcast(tmp_path, "alert", "send", "--json")["sent"] == 1
    assert "NEW G1" in radio.letters[0].get_content()


def test_a_destination_that_is_no_longer_allowed_is_sent_nothing(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    forecast(project, {WEST: 0.8})
    config = (tmp_path / "shoalcast.toml").read_text().replace('fisheries = ["fish"]', "")
    assert told(project_with(tmp_path, config), boat) == []


def test_a_token_has_only_its_own_subscriptions_and_revoking_it_ends_them(tmp_path, database_url, boat):
    project, path = fleet_project(tmp_path, database_url), "/v1/fisheries/fish/subscriptions"
    secrets = [
        grant(project, name, "operator", ["fish"], "ana", NOW, [own]).token
        for name, own in (("a", "boat"), ("b", "radio"))
    ]
    app = create_app(project, lambda: NOW)
    mine, other = (TestClient(app, headers={"authorization": f"Bearer {secret}"}) for secret in secrets)
    for refused in ({"destination": "office"}, {"destination": boat.url}, {"destination": "boat", "url": boat.url}):
        assert mine.post(path, json=refused).status_code == 422
    assert "This token allows no destination 'boat'" in other.post(path, json={"destination": "boat"}).json()["detail"]
    made = [mine.post(path, json={"destination": "boat", "port": "home", "range_nm": nm}).json() for nm in (90, 300)]
    assert mine.get(path).json() == {"subscriptions": made, "destinations": ["boat"]}
    assert other.get(path).json()["subscriptions"] == []
    assert [client.delete(f"{path}/{made[0]['id']}").status_code for client in (other, mine)] == [404, 200]
    forecast(project, {WEST: 0.8})
    assert len(messages(project)) == 1
    revoke(project, "a", NOW)
    assert told(project, boat) == []
    forecast(project, {WEST: 0.9}, hour=10)
    assert [row["state"] for row in messages(project)] == ["dropped"]
