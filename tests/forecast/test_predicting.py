import json
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Records
from shoalcast.core.results import as_stored
from shoalcast.forecast import inputs
from shoalcast.forecast.card import Card
from shoalcast.forecast.model import Model
from shoalcast.learners.memory.filter import Memory

JULY = 200
"""Days after the cut-off."""


class Saved(dict):
    put = dict.__setitem__


@pytest.fixture
def absorbed(monkeypatch):
    days, absorb = [], Memory.absorb
    monkeypatch.setattr(Memory, "absorb", lambda *args: days.extend(set(args[2].tolist())) or absorb(*args))
    return days


def corrected(records, chosen, on):
    fixed = replace(records[chosen], catch=records.catch[chosen] * 5 + 100, known_from=np.full(chosen.sum(), on))
    old = replace(records, known_until=np.where(chosen, on, records.known_until))
    return Records(*(np.append(getattr(old, each.name), getattr(fixed, each.name)) for each in fields(Records)))


def known_fields(ocean, issue):
    def cut(timeline):
        columns = ("ids", "day", "last_day", "known_on", "forecast")
        return replace(timeline, **{name: getattr(timeline, name)[timeline.known_on <= issue] for name in columns})

    return replace(ocean, timelines={name: cut(timeline) for name, timeline in ocean.timelines.items()})


@settings(max_examples=5)
@given(st.integers(0, 260), st.integers(0, 9))
def test_what_was_not_yet_known_changes_no_forecast(fishery, model, after, lead):
    issue, ocean = fishery.until + after, replace(fishery.ocean, stand_in=False)
    late = replace(fishery.records, known_from=fishery.records.known_from + np.arange(len(fishery.records)) % 5)
    records = corrected(late, (issue - 30 < late.day) & (late.known_from <= issue), issue + 1)
    whole = model.predict(ocean, records, fishery.map_on(issue, [lead]))
    then = model.predict(known_fields(ocean, issue), late.known_on(issue), fishery.map_on(issue, [lead]))
    for band in whole:
        np.testing.assert_array_equal(whole[band], then[band])


def test_yesterdays_catches_move_the_map_without_retraining(fishery, model):
    issue, records = fishery.until + JULY, fishery.records
    yesterday = records.day == issue - 1
    rows = fishery.map_on(issue)[model.grid.locate(records.lat[yesterday], records.lon[yesterday])]
    poor, rich = (
        model.predict(fishery.ocean, replace(records, catch=np.where(yesterday, kg, records.catch)), rows)[
            "probability"
        ]
        for kg in (0, 1e6)
    )
    assert (rich - poor).mean() > 0.2


def test_a_row_is_the_same_alone_and_in_a_batch(fishery, model):
    records = corrected(fishery.records, fishery.records.day == fishery.until + 160, fishery.until + 180)
    tested = records[(records.day > fishery.until) & (records.day < fishery.until + JULY)]
    rows = type(fishery.map_on(0))(model.grid.locate(tested.lat, tested.lon), tested.day, tested.day - 3)
    batch = model.predict(fishery.ocean, records, rows)["probability"]
    for row in (0, 300, len(rows) - 30):
        assert model.predict(fishery.ocean, records, rows[[row]])["probability"] == pytest.approx(batch[row], abs=1e-6)
    assert not len(model.predict(fishery.ocean, records, rows[:0])["probability"])


def test_checkpoints_save_work_and_change_nothing(fishery, model, absorbed):
    issue, saved = fishery.until + 240, Saved()
    model.predict(fishery.ocean, fishery.records, fishery.map_on(issue - 1), checkpoints=saved)
    assert min(absorbed) > fishery.until
    absorbed.clear()
    resumed = model.predict(fishery.ocean, fishery.records, fishery.map_on(issue), checkpoints=saved)
    assert 0 < len(absorbed) < 30
    afresh = replace(model, recipe=replace(model.recipe, carried={}))
    rebuilt = afresh.predict(fishery.ocean, fishery.records, fishery.map_on(issue))
    np.testing.assert_array_equal(resumed["probability"], rebuilt["probability"])


@pytest.mark.parametrize("days_back", [3, 40, 400])
def test_late_and_corrected_records_give_what_a_rebuild_gives(fishery, model, days_back):
    issue, saved, records = fishery.until + JULY, Saved(), fishery.records
    records = replace(records, known_from=np.where(records.day == issue - days_back - 1, issue, records.known_from))
    records = corrected(records, records.day == issue - days_back, issue)
    model.predict(fishery.ocean, records, fishery.map_on(issue - 1), checkpoints=saved)
    updated = model.predict(fishery.ocean, records, fishery.map_on(issue), checkpoints=saved)["probability"]
    afresh = replace(model, recipe=replace(model.recipe, carried={}))
    rebuilt = afresh.predict(fishery.ocean, records[::-1], fishery.map_on(issue))
    np.testing.assert_array_equal(updated, rebuilt["probability"])
    assert (updated != model.predict(fishery.ocean, fishery.records, fishery.map_on(issue))["probability"]).any()


def test_a_checkpoint_is_not_used_once_older_fields_are_added(fishery, model):
    issue, saved, sst = fishery.until + 240, Saved(), fishery.ocean.timelines["sst"]
    gap = (fishery.until + 100 < sst.day) & (sst.day < fishery.until + 170)

    def arrived(places):
        index = {name: getattr(sst, name)[places] for name in ("day", "last_day", "known_on", "forecast")}
        timeline = replace(sst, ids=np.arange(len(places)), load=lambda ids: sst.load(places[ids]), **index)
        return replace(fishery.ocean, timelines=fishery.ocean.timelines | {"sst": timeline})

    model.predict(arrived(np.flatnonzero(~gap)), fishery.records, fishery.map_on(issue), checkpoints=saved)
    asked = arrived(np.argsort(gap, kind="stable")), fishery.records, fishery.map_on(issue)
    np.testing.assert_array_equal(
        model.predict(*asked, checkpoints=saved)["probability"], model.predict(*asked)["probability"]
    )


