"""The questions that training puts to a model: one for each record to learn from, and others to fill in its card."""

from dataclasses import dataclass, replace

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS
from shoalcast.features.currents import subjects_of
from shoalcast.features.table import Table, subject
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.recall import Basis, CatchMemory, Checkpoint, Recall, catch_features

SILENT_DAYS = 30
"""For how long logbooks have stopped, in the trial of that."""
_MOST_PROBES = 3000

Key = tuple[str, int | str]
LEARNING: Key = ("learning", "")
SILENCE: Key = ("silence", SILENT_DAYS)


@dataclass(frozen=True)
class Trial:
    examples: Ints
    rows: Rows
    """Their issue dates are those on which the memory is asked."""
    table: Table
    leads: Ints
    memory: Floats | None = None
    """The memory's log-odds."""


def is_upper_bound(basis: Basis, ocean: Ocean) -> bool:
    timelines = (ocean.timelines.get(name) for name in basis.inputs.changing)
    return ocean.stand_in and any(timeline and timeline.has_forecast for timeline in timelines)


def card_trials(basis: Basis, ocean: Ocean, examples: Examples, tested: Ints, seed: int) -> dict[Key, Trial]:
    """Each lead, each lead under persistence, each variable missing, and silent logbooks, on a sample of whole days."""
    days = examples.records.day[tested]
    dates = np.random.default_rng(seed).permutation(np.unique(days))
    chosen = tested[np.isin(days, dates[: max(1, len(dates) * _MOST_PROBES // len(tested))])]
    sample = examples[chosen]

    def trial(lead: int, raw: Table) -> Trial:
        rows = sample.at_lead(lead)
        return Trial(chosen, rows, basis.normals.fill(raw, ocean.grid, rows), np.full(len(rows), lead))

    leads = _read_leads(basis, ocean, sample)
    trials: dict[Key, Trial] = {("lead", lead): trial(lead, raw) for lead, raw in enumerate(leads)}
    if is_upper_bound(basis, ocean):
        persisted = _read_leads(basis, replace(ocean, stand_in=False), sample)
        trials |= {("persistence", lead): trial(lead, raw) for lead, raw in enumerate(persisted)}
    for lost in dict.fromkeys(subjects_of(basis.inputs.changing).values()):
        gaps = {name: np.full(len(sample), np.nan) for name in leads[1] if subject(name) == lost}
        trials["without", lost] = trial(1, leads[1] | gaps)
    return trials | {SILENCE: replace(trials["lead", 1], rows=sample.at_lead(1 + SILENT_DAYS))}


def with_memory(
    trials: dict[Key, Trial], basis: Basis, catches: CatchMemory, ocean: Ocean, records: Records, until: int
) -> tuple[dict[Key, Trial], Checkpoint | None]:
    """Ask the memory about every trial in one walk through the logbook, which ends in the state at the cut-off."""
    parts = list(trials.values())
    rows = _joined([trial.rows for trial in parts])
    table = {name: np.concatenate([trial.table[name] for trial in parts]) for name in parts[0].table}
    recall = Recall(basis, catches, ocean, records, np.append(rows.issue, until))
    belief = recall.believe(catches.space.areas(ocean, table, rows), rows)
    features, first, answered = catch_features(belief), 0, {}
    for key, trial in trials.items():
        part = slice(first, first := first + len(trial.rows))
        told = {name: values[part] for name, values in features.items()}
        answered[key] = replace(trial, table=trial.table | told, memory=belief.log_odds[part])
    return answered, recall.newest_checkpoint()


def _read_leads(basis: Basis, ocean: Ocean, sample: Examples) -> list[Table]:
    """In one pass over the fields."""
    table = basis.inputs.read(ocean, _joined([sample.at_lead(lead) for lead in LEADS]))
    return [{name: values.reshape(len(LEADS), -1)[lead] for name, values in table.items()} for lead in LEADS]


def _joined(parts: list[Rows]) -> Rows:
    return Rows(*(np.concatenate([getattr(rows, name) for rows in parts]) for name in ("cell", "valid", "issue")))
