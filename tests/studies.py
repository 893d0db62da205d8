"""Simulated fisheries for the study's tests, held in memory."""

from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np

from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.noise import Pattern
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.research.study.design import Plan

GRID = Grid.covering((147, 37, 157, 44), 0.5)
FIRST, LAST = date(2020, 1, 1), date(2022, 12, 31)
DAYS = np.arange(day_number(FIRST), day_number(LAST) + 1)
TINY = Plan(outer=2, inner=2, candidates=1, periods=2, forward=2, explained=30)


@cache
def field(name):
    """`useless` has no bearing on anything."""
    if name == "useless":
        return Pattern(name, degrees=1.0, days=5).at(0, GRID.lats, GRID.lons, DAYS)
    return SimulatedOcean().values(name, GRID.lats, GRID.lons, DAYS)


def ocean_of(*names):
    return Ocean(GRID, {name: Timeline.of_days(DAYS, field(name)) for name in names})


@cache
def fleet(records=4000):
    """Its catches follow the mean chlorophyll of 7 to 21 days earlier."""
    return Records.in_bulk(simulate_fleet(SimulatedOcean(), GRID, FIRST, LAST, records=records, effort=True).hauls)


def shuffled(records, seed=0):
    return replace(records, catch=np.random.default_rng(seed).permutation(records.catch))
