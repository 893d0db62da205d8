"""A habitat's report, and the one that compares several."""

from collections.abc import Sequence

from shoalcast.habitat.analysis import MappedHabitat
from shoalcast.habitat.card import Friedman
from shoalcast.habitat.downscaling import HIGH
from shoalcast.reports import habitat_figures, habitat_tables
from shoalcast.reports.page import Report


def habitat_report(habitats: Sequence[MappedHabitat], friedman: Friedman | None = None) -> Report:
    """Of one species or, with their Friedman test, of several."""
    return Report(
        "habitats.html" if friedman else "habitat.html",
        simulated=any(habitat.card.simulated for habitat in habitats),
        habitats=habitats,
        cards=[habitat.card for habitat in habitats],
        friedman=friedman,
        draw=habitat_figures,
        rows=habitat_tables,
        HIGH=HIGH,
    )
