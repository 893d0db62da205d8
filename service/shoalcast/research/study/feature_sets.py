"""The paper's features and sets, and the further ones that a design asks for."""

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.windows import MIN_COVERAGE
from shoalcast.forecast.features.currents import subjects_of
from shoalcast.forecast.features.paper import FEATURE_SETS, paper_features
from shoalcast.forecast.features.table import Table, measure, subject
from shoalcast.research.study.design import PAPER_SET, Design

SEASON = "season"


def split_by_depth(variables: tuple[str, ...], design: Design) -> tuple[list[str], list[str]]:
    """The paper's sets are of the surface, unless the region has nothing else."""
    surface = [name for name in variables if name not in design.deep_variables] or list(variables)
    deep = [name for name in variables if name not in surface]
    if design.subsurface and not deep:
        raise ShoalcastError(
            "--subsurface needs both a surface variable and one with `depths = [top, bottom]`. "
            "Add it to the region and ingest it."
        )
    return surface, deep if design.subsurface else []


def feature_table(ocean: Ocean, variables: list[str], rows: Rows, design: Design) -> Table:
    table = paper_features(ocean, variables, rows, PAPER_SET)
    for name in dict.fromkeys(subjects_of(variables).values()) if design.windows else ():
        past = earlier_values(ocean, name, rows, max(design.windows))[:, 1:]
        for days in design.windows:
            known = np.isfinite(past[:, :days]).sum(axis=1)
            enough = np.where(known >= MIN_COVERAGE * days, known, np.nan)
            table[f"{name}:mean_{days}d"] = np.nansum(past[:, :days], axis=1, dtype=np.float64) / enough
    return table


def earlier_values(ocean: Ocean, variable: str, rows: Rows, days: int) -> Floats:
    """The value on each row's day and on each of the calendar days before it. Equal questions are asked once."""
    issues, issue = np.unique(rows.issue, return_inverse=True)
    first, size = int(rows.valid.min()) - days, ocean.grid.size
    span = int(rows.valid.max()) - first + 1
    keys = (issue * size + rows.cell)[:, None] * span + rows.valid[:, None] - first - np.arange(days + 1)
    asked, where = np.unique(keys, return_inverse=True)
    answers = ocean.sample(variable, Rows(asked // span % size, asked % span + first, issues[asked // span // size]))
    return answers.value[where.reshape(keys.shape)]


def feature_sets(names: list[str], deep: set[str], design: Design) -> dict[str, list[str]]:
    def having(measures: tuple[str, ...], without: set[str]) -> list[str]:
        wanted = (name for name in names if measure(name) in measures or subject(name) == SEASON)
        return [name for name in wanted if subject(name) not in without]

    sets = {name: having(measures, deep) for name, measures in FEATURE_SETS.items()}
    sets |= {f"E1 + {days} days": having(("value", f"mean_{days}d"), deep) for days in design.windows}
    if design.subsurface:
        sets[f"{PAPER_SET} + subsurface"] = having(FEATURE_SETS[PAPER_SET], set())
    for lost in dict.fromkeys(map(subject, sets[PAPER_SET])) if design.leave_one_out else ():
        sets[f"{PAPER_SET} without {lost}"] = having(FEATURE_SETS[PAPER_SET], deep | {lost})
    return sets
