"""The questions that training puts to a model: one for each record to learn from, and others to fill in its card."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from shoalcast.core.arrays import Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import LEADS
from shoalcast.forecast.basis import Basis
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.features.currents import subjects_of
from shoalcast.forecast.features.table import Table, subject

SILENT_DAYS = 30
"""For how long logbooks have stopped, in the trial of that."""
_MOST_PROBES = 3000

Key = tuple[str, int | str]
LEARNING: Key = ("learning", "")
NO_OCEAN: Key = ("no ocean", "")
SILENCE: Key = ("silence", SILENT_DAYS)


@dataclass(frozen=True)
class Trial:
    examples: Ints
    rows: Rows
    """Their issue dates are those on which the logbook is read."""
    table: Table


def is_upper_bound(basis: Basis, ocean: Ocean) -> bool:
    timelines = (ocean.timelines.get(name) for name in basis.inputs.changing)
    return ocean.stand_in and any(timeline and timeline.has_forecast for timeline in timelines)


def card_trials(basis: Basis, ocean: Ocean, examples: Examples, tested: Ints, seed: int) -> dict[Key, Trial]:
    """Each lead, each lead under persistence, variables missing, and silent logbooks, on a sample of whole days."""
    days = examples.records.day[tested]
    dates = np.random.default_rng(seed).permutation(np.unique(days))
    chosen = tested[np.isin(days, dates[: max(1, len(dates) * _MOST_PROBES // max(1, len(tested)))])]
    sample = examples[chosen]

    def trial(lead: int, raw: Table) -> Trial:
        rows = sample.at_lead(lead)
        return Trial(chosen, rows, basis.normals.fill(raw, ocean.grid, rows))

    leads = _read_leads(basis, ocean, sample)
    trials: dict[Key, Trial] = {("lead", lead): trial(lead, raw) for lead, raw in enumerate(leads)}
    if is_upper_bound(basis, ocean):
        persisted = _read_leads(basis, ocean.as_known(), sample)
        trials |= {("persistence", lead): trial(lead, raw) for lead, raw in enumerate(persisted)}
    changing = list(dict.fromkeys(subjects_of(basis.inputs.changing).values()))
    losses: dict[Key, list[str]] = {("without", name): [name] for name in changing}
    for key, lost in (losses | {NO_OCEAN: changing}).items():
        trials[key] = trial(
            1, leads[1] | {name: np.full(len(sample), np.nan) for name in leads[1] if subject(name) in lost}
        )
    return trials | {SILENCE: replace(trials["lead", 1], rows=sample.at_lead(1 + SILENT_DAYS))}


def joined(trials: Mapping[Key, Trial]) -> tuple[Rows, Table, dict[Key, slice]]:
    """All their rows and features, and each trial's part of those."""
    parts = list(trials.values())
    table = {name: np.concatenate([trial.table[name] for trial in parts]) for name in parts[0].table}
    ends = pairwise(np.cumsum([0, *(len(trial.rows) for trial in parts)]).tolist())
    return _all_rows([trial.rows for trial in parts]), table, {key: slice(*next(ends)) for key in trials}


def _read_leads(basis: Basis, ocean: Ocean, sample: Examples) -> list[Table]:
    """In one pass over the fields."""
    table = basis.inputs.read(ocean, _all_rows([sample.at_lead(lead) for lead in LEADS]))
    return [{name: values.reshape(len(LEADS), len(sample))[lead] for name, values in table.items()} for lead in LEADS]


def _all_rows(parts: list[Rows]) -> Rows:
    return Rows(*(np.concatenate([getattr(rows, name) for rows in parts]) for name in ("cell", "valid", "issue")))
