"""Operators hear of each trouble once."""

import errno
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from advised import NOW
from alerts.fleet import WEST, fleet_project, forecast, join
from alerts.receivers import DESTINATIONS
from cases import TODAY, after, at, project_with
from shoalcast.alerts.alarm import Alarm
from shoalcast.alerts.delivery import deliver
from shoalcast.alerts.watchdog import watch_daemon
from shoalcast.core.errors import SourceError
from shoalcast.db.database import DatabaseError
from shoalcast.monitoring import findings
from shoalcast.monitoring.results import KeyedConcern
from shoalcast.monitoring.steps.timing import timed
from shoalcast.ocean.sources.simulated.source import SimulatedSource
from shoalcast.operations.daemon_steps import fetch_fields, fill_outbox, update_fishery
from shoalcast.operations.doctor import diagnose


@pytest.fixture
def watched(project):
    config = (project.folder / "shoalcast.toml").read_text()
    return project_with(project.folder, f'{config}inbox = "inbox"\n{DESTINATIONS}')


def subjects(project, office, now=NOW):
    deliver(project, "office", now)
    return [post["subject"] for post in office.take()]


def test_an_outage_is_told_once_as_degraded_once_as_no_forecast_and_once_as_over(watched, office):
    def wake(day, hour):
        assert not update_fishery(watched, "fish", at(after(day), hour))
        return [subject for subject in subjects(watched, office, at(after(day), hour)) if "forecast" in subject]

    assert wake(0, 9) == wake(1, 13) == []
    assert wake(1, 14) == ["fish: the forecast has degraded inputs"]
    assert wake(1, 15) == wake(2, 1) == wake(2, 14) == []
    assert wake(3, 1) == []
    assert wake(9, 14) == ["fish: no forecast by 14:00 UTC"]
    assert wake(10, 1) == wake(10, 14) == []
    fetch_fields(watched, "sea", at(after(10), 15))
    assert wake(10, 15) == ["Resolved: fish: no forecast by 14:00 UTC"]


def test_a_held_logbook_and_a_finding_are_told_once(watched, office, monkeypatch):
    (watched.folder / "inbox").mkdir()
    (watched.folder / "inbox" / "photo.csv").write_bytes(b"\x89PNG\0\0")
    for hour, found in enumerate((1, 0, 1)):
        concerns = [KeyedConcern(key="skill:2024", kind="lost skill", message="Skill fell.")] * found
        monkeypatch.setattr(findings, "concerns", lambda *_, concerns=concerns: concerns)
        update_fishery(watched, "fish", at(TODAY, hour))
    assert subjects(watched, office) == ["fish: lost skill", "fish: a logbook is held"]


def test_a_fetch_that_keeps_failing_is_told_but_not_a_passing_one(watched, office, monkeypatch):
    fetch = SimulatedSource.fetch

    def poll(minutes, *, works):
        def source(self, request):
            if request.variable.name == "sst" and not works:
                raise SourceError("The store is silent.")
            news = ["SST will be retired."] * (request.variable.name == "sst")
            return (replace(batch, notices=["About 9 MB.", *news], news=news) for batch in fetch(self, request))

        monkeypatch.setattr(SimulatedSource, "fetch", source)
        fetch_fields(watched, "sea", now := at(after(1)) + timedelta(minutes=minutes))
        return subjects(watched, office, now)

    assert poll(0, works=False) == []
    assert poll(10, works=True) == ["sea: the dataset for sst changes"]
    assert poll(70, works=False) == []
    assert poll(130, works=False) == ["sea: sst is not arriving in full"]
    assert poll(140, works=False) == []
    assert poll(1440, works=True) == ["Resolved: sea: sst is not arriving in full"]


def test_a_destination_that_keeps_failing_is_told_once(tmp_path, database_url, boat, office):
    join(project := fleet_project(tmp_path, database_url))
    forecast(project, {WEST: 0.8})
    said = []
    for hour, boat.status in enumerate([500] * 6 + [200] * 3):
        deliver(project, "boat", now := NOW + timedelta(hours=hour))
        assert not fill_outbox(project, now)
        said += [(hour, subject) for subject in subjects(project, office, now)]
    assert said == [(3, "Alerts are not reaching 'boat'"), (7, "Resolved: Alerts are not reaching 'boat'")]


def test_an_emergency_is_retried_under_one_id_and_then_kept_quiet_for_six_hours(tmp_path, office):
    alarm, said = Alarm(fleet_project(tmp_path)), []
    for minutes, office.status in ((0, 500), (1, 200), (5, 200), (20, 200), (360, 200)):
        alarm.note([DatabaseError("It is gone."), OSError(errno.EACCES, "Denied")])
        alarm.sound(NOW + timedelta(minutes=minutes))
        said += [(minutes, post["id"]) for post in office.take()]
    assert [minutes for minutes, _ in said] == [0, 5, 360] and said[0][1] == said[1][1] != said[2][1]
    assert not (tmp_path / ".shoalcast").exists()


