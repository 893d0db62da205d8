"""A simulated month of forecasts, scored against the catches that followed."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from advised import publish
from cases import TODAY, add_hauls, after, at, copy_of, hauls_of, shoalcast, trained_project
from served import FISH, client
from shoalcast import registry
from shoalcast.config.settings import RetentionSettings
from shoalcast.core.times import day_number, to_date
from shoalcast.jobs.forecasts.cycle import run_cycle
from shoalcast.jobs.forecasts.forecaster import load_model
from shoalcast.jobs.forecasts.hindcast import hindcast
from shoalcast.jobs.logbooks.catches import current_records
from shoalcast.jobs.models.retraining import retrain_if_due
from shoalcast.jobs.monitoring.track_record import update_track_record
from shoalcast.jobs.monitoring.watching import current_track_record, watch
from shoalcast.jobs.operations.retention import prune
from shoalcast.monitoring.findings import concerns, read_drift, read_track_record
from shoalcast.monitoring.pairs import PAIR, read_months, standing_forecasts
from shoalcast.monitoring.track_record import recent_skill, track_record
from shoalcast.observations.history import undo
from shoalcast.products.forecasts import read_forecast, read_outlook
from shoalcast.products.grounds import read_grounds
from shoalcast.products.runs import Kind, find_run, read_probability

ISSUED = [after(day) for day in range(-14, -1)]


@pytest.fixture(scope="module")
def archive(trained, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory.mktemp("archive"))
    list(hindcast(project, "fish", [after(-20), after(-19)], at(TODAY)))
    run_cycle(project, "fish", after(-17), at(TODAY))
    for day in ISSUED:
        run_cycle(project, "fish", day, at(day))
    return project


def as_issued(project, lead):
    """Labels, probabilities, climatology and whether inside a ground, a record at a time."""
    records, rows = current_records(project, "fish"), []
    with project.db.read() as connection:
        model = load_model(connection, registry.champion(connection, "fish"))
        cells = model.grid.locate_at_sea(records.lat, records.lon, model.sea)
        for day, cell, high in zip(records.day, cells, model.is_high(records), strict=True):
            if to_date(day - lead) in ISSUED and cell >= 0:
                run = find_run(connection, "fish", to_date(day - lead), 1, TODAY)
                usual = read_outlook(connection, run.forecast_id, [lead])["usual"].flat[cell]
                inside = any(cell in ground.cells for ground in read_grounds(connection, run, [lead])[lead])
                rows.append((high, read_probability(connection, run, [lead]).flat[cell], usual, inside))
    return *np.array(rows, float).T, model.climatology.base_rate


@pytest.mark.parametrize("lead", [1, 4])
def test_the_figures_equal_scikit_learns(archive, lead):
    shown = current_track_record(archive, "fish")["issued"]["by_lead"][lead]
    high, probability, usual, inside, base_rate = as_issued(archive, lead)
    reference = brier_score_loss(high, np.full(len(high), base_rate))
    assert shown["records"] == len(high) > 30
    for figures, chance in ((shown, probability), (shown["baselines"]["climatology"], usual)):
        brier = brier_score_loss(high, chance)
        theirs = {"auc": roc_auc_score(high, chance), "brier": brier, "brier_skill": 1 - brier / reference}
        assert {key: figures["scores"][key] for key in theirs} == {key: round(one, 3) for key, one in theirs.items()}
    with archive.db.read() as connection:
        pairs = np.concatenate(list(read_months(connection, "fish", False).values()))
    assert pairs["inside"][pairs["lead"] == lead].sum() == inside.sum()


def test_late_runs_are_left_out_and_hindcasts_kept_apart(archive):
    shown = shoalcast(archive.folder, "track-record", "fish", "--json")
    assert shown["issued"]["from"] >= str(ISSUED[0])
    assert shown["hindcasts"]["to"] <= str(after(-10))
    assert shown["issued"]["simulated"]
    assert "by lead" in shoalcast(archive.folder, "track-record", "fish")


def test_a_correction_changes_it_and_a_revision_after_the_fact_does_not(archive, tmp_path):
    project = copy_of(archive, tmp_path)
    before = current_track_record(project, "fish")["issued"]
    with project.db.write("test") as connection:
        forecast = read_forecast(connection, find_run(connection, "fish", after(-5), None, TODAY).forecast_id)
        opposite = replace(forecast, outlook=forecast.outlook | {"probability": 1 - forecast.outlook["probability"]})
        publish(connection, project, after(-5), opposite, Kind.ISSUED, at(after(-5), 20))
    revised = current_track_record(project, "fish")["issued"]
    assert revised["by_lead"][1] == before["by_lead"][1], "at 20:00 UTC, tomorrow has begun in these waters"
    assert revised["by_lead"][2] != before["by_lead"][2]

    records = current_records(project, "fish")
    wrong = records[records.day == day_number(after(-3))]
    assert add_hauls(project, replace(wrong, catch=wrong.catch * 1000 + 1e6), at(TODAY))["corrected"]
    corrected = current_track_record(project, "fish")["issued"]["overall"]
    high, probability, *_ = as_issued(project, 1)
    assert corrected["records"] == before["overall"]["records"]
    assert corrected["scores"]["brier"] == round(brier_score_loss(high, probability), 3)
    assert corrected["scores"] != before["overall"]["scores"]
    for number, expected in ((2, revised), (1, None)):
        with project.db.write("test") as connection:
            undo(connection, "fish", number, at(TODAY))
        assert current_track_record(project, "fish")["issued"] == expected


def test_a_run_that_came_after_the_day_was_over_is_not_scored_for_it(archive):
    day = day_number(after(-5))
    with archive.db.read() as connection:
        leads = [
            {
                one.lead
                for one in standing_forecasts(connection, "fish", False, [day], lambda d, h=h: at(to_date(d - 1), h))
            }
            for h in (14, 8)
        ]
    assert leads == [set(range(10)), set(range(1, 10))]


def test_hindcasts_that_retention_deletes_leave_the_record(archive, tmp_path):
    project = copy_of(archive, tmp_path)
    list(hindcast(project, "fish", [after(-16)], at(after(50))))
    assert current_track_record(project, "fish")["hindcasts"]["from"] < str(after(-16))
    settings = project.settings.model_copy(update={"retention": RetentionSettings(hindcast_days=40)})
    assert prune(replace(project, settings=settings), at(after(50)))["runs"] == 2
    assert current_track_record(project, "fish")["hindcasts"]["from"] >= str(after(-16))


def test_it_all_works_on_postgis(tmp_path, postgis_url):
    project = trained_project(tmp_path, postgis_url, days=80, bbox=(146, 40, 150, 43))
    for day in (-4, -3):
        run_cycle(project, "fish", after(day), at(after(day)))
        watch(project, "fish", at(after(day)))
    assert retrain_if_due(project, "fish", at(after(90))) == "in shadow"
    assert retrain_if_due(project, "fish", at(after(120))) is None
    with project.db.read() as connection:
        assert read_track_record(connection, "fish")["issued"]["overall"]["records"]
        assert [entry["variable"] for entry in read_drift(connection, "fish")["inputs"]] == ["chl", "sst"]
        assert concerns(connection, "fish", TODAY) == []


def pairs_of(count, days=60, vessels=5, first=20_000, honest=True):
    random, pairs = np.random.default_rng(first), np.zeros(count, PAIR)
    pairs["day"], pairs["vessel"] = first + np.arange(count) % days, 1 + random.integers(vessels, size=count)
    pairs["lead"], pairs["base_rate"], pairs["probability"] = 1, 0.5, random.random(count)
    pairs["high"] = random.random(count) < (pairs["probability"] if honest else 0.5)
    pairs["inside"] = pairs["probability"] > 0.7
    return pairs


def test_reliability_lift_and_effort_follow_their_definitions():
    pairs = pairs_of(1000)
    pairs["effort"] = 1 + 2 * pairs["inside"]
    shown = track_record(pairs)["overall"]
    observed, forecast = calibration_curve(pairs["high"], pairs["probability"], n_bins=10)
    assert [(one["observed"], one["forecast"]) for one in shown["reliability"]] == [
        (round(float(first), 3), round(float(second), 3)) for first, second in zip(observed, forecast, strict=True)
    ]
    best = pairs["high"][np.argsort(pairs["probability"])[-100:]]
    assert shown["scores"]["lift"] == round(best.mean() / pairs["high"].mean(), 3)
    assert shown["effort"]["inside_grounds"] == round(3 * pairs["inside"].sum() / pairs["effort"].sum(), 3)
    assert shown["intervals"]["auc"][0] < shown["scores"]["auc"] < shown["intervals"]["auc"][1]


def test_groups_too_small_to_hide_a_vessel_are_withheld():
    for few in (pairs_of(19), pairs_of(200, days=3, vessels=2)):
        shown = track_record(few)
        assert all(group["scores"] is None for key in ("by_lead", "by_month", "by_version") for group in shown[key])
    alone = track_record(pairs_of(60, vessels=1))["overall"]
    assert alone["scores"]
    assert alone["effort"] is None
    assert all(entry["count"] >= 10 for entry in alone["reliability"])


def test_an_operator_cannot_read_one_vessels_hauls_from_the_change_in_the_figures(archive, tmp_path):
    project = copy_of(archive, tmp_path)
    callers, seen = (client(project), client(project, "manager")), []
    for vessels in ("", "A", ["A", "a", "'A", "n/a"] * 5, "BC"):
        rows = [(after(-3), 41 + len(seen) / 4, 148 + place / 100, 900, name) for place, name in enumerate(vessels)]
        if rows:
            add_hauls(project, hauls_of(*rows), at(TODAY))
        update_track_record(project, "fish")
        seen.append([api.get(f"{FISH}/track-record").json() for api in callers])
    first = seen[0][0]
    assert [manager["issued"]["overall"]["records"] - first["issued"]["overall"]["records"] for _, manager in seen] == [
        0,
        1,
        21,
        23,
    ]
    assert [operator for operator, _ in seen] == [first, first, first, seen[-1][1]]


def test_lost_skill_is_one_episode_until_it_returns():
    seen, state = [], None
    for first, honest in ((20_000, True), (20_060, False), (20_070, False), (20_140, True), (20_200, False)):
        state = recent_skill("fish", pairs_of(300, first=first, honest=honest), 0.3, state)
        seen.append(state["concern"] and state["concern"]["key"])
    assert seen[0] is seen[3] is None
    assert seen[1] == seen[2] != seen[4]
    assert all((seen[1], seen[4]))
    assert recent_skill("fish", pairs_of(50, honest=False), 0.3, None)["concern"] is None


def test_reusing_settled_months_and_versions_gives_what_scoring_afresh_gives():
    random, pairs = np.random.default_rng(0), np.zeros(1200, PAIR)
    pairs["day"], pairs["lead"], pairs["base_rate"] = 20_000 + np.arange(1200) // 8, 1, 0.5
    pairs["version"], pairs["probability"] = pairs["day"] // 45, random.random(1200)
    pairs["high"] = random.random(1200) < pairs["probability"]
    earlier, changed = track_record(pairs[:1100]), pairs["day"][900]
    pairs["high"][900:] ^= True
    assert track_record(pairs, earlier, changed) == track_record(pairs)
    assert track_record(pairs, earlier, changed)["by_month"][0] is earlier["by_month"][0]
