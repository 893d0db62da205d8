"""What release 0.1.0 stored, where today's format differs from it."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from advised import SIGNED, add_area
from cases import after
from formats.stored import NOW, restored
from served import FISH, client
from shoalcast.advice.answers import Asked, export, grounds
from shoalcast.advice.formats import FORMATS
from shoalcast.advice.replay import replay_run
from shoalcast.core.results import plain
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model
from shoalcast.logbooks.store import effort_is_timed
from shoalcast.operations.training import train_version

EFFORT = 4.0
"""A power of two, so that rates rank exactly as the catches did."""
on_both = pytest.mark.parametrize("kind", ["sqlite", "postgis"])


@on_both
def test_a_run_without_the_later_layers_is_served_exported_and_republished(kind, tmp_path):
    with restored("0001", kind, tmp_path) as project:
        before = plain(grounds(project, "fish", NOW, Asked()))
        add_area(project, shapely.geometry.shape(before["grounds"][0]["outline"]), replace(SIGNED, now=NOW))
        api = client(project, clock=lambda: NOW)
        found = api.get(f"{FISH}/grounds").json()
        assert found["revision"] == before["revision"] + 1 and found["grounds"]
        blank = ("kind", "expected", "expected_low", "expected_high", "expected_per")
        assert {ground[key] for ground in found["grounds"] for key in blank} == {None}
        layers = api.get(f"{FISH}/layers").json()
        assert layers["layers"]["expected"] is None
        assert [one["name"] for one in layers["legends"]] == ["probability", "usual", "uncertainty", "unfamiliar"]
        best = {key: found["grounds"][0][key] for key in ("lat", "lon")}
        day = api.get(f"{FISH}/point", params=best).json()["days"][1]
        assert (day["usual"], day["expected"]) == (found["grounds"][0]["usual"], None)
        assert all(api.get(f"{FISH}/files/{form}").status_code == 200 for form in FORMATS)
        assert replay_run(project, "fish", None, None, NOW).matches


def with_effort(cursor, mark):
    """The rows as 0.1.0 would have stored model 1, had every haul given the same effort."""
    cursor.execute(f"UPDATE catches SET effort = {EFFORT}")
    cursor.execute("SELECT CAST(card AS text), arrays FROM models WHERE id = 1")
    card, packed = cursor.fetchone()
    card, arrays = json.loads(card), registry.unpack(bytes(packed))
    rate = {"threshold": card["threshold"] / EFFORT, "threshold_unit": "kg per unit of effort"}
    card |= rate | {"per_effort": True, "threshold_basis": "per unit of effort, for a vessel of average power"}
    arrays |= {f"basis.target.{key}": arrays[f"basis.target.{key}"] / EFFORT for key in ("threshold", "steps")}
    arrays |= {"basis.target.per_effort": np.array(True), "basis.target.usual_effort": np.array(EFFORT)}
    cursor.execute(
        f"UPDATE models SET card = {mark}, arrays = {mark} WHERE id = 1", (json.dumps(card), registry.pack(arrays))
    )
    cursor.execute("SELECT id, CAST(about AS text) FROM forecasts WHERE model_id = 1")
    for number, about in cursor.fetchall():
        cursor.execute(
            f"UPDATE forecasts SET about = {mark} WHERE id = {number}", (json.dumps(json.loads(about) | rate),)
        )


@on_both
def test_a_threshold_per_effort_is_restated_per_haul_and_still_means_the_same(kind, tmp_path):
    with restored("0001", kind, tmp_path, with_effort) as project:
        with project.db.read() as connection:
            card, paper = (version.card for version in registry.versions(connection, "fish"))
            assert not effort_is_timed(connection, "fish")
        per_haul = (pytest.approx(13454.6822), "kg per haul")
        assert (card.threshold, card.threshold_unit) == per_haul and card.per_effort
        assert card.threshold_basis == "per haul of usual effort, for a vessel of average power"
        found = plain(grounds(project, "fish", NOW, Asked()))
        assert (found["threshold"], found["threshold_unit"]) == per_haul
        assert b"at least 13,455 kg per haul" in export(project, "fish", "text", NOW, Asked()).content
        of_paper = plain(grounds(project, "fish", NOW, Asked(after(-6))))
        assert (of_paper["threshold"], of_paper["threshold_unit"]) == (paper.threshold, "kg")
        assert replay_run(project, "fish", None, None, NOW).matches

        train_version(project, "fish", NOW, "ana", until=after(-12), learner="lightgbm")
        with project.db.read() as connection:
            old, _, new = (load_model(connection, version) for version in registry.versions(connection, "fish"))
        assert new.basis.target.per_effort and new.basis.target.threshold == old.basis.target.threshold
