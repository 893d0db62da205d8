"""Real sea temperature: a warm decade is an unusual ocean, and only injected faults are blamed on the feed."""

import shutil
from collections import Counter
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from cases import at, shoalcast
from shoalcast.core.times import day_number
from shoalcast.logbooks.importing import import_logbook
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.monitoring.drift.checking import replay_drift
from shoalcast.monitoring.drift.readings import DatedField, read_fields
from shoalcast.monitoring.drift.reference import read_references
from shoalcast.monitoring.drift.tracks import advance
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.fields.timelines import read_timeline
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.training import train_version
from shoalcast.project import Project

NOW, UNTIL = at(date(2020, 1, 1)), date(2009, 12, 31)


@pytest.fixture(scope="module")
def shelf(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    shutil.copytree(real_data / "shelf", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    project, tows = Project.open(folder / "shoalcast.toml"), (folder / "tows.csv").read_bytes().splitlines()
    ingest(project, "shelf", NOW, start=date(2000, 1, 1))
    import_logbook(
        project, "squid", "t.csv", b"\n".join(tows[::20]), ImportOptions(catch_column="longfin_squid_kg"), NOW
    )
    train_version(project, "squid", NOW, "test", until=UNTIL, recipe="paper", learner="lightgbm")
    return project


def test_a_warm_decade_is_an_unusual_ocean_in_a_few_messages(shelf):
    replay = shoalcast(shelf.folder, "drift", "squid", "--from", "2010-01-01", "--to", "2019-12-31", "--json")
    warmest = sorted(replay["years"], key=lambda year: year["drift"])[-3:]
    assert {year["year"] for year in warmest} == {2012, 2015, 2016}
    assert all(year["anomaly"] == pytest.approx(1.25, abs=0.1) and year["unusual_days"] > 180 for year in warmest)
    assert {episode["kind"] for episode in replay["episodes"]} == {"unusual_ocean"}
    messages = Counter(episode["from"][:4] for episode in replay["episodes"])
    assert messages.keys() >= {"2012", "2015", "2016"}
    assert max(messages.values()) <= 3


def test_the_training_years_raise_no_alarm(shelf):
    assert replay_drift(shelf, "squid", date(2000, 1, 1), UNTIL, NOW).episodes == []


@pytest.mark.parametrize(
    ("cause", "spoil"),
    [
        ("step", lambda values, last_good: values + 2),
        ("step", lambda values, last_good: values - 2),
        ("frozen", lambda values, last_good: last_good),
        ("units", lambda values, last_good: values * 1.8 + 32),
        ("units", lambda values, last_good: values + 273.15),
    ],
)
def test_a_fault_is_caught_by_its_second_field_and_ends_with_its_repair(shelf, cause, spoil):
    with shelf.db.read() as connection:
        timeline = read_timeline(connection, series_in_use(connection, "shelf")["sst"], max_age=7, has_forecast=False)
        stack, reference = timeline.load(timeline.ids), read_references(connection, 1)["sst"]
    for start in np.flatnonzero(timeline.day > day_number(UNTIL))[:-3:7]:
        fields = [DatedField(int(timeline.day[place]), 0, "", stack[place]) for place in range(start - 1, start + 3)]
        fields[1:3] = [replace(field, values=spoil(field.values, stack[start - 1])) for field in fields[1:3]]
        track, faults = None, []
        for reading in read_fields("sst", fields):
            track = advance(track, reading, reference, day_number(UNTIL))
            faults.append(track.fault and track.fault.cause)
        assert faults[2:] == [cause, None], timeline.day[start]