def test_a_checkpoint_is_not_used_once_the_latency_is_raised_to_what_live_arrivals_had(fishery, model):
    issue, saved, sst = fishery.until + 240, Saved(), fishery.ocean.timelines["sst"]

    def asked(latency):
        known_on = sst.day + np.where(sst.day > issue - 90, 5, latency)
        timelines = fishery.ocean.timelines | {"sst": replace(sst, known_on=known_on, latency=latency)}
        return replace(fishery.ocean, timelines=timelines), fishery.records, fishery.map_on(issue)

    model.predict(*asked(1), checkpoints=saved)
    np.testing.assert_array_equal(
        model.predict(*asked(5), checkpoints=saved)["probability"], model.predict(*asked(5))["probability"]
    )


def test_a_stored_model_forecasts_the_same(fishery, model, tmp_path, absorbed):
    np.savez(tmp_path / "model.npz", allow_pickle=False, **model.to_arrays())
    stored = Model.from_arrays(
        Card(**json.loads(json.dumps(as_stored(model.card), allow_nan=False))), np.load(tmp_path / "model.npz")
    )
    asked = fishery.ocean, fishery.records, fishery.map_on(fishery.until + 160)
    np.testing.assert_array_equal(stored.predict(*asked)["probability"], model.predict(*asked)["probability"])
    assert min(absorbed) > fishery.until
    with pytest.raises(ShoalcastError, match="train again"):
        Model.from_arrays(model.card, {})


def test_reasons_name_the_variable_that_matters_and_put_recent_catches_down_to_them(fishery, model):
    issue, records = fishery.until + JULY, fishery.records
    yesterday = records.day == issue - 1
    fished = model.grid.locate(records.lat[yesterday], records.lon[yesterday])
    poor, rich = (
        fishery.explained(model, replace(records, catch=np.where(yesterday, kg, records.catch)), issue)[1]
        for kg in (0, 1e6)
    )
    assert rich.keys() == {"sst", "chl", "sla", "currents", "place", "season", "catches"}
    assert rich["sst"].std() > 3 * rich["currents"].std()
    moved = {name: (rich[name] - poor[name])[fished].mean() for name in rich}
    assert moved["catches"] > 0.7 * sum(moved.values()) > 0.7


def test_a_late_record_is_learned_without_going_back(fishery, model, absorbed):
    issue, saved, records = fishery.until + 240, Saved(), fishery.records
    records = replace(records, known_from=np.where(records.day == issue - 400, issue, records.known_from))
    before = model.predict(fishery.ocean, records, fishery.map_on(issue - 1), checkpoints=saved)
    absorbed.clear()
    after = model.predict(fishery.ocean, records, fishery.map_on(issue), checkpoints=saved)
    assert issue - 400 in absorbed and len(absorbed) < 30 and (before["probability"] != after["probability"]).any()


def test_unfamiliar_cells_keep_their_probability_and_carry_a_flag(fishery, model):
    records, ocean, issue = fishery.records, fishery.ocean, fishery.until + JULY
    lately = records[np.abs(records.day - issue + 2) <= 1]
    fished = model.grid.locate(lately.lat, lately.lon)
    usual = {name: maps[1].ravel() for name, maps in fishery.maps(model, issue).outlook.items()}
    assert not usual["unfamiliar"][fished].any()
    assert usual["uncertainty"][fished].mean() < 0.95 * usual["uncertainty"].mean()
    assert fishery.maps(model, fishery.until + 40).outlook["unfamiliar"].all()
    sst, silent = ocean.timelines["sst"], records[records.day <= fishery.until]
    assert not fishery.maps(model, issue, silent).outlook["unfamiliar"].all()
    hot, blind = {"sst": replace(sst, load=lambda ids: sst.load(ids) + 25)}, {"chl": ocean.timelines["chl"]}
    for timelines in (ocean.timelines | hot, blind):
        strange = fishery.maps(model, issue, silent, replace(ocean, timelines=timelines)).outlook
        assert strange["unfamiliar"].all()
        assert ((strange["probability"] > 0) & (strange["probability"] < 1)).all()


def test_no_forecast_is_issued_before_the_cut_off(fishery, model):
    with pytest.raises(ShoalcastError, match="2020-12-31"):
        model.predict(fishery.ocean, fishery.records, fishery.map_on(fishery.until - 1))


def test_forecasting_imports_no_heavy_library():
    code = "import sys, numba; had = {*sys.modules}; import shoalcast.forecast.model; print(*sys.modules.keys() - had)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {name.split(".")[0] for name in loaded} & {"sklearn", "pandas", "scipy", "lightgbm", "xgboost"}


def test_a_model_reads_its_features_by_name_and_misses_none_silently(fishery, model, monkeypatch):
    asked = fishery.ocean, fishery.records, fishery.map_on(fishery.until + JULY)
    before, usual = model.predict(*asked)["probability"], inputs.all_features
    monkeypatch.setattr(
        inputs, "all_features", lambda *args, flow: {"new:value": 0, **dict(reversed(usual(*args).items()))}
    )
    np.testing.assert_array_equal(model.predict(*asked)["probability"], before)
    monkeypatch.setattr(inputs, "all_features", lambda *args, flow: dict(list(usual(*args).items())[1:]))
    with pytest.raises(ShoalcastError, match="place:lat"):
        model.predict(*asked)