@pytest.mark.parametrize("errors", [[], [OSError(errno.ENOSPC, "No space left on device")]])
def test_a_disk_that_is_full_or_nearly_so_is_an_emergency(tmp_path, office, monkeypatch, errors):
    (tmp_path / ".shoalcast").mkdir()
    monkeypatch.setattr("shoalcast.alerts.alarm.LEAST_FREE_BYTES", 0 if errors else 10**18)
    (alarm := Alarm(fleet_project(tmp_path))).note(errors)
    alarm.sound(NOW)
    assert [post["subject"] for post in office.posts] == ["Shoalcast's disk is full"]


def test_a_daemon_without_its_database_says_so_once_and_sends_what_waited_when_it_is_back(tmp_path, office, boat):
    def wait_for(receiver):
        deadline = time.monotonic() + 120
        while not receiver.posts:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)

    now = datetime.now(UTC)
    project = fleet_project(tmp_path)
    join(project, now=now)
    forecast(project, {WEST: 0.8}, now.date(), hour=0)
    project.db.engine.dispose()
    config, file = tmp_path / "shoalcast.toml", tmp_path / ".shoalcast" / "shoalcast.db"
    config.write_text(
        config.read_text().replace("simulated = true", 'files = "none/*.nc"') + "[daemon]\npoll_minutes = 0.01"
    )
    kept = file.rename(tmp_path / "kept.db")
    file.mkdir()
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen([sys.executable, "-m", "shoalcast", "daemon"], cwd=tmp_path, stderr=log)
    try:
        wait_for(office)
        time.sleep(1.5)
        link = tmp_path / "link"
        link.symlink_to(kept)
        file.rmdir()
        link.replace(file)
        wait_for(boat)
    finally:
        process.kill()
        process.wait()
    assert [post["subject"] for post in office.posts if post["type"] == "emergency"] == [
        "Shoalcast cannot use its database"
    ]
    assert boat.posts[0]["type"] == "change"
    log = (tmp_path / "log").read_text()
    assert (
        "keep trying" in json.loads(log.splitlines()[0])["message"]
        and os.environ["SHOALCAST_ALERT_BOAT_URL"] not in log
    )


def test_a_daemon_that_stops_is_told_once_and_the_fleet_still_hears_that_there_is_no_forecast(tmp_path, office, boat):
    def watch(minutes):
        watch_daemon(project, now := NOW + timedelta(minutes=minutes))
        return subjects(project, office, now)

    def work(step, minutes):
        with timed(project, step, "", NOW + timedelta(minutes=minutes)):
            pass

    join(project := fleet_project(tmp_path), bulletin_hour=10)
    assert watch(-600) == watch(-300) == []
    work("run", 0)
    assert watch(30) == watch(40) == watch(59) == []
    work("backup", 59)
    assert watch(61) == ["Shoalcast's daemon has stopped"] and watch(300) == []
    assert [post["type"] for post in boat.take()] == ["no_forecast"]
    work("run", 301)
    assert watch(302) == ["Resolved: Shoalcast's daemon has stopped"]


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["alert", "watch"]])
def test_another_process_tells_that_the_daemon_has_stopped(tmp_path, office, command):
    project, yesterday = fleet_project(tmp_path), datetime.now(UTC) - timedelta(1)
    with timed(project, "run", "fish", yesterday):
        pass
    watch_daemon(project, yesterday + timedelta(hours=1))
    told = threading.Event()
    office.before_answering = told.set
    assert not office.posts
    with subprocess.Popen([sys.executable, "-m", "shoalcast", *command], cwd=tmp_path) as process:
        told.wait(120)
        process.kill()
    assert [post["subject"] for post in office.posts] == ["Shoalcast's daemon has stopped"]


def test_once_a_daemon_runs_doctor_complains_until_someone_would_be_told(project, office, monkeypatch):
    def complaints(project):
        return {check.subject: check.message for check in diagnose(project, NOW).checks if not check.ok}

    assert not complaints(project)
    fetch_fields(project, "sea", NOW)
    assert "No one would be told" in complaints(project)["alerts"]
    config = (project.folder / "shoalcast.toml").read_text()
    project = project_with(project.folder, config + '[destination.office]\nkind = "webhook"\noperations = true')
    assert not complaints(project)
    assert [check.subject for check in diagnose(project, NOW + timedelta(hours=1)).checks if not check.ok] == ["daemon"]
    monkeypatch.setenv("SHOALCAST_ALERT_OFFICE_SECRET", "password")
    assert "24 random bytes" in complaints(project)["destination office"]
    monkeypatch.delenv("SHOALCAST_ALERT_OFFICE_URL")
    assert "Set SHOALCAST_ALERT_OFFICE_URL" in complaints(project)["destination office"]
