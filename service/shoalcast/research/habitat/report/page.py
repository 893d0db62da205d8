"""A habitat's report, and the one that compares several."""

from collections.abc import Sequence

from shoalcast.research.habitat.analysis import MappedHabitat
from shoalcast.research.habitat.card import Friedman
from shoalcast.research.habitat.downscaling import HIGH
from shoalcast.research.habitat.report import figures as habitat_figures
from shoalcast.research.habitat.report import rows as habitat_tables
from shoalcast.research.reports.page import Report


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
