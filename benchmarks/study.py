"""The study's two speed cases beside scikit-learn. run.py runs them on SIMULATED data.

`python benchmarks/study.py` runs them on real tows. SHOALCAST_TEST_DATA names the folder that holds `shelf/`.
"""

import json
from datetime import date
from typing import Any

import numpy as np

from ours.learning import Case
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.forecast.recipes.paper import paper_params
from shoalcast.learners.cascade import FOLDS, LEAST_GAIN
from shoalcast.learners.folds import grouped_folds, spatial_groups
from shoalcast.learners.training_set import distinct_rows
from shoalcast.logbooks.importing import import_logbook
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.store import read_records
from shoalcast.ocean.opening import open_ocean
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import GRIDS, Design
from shoalcast.research.study.fits import candidates_of
from shoalcast.research.study.splits import GROUPS
from sides import Side, compare
from skill import NOW, real_project

RECORDS_A_YEAR = 70_147 // 9
NOISE = 0.015


def fishery(years: int) -> Case:
    """The paper's box, variables and records a year: the 23 features of E2, labels and spatial groups."""
    grid, simulated = Grid.covering((145, 35, 163, 45), 0.5), SimulatedOcean()
    first, last = date(2023 - years, 1, 1), date(2022, 12, 31)
    days = np.arange(day_number(first), day_number(last) + 1)
    names = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld")
    fields = {name: Timeline.of_days(days, simulated.values(name, grid.lats, grid.lons, days)) for name in names}
    hauls = simulate_fleet(simulated, grid, first, last, records=years * RECORDS_A_YEAR).hauls
    return _case(Ocean(grid, fields), Records.in_bulk(hauls))


def _case(ocean: Ocean, records: Records) -> Case:
    data = Dataset.of(ocean, records, Design())
    return data.same_day, data.high, spatial_groups(*ocean.grid.centres(data.examples.cells), GROUPS)


def nested_cv(
    case: Case | None = None, outer: int = 2, inner: int = 2, candidates: int = 10, repeats: int = 3
) -> dict[str, Any]:
    """All five of the study's learners with its own candidates, but fewer folds than its 6 by 5, to spare the peer."""
    case, learners = case or fishery(1), {}
    searches = [
        (
            name,
            [paper_params(name, case[0].shape[1]) | dict(each) for each in candidates_of(name, Design())[:candidates]],
        )
        for name in GRIDS
    ]
    plan = (case, searches, grouped_folds(case[2], outer), inner)
    with (
        Side("ours.learning:nested_cv", *plan) as ours,
        Side("peers.learning:nested_cv", *plan, (FOLDS, LEAST_GAIN)) as peer,
    ):
        for number, name in enumerate(GRIDS):
            rounds = [(*ours.run(number), *peer.run(number)) for _ in range(repeats)]
            ours_s, ours_auc, peer_s, peer_auc = np.median(rounds, axis=0).tolist()
            _same_score(ours_auc, peer_auc)
            learners[name] = {"ours_s": ours_s, "peer_s": peer_s, "ours_auc": ours_auc, "peer_auc": peer_auc}
    totals = {key: sum(part[key] for part in learners.values()) for key in ("ours_s", "peer_s")}
    memory = {"ours_peak_mb": ours.peak_mb, "peer_peak_mb": peer.peak_mb}
    about = _about(case, f"5 learners, {candidates} candidates each, {outer} outer and {inner} inner folds")
    return {**totals, **memory, "repeats": repeats, **about, "learners": learners}


def cascade(case: Case | None = None, repeats: int = 3) -> dict[str, Any]:
    case = case or fishery(2)
    fold = grouped_folds(case[2], 3)[0]
    with (
        Side("ours.learning:cascade", case, fold) as ours,
        Side("peers.learning:cascade", case, fold, (FOLDS, LEAST_GAIN)) as peer,
    ):
        found = compare(ours, peer, _same_score, repeats)
    return found | _about(case, "fitted on two thirds of the spatial groups, scored on the rest")


def _same_score(ours: float, theirs: float) -> None:
    if not abs(ours - theirs) <= NOISE:
        raise AssertionError(f"The AUCs differ: {ours:.3f} and {theirs:.3f}.")


def _about(case: Case, method: str) -> dict[str, Any]:
    records, features = case[0].shape
    collapsed = 1 - len(distinct_rows(case[0])[0]) / records
    return {"sizes": f"{records:,} records, {features} features; {method}", "collapsed_share": collapsed}


if __name__ == "__main__":
    with real_project("shelf") as project:
        tows, options = (project.folder / "tows.csv").read_bytes(), ImportOptions(catch_column="longfin_squid_kg")
        import_logbook(project, "squid", "tows.csv", tows, options, NOW)
        with project.db.read() as connection:
            squid = _case(open_ocean(connection, project, "shelf").ocean, read_records(connection, "squid"))
    for benchmark in (cascade, nested_cv):
        print(json.dumps({"name": benchmark.__name__, "data": "real", **benchmark(squid)}, indent=2), flush=True)
