"""A trained model, and the one path by which it forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Self, get_type_hints

import numpy as np

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.outlook import Outlook
from shoalcast.core.records import Hauls, Records
from shoalcast.core.times import day_number, to_date
from shoalcast.features.table import Table, matrix
from shoalcast.forecast.baselines import Climatology
from shoalcast.forecast.blend import Blend, log_odds
from shoalcast.forecast.familiarity import Familiarity
from shoalcast.forecast.fingerprints import Prints
from shoalcast.forecast.packing import pack, unpack
from shoalcast.forecast.reasons import memory_reasons, tree_reasons
from shoalcast.forecast.recall import Basis, CatchMemory, Checkpoints, Recall, catch_features
from shoalcast.models.learners import Predictor

_ROWS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Rehearsal:
    """The training records in date order, so that a later version can be compared with this one."""

    prints: Prints
    """Of each record's day, position and catch."""
    amounts: Floats
    forecasts: Floats
    """From the forward fold that tested the record, or NaN."""


@dataclass(frozen=True, eq=False)
class Model:
    card: dict[str, Any]
    grid: Grid
    basis: Basis
    trees: Predictor
    catches: CatchMemory | None
    blend: Blend | None
    """The paper's recipe has no memory and no blend."""
    climatology: Climatology
    familiarity: Familiarity
    rehearsal: Rehearsal

    @classmethod
    def from_arrays(cls, card: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        parts = {name: kind for name, kind in get_type_hints(cls).items() if name != "card"}
        try:
            return cls(card, **{name: unpack(kind, arrays, name) for name, kind in parts.items()})
        except KeyError as error:
            raise ShoalcastError(f"The stored model lacks its {error}. Restore a backup, or train again.") from None

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = (pack(value, name) for name, value in vars(self).items() if name != "card")
        return {key: array for part in parts for key, array in part.items()}

    @property
    def sea(self) -> Bools:
        return self.basis.sea

    @property
    def until(self) -> int:
        """The training cut-off's day number."""
        return day_number(date.fromisoformat(self.card["until"]))

    def is_high(self, records: Hauls) -> Bools:
        return self.basis.target.is_high(records)

    def predict(
        self,
        ocean: Ocean,
        records: Records,
        rows: Rows,
        *,
        explain: bool = False,
        checkpoints: Checkpoints | None = None,
    ) -> Outlook:
        """`records` is the whole logbook and `ocean` the whole archive. A row reads what its issue date knew."""
        if len(rows) and rows.issue.min() < self.until:
            raise ShoalcastError(
                f"The model was trained on records up to {to_date(self.until)}, so it cannot issue a forecast on "
                f"{to_date(rows.issue.min())}. Train one with an earlier --until."
            )
        return self.reconstruct(ocean, records, rows, explain=explain, checkpoints=checkpoints)

    def reconstruct(
        self,
        ocean: Ocean,
        records: Records,
        rows: Rows,
        *,
        explain: bool = False,
        checkpoints: Checkpoints | None = None,
    ) -> Outlook:
        """Like `predict` for any issue date. Before the cut-off, the result is no forecast: it has seen later days."""
        if ocean.grid != self.grid:
            raise ShoalcastError("The region's grid has changed since the model was trained. Train again.")
        count, recall = len(rows), None
        reasons: Table = {}
        outlook = Outlook(np.empty(count), np.empty(count), np.empty(count), np.empty(count, bool), reasons)
        if self.catches and count:
            recall = Recall(self.basis, self.catches, ocean, records, rows.issue, checkpoints)
        # Every batch loads whole fields, so none is smaller than a map.
        order, size = np.lexsort((rows.valid, rows.issue)), max(_ROWS_AT_ONCE, self.grid.size)
        for first in range(0, count, size):
            chosen = order[first : first + size]
            part = self._outlook(ocean, recall, rows[chosen], explain)
            for band in ("probability", "usual", "uncertainty", "unfamiliar"):
                getattr(outlook, band)[chosen] = getattr(part, band)
            for name, push in part.reasons.items():
                reasons.setdefault(name, np.empty(count, np.float32))[chosen] = push
        if recall and checkpoints is not None:
            recall.save(checkpoints)
        return outlook

    def _outlook(self, ocean: Ocean, recall: Recall | None, rows: Rows, explain: bool) -> Outlook:
        raw = self.basis.inputs.read(ocean, rows)
        table = self.basis.normals.fill(raw, self.grid, rows)
        if recall:
            probability, uncertainty, reasons = self._blended(ocean, recall, table, rows, explain)
        else:
            probability, uncertainty = self.trees.predict(matrix(table)), self.climatology.uncertainty(self.grid, rows)
            reasons = tree_reasons(self.trees, table, self.basis.normals) if explain else {}
        unfamiliar = self.familiarity.unfamiliar(rows, raw, self.basis.normals)
        return Outlook(probability, self.climatology.predict(self.grid, rows), uncertainty, unfamiliar, reasons)

    def _blended(
        self, ocean: Ocean, recall: Recall, table: Table, rows: Rows, explain: bool
    ) -> tuple[Floats, Floats, Table]:
        assert self.catches and self.blend
        areas, leads = self.catches.space.areas(ocean, table, rows), rows.valid - rows.issue
        belief, effects = recall.believe(areas, rows, explain=explain)
        table = table | catch_features(belief)
        probability = self.blend.predict(log_odds(self.trees.predict(matrix(table))), belief.log_odds, leads)
        uncertainty = np.sqrt(belief.variance / self.catches.memory.scales.variance.sum()).clip(max=1)
        if not explain:
            return probability, uncertainty, {}
        of_trees, of_memory = self.blend.shares(leads)
        pushes = tree_reasons(self.trees, table, self.basis.normals)
        reasons: Table = {name: of_trees * push for name, push in pushes.items()}
        for name, push in memory_reasons(self.catches.memory, belief, effects, self.blend.centre).items():
            reasons[name] = reasons.get(name, 0) + of_memory * push
        return probability, uncertainty, reasons
