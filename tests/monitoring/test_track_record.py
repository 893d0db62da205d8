"""A simulated month of forecasts, scored against the catches that followed."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score
from sqlalchemy import select

from advised import publish
from cases import TODAY, add_hauls, after, at, copy_of, hauls_of, shoalcast, trained_project
from served import FISH, client
from shoalcast.advice.archive.forecasts import read_forecast
from shoalcast.advice.archive.runs import Kind, find_run, read_probability
from shoalcast.advice.grounds import read_grounds
from shoalcast.config.settings import RetentionSettings
from shoalcast.core.grid import distance_km
from shoalcast.core.known_ocean import Rows
from shoalcast.core.results import as_stored, plain
from shoalcast.core.times import day_number, to_date
from shoalcast.forecast.evaluation.backtest import backtest
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model
from shoalcast.logbooks.history import undo
from shoalcast.logbooks.importing import current_records
from shoalcast.logbooks.sharing import shared
from shoalcast.logbooks.store import read_records
from shoalcast.monitoring.findings import concerns, read_drift, read_track_record
from shoalcast.monitoring.tables import findings
from shoalcast.monitoring.track_record.batches import read_pooled, release_if_pooled
from shoalcast.monitoring.track_record.figures import recent_skill, track_record
from shoalcast.monitoring.track_record.pairs import BASELINES, PAIR, read_months, standing_forecasts
from shoalcast.monitoring.track_record.scoring import update_track_record
from shoalcast.monitoring.watching import current_track_record, watch
from shoalcast.ocean.opening import open_ocean
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.issuing.hindcast import hindcast
from shoalcast.operations.retention import prune
from shoalcast.operations.retraining import retrain_if_due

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
                usual = model.climatology.predict(model.grid, Rows(*np.array([[cell], [day], [day - lead]])))[0]
                inside = any(cell in ground.cells for ground in read_grounds(connection, run, [lead])[lead])
                rows.append((high, read_probability(connection, run, [lead]).flat[cell], usual, inside))
    return *np.array(rows, float).T, model.climatology.base_rate


@pytest.mark.parametrize("lead", [1, 4])
def test_the_figures_equal_scikit_learns(archive, lead):
    shown = plain(current_track_record(archive, "fish"))["issued"]["by_lead"][lead]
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
    text = shoalcast(archive.folder, "track-record", "fish")
    assert " ".join(text.split()).startswith(shown["summary"]) and "by lead" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_correction_changes_it_and_a_revision_after_the_fact_does_not(archive, tmp_path):
    project = copy_of(archive, tmp_path)
    before = plain(current_track_record(project, "fish"))["issued"]
    with project.db.write("test") as connection:
        forecast = read_forecast(connection, find_run(connection, "fish", after(-5), None, TODAY).forecast_id)
        opposite = replace(forecast, outlook=forecast.outlook | {"probability": 1 - forecast.outlook["probability"]})
        publish(connection, project, after(-5), opposite, Kind.ISSUED, at(after(-5), 20))
    revised = plain(current_track_record(project, "fish"))["issued"]
    assert revised["by_lead"][1] == before["by_lead"][1], "at 20:00 UTC, tomorrow has begun in these waters"
    assert revised["by_lead"][2] != before["by_lead"][2]

    records = current_records(project, "fish")
    wrong = records[records.day == day_number(after(-3))]
    assert add_hauls(project, replace(wrong, catch=wrong.catch * 1000 + 1e6), at(TODAY))["corrected"]
    corrected = plain(current_track_record(project, "fish"))["issued"]["overall"]
    high, probability, *_ = as_issued(project, 1)
    assert corrected["records"] == before["overall"]["records"]
    assert corrected["scores"]["brier"] == round(brier_score_loss(high, probability), 3)
    assert corrected["scores"] != before["overall"]["scores"]
    for number, expected in ((2, revised), (1, None)):
        with project.db.write("test") as connection:
            undo(connection, "fish", number, at(TODAY))
        assert plain(current_track_record(project, "fish"))["issued"] == expected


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
    assert plain(current_track_record(project, "fish"))["hindcasts"]["from"] < after(-16)
    settings = project.settings.model_copy(update={"retention": RetentionSettings(hindcast_days=40)})
    assert prune(replace(project, settings=settings), at(after(50)))["runs"] == 2
    assert plain(current_track_record(project, "fish"))["hindcasts"]["from"] >= after(-16)


def test_it_all_works_on_postgis(tmp_path, postgis_url):
    project = trained_project(tmp_path, postgis_url, days=80, bbox=(146, 40, 150, 43))
    for day in (-4, -3):
        run_cycle(project, "fish", after(day), at(after(day)))
        watch(project, "fish", at(after(day)))
    assert retrain_if_due(project, "fish", at(after(90))) == "in shadow"
    assert retrain_if_due(project, "fish", at(after(120))) is None
    with project.db.read() as connection:
        assert plain(read_track_record(connection, "fish"))["issued"]["overall"]["records"]
        assert [entry["variable"] for entry in plain(read_drift(connection, "fish"))["inputs"]] == ["chl", "sst"]
        assert concerns(connection, "fish", TODAY) == []


def pairs_of(count, days=60, vessels=5, first=20_000, honest=True):
    random, pairs = np.random.default_rng(first), np.zeros(count, PAIR)
    pairs["day"], pairs["vessel"] = first + np.arange(count) % days, 1 + random.integers(vessels, size=count)
    pairs["lead"], pairs["base_rate"], pairs["probability"] = 1, 0.5, random.random(count)
    pairs["high"] = random.random(count) < (pairs["probability"] if honest else 0.5)
    pairs["inside"] = pairs["near_probability"] = pairs["probability"] > 0.7
    pairs["amount"] = 1 + pairs["high"]
    return pairs


def test_reliability_lift_and_effort_follow_their_definitions():
    pairs = pairs_of(1000)
    pairs["effort"] = 1 + 2 * pairs["inside"]
    shown = plain(track_record(pairs))["overall"]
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
        shown = plain(track_record(few))
        for key in ("by_lead", "by_month", "by_version"):
            assert [group["scores"] for group in shown[key]] == [None] * len(shown[key]) != []
    alone = plain(track_record(pairs_of(60, vessels=1)))["overall"]
    assert alone["scores"]
    assert alone["effort"] is None
    assert min(entry["count"] for entry in alone["reliability"]) >= 10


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
        seen.append(state.concern and state.concern.key)
    assert seen[0] is seen[3] is None
    assert seen[1] == seen[2] != seen[4]
    assert all((seen[1], seen[4]))
    assert recent_skill("fish", pairs_of(50, honest=False), 0.3, None).concern is None


def test_reusing_settled_months_and_versions_gives_what_scoring_afresh_gives():
    random, pairs = np.random.default_rng(0), np.zeros(1200, PAIR)
    pairs["day"], pairs["lead"], pairs["base_rate"] = 20_000 + np.arange(1200) // 8, 1, 0.5
    pairs["version"], pairs["probability"] = pairs["day"] // 45, random.random(1200)
    pairs["high"] = random.random(1200) < pairs["probability"]
    earlier, changed = track_record(pairs[:1100]), pairs["day"][900]
    pairs["high"][900:] ^= True
    assert track_record(pairs, earlier, changed) == track_record(pairs)
    assert track_record(pairs, earlier, changed).by_month[0].effort is earlier.by_month[0].effort is not None


def test_the_hit_rate_is_of_the_grounds_that_were_published(archive, tmp_path):
    archive = copy_of(archive, tmp_path)
    with archive.db.read() as connection:
        best = read_grounds(connection, find_run(connection, "fish", ISSUED[0], 1, TODAY), [1])[1][0]
    planted = [(ISSUED[1], best.lat + miles / 60, best.lon, 1e6, f"V{miles}") for miles in (0, 14, -14, 16)]
    add_hauls(archive, hauls_of(*planted), at(TODAY))
    records, hits = current_records(archive, "fish"), []
    with archive.db.read() as connection:
        model = load_model(connection, registry.champion(connection, "fish"))
        at_sea = model.grid.locate_at_sea(records.lat, records.lon, model.sea) >= 0
        high = records[model.is_high(records) & at_sea]
        for day, lat, lon in zip(high.day, high.lat, high.lon, strict=True):
            if to_date(day - 1) in ISSUED:
                grounds = read_grounds(connection, find_run(connection, "fish", to_date(day - 1), 1, TODAY), [1])[1]
                hits.append(any(distance_km(lat, lon, one.lat, one.lon) <= 15 * 1.852 for one in grounds[:5]))
    shown = plain(current_track_record(archive, "fish"))
    assert 0 < shown["issued"]["overall"]["scores"]["hit_rate"] == round(np.mean(hits), 3)
    assert shown["summary"].startswith("SIMULATED data: hauls on our advice")
    assert client(archive, "manager").get(f"{FISH}/track-record").json()["summary"] == shown["summary"]


def test_the_baselines_and_the_gain_are_those_of_a_backtest(archive):
    shown = plain(current_track_record(archive, "fish"))["issued"]["overall"]
    with archive.db.read() as connection:
        model = load_model(connection, registry.champion(connection, "fish"))
        ocean, records = open_ocean(connection, archive, "sea").ocean, read_records(connection, "fish")
        logbook = shared(records, archive.settings.fishery["fish"].sharing)
        tested = plain(
            backtest(model, ocean, records, logbook, day_number(after(-13)), day_number(after(-1)), 1).report
        )
    assert (shown["records"], list(shown["baselines"])) == (tested["scored"], list(BASELINES))
    assert shown["scores"]["gain"] == round(tested["scores"]["gain"], 3)
    for name in BASELINES:
        ours, theirs = (report["baselines"][name]["scores"] for report in (shown, tested))
        assert ours == {key: round(theirs[key], 3) for key in ours}


def test_every_group_has_gain_and_hit_rate_with_intervals_beside_each_baseline():
    shown = plain(track_record(pairs_of(600, days=91, first=day_number(date(2024, 9, 1)))))
    for group in (shown["overall"], shown["by_lead"][1], *shown["by_month"], *shown["by_version"]):
        for scored in (group, *(group["baselines"][name] for name in BASELINES)):
            for name in ("gain", "hit_rate"):
                assert scored["intervals"][name][0] <= scored["scores"][name] <= scored["intervals"][name][1]
        assert group["scores"]["gain"] > 1 == group["baselines"]["booster"]["scores"]["gain"]


def test_a_booster_is_left_out_of_groups_in_which_a_model_had_none():
    pairs = pairs_of(200)
    pairs["version"][100:], pairs["booster"][:100] = 1, np.nan
    shown = plain(track_record(pairs))
    assert ["booster" in group["baselines"] for group in (shown["overall"], *shown["by_version"])] == [0, 0, 1]


def test_a_hit_rate_places_no_vessel_but_ones_own():
    hit_rates = [track_record(pairs_of(200, vessels=count)).overall.scores["hit_rate"] for count in (1, 2, 3)]
    assert [rate is not None for rate in hit_rates] == [True, False, True]
    alone = pairs_of(200, vessels=1)
    joined = np.concatenate([alone, pairs_of(200, first=20_200)])
    assert track_record(joined, track_record(alone), 20_200).by_month[0].scores["hit_rate"] is None


def test_an_upgrade_shows_operators_new_figures_only_for_the_same_records(archive, tmp_path):
    project, pairs = copy_of(archive, tmp_path), pairs_of(200)
    record = as_stored(track_record(pairs))
    with project.db.write("test") as connection:
        connection.execute(findings.delete())
        release_if_pooled(connection, "fish", False, pairs, {"issued": record | {"summary": "old"}})
        mark = connection.scalar(select(findings.c.mark))
        connection.execute(findings.update().values(mark={key: mark[key] for key in ("day", "vessel")}))
        for now, expected in ((pairs[1:], "old"), (pairs, "new")):
            release_if_pooled(connection, "fish", False, now, {"issued": record | {"summary": "new"}})
            assert read_pooled(connection, "fish").summary == expected
