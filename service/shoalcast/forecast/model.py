"""A trained model, and the one path by which it forecasts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, Self, get_type_hints

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.outlook import Outlook
from shoalcast.core.records import Hauls, Records
from shoalcast.core.times import day_number, to_date
from shoalcast.features.table import matrix
from shoalcast.forecast.baselines import Climatology
from shoalcast.forecast.blend import Blend, log_odds
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.familiarity import Familiarity
from shoalcast.forecast.fingerprints import Prints
from shoalcast.forecast.packing import pack, unpack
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
    booster: Booster | None
    """A baseline, kept here so that the track record need not fit it. Models stored by 0.1.0 have none."""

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

    def predict(self, ocean: Ocean, records: Records, rows: Rows, *, checkpoints: Checkpoints | None = None) -> Outlook:
        """`records` is the whole logbook and `ocean` the whole archive. A row reads what its issue date knew."""
        self.refuse_seen(rows.issue)
        return self.reconstruct(ocean, records, rows, checkpoints=checkpoints)

    def refuse_seen(self, issues: Ints) -> None:
        if len(issues) and issues.min() < self.until:
            raise ShoalcastError(
                f"The model was trained on records up to {to_date(self.until)}, so it cannot issue a forecast on "
                f"{to_date(issues.min())}. Train one with an earlier --until."
            )

    def reconstruct(
        self, ocean: Ocean, records: Records, rows: Rows, *, checkpoints: Checkpoints | None = None
    ) -> Outlook:
        """Like `predict` for any issue date. Before the cut-off, the result is no forecast: it has seen later days."""
        count, order = len(rows), np.lexsort((rows.valid, rows.issue))
        outlook: Outlook = {name: np.empty(count) for name in ("probability", "usual", "uncertainty", "unfamiliar")}
        with self.recalling(ocean, records, rows.issue, checkpoints) as recall:
            for first in range(0, count, self.rows_at_once):
                chosen = order[first : first + self.rows_at_once]
                for band, values in self.outlook(ocean, recall, rows[chosen]).items():
                    outlook[band][chosen] = values
        return outlook

    @property
    def rows_at_once(self) -> int:
        """Every batch loads whole fields, so none is smaller than a map."""
        return max(_ROWS_AT_ONCE, self.grid.size)

    @contextmanager
    def recalling(
        self, ocean: Ocean, records: Records, issues: Ints, checkpoints: Checkpoints | None
    ) -> Iterator[Recall | None]:
        """The memory's walk through these issue dates, if there is a memory. It ends by saving checkpoints."""
        if ocean.grid != self.grid:
            raise ShoalcastError("The region's grid has changed since the model was trained. Train again.")
        recall = None
        if self.catches and len(issues):
            recall = Recall(self.basis, self.catches, ocean, records, issues, checkpoints)
        yield recall
        if recall and checkpoints is not None:
            recall.save(checkpoints)

    def outlook(self, ocean: Ocean, recall: Recall | None, rows: Rows) -> Outlook:
        """One batch of rows."""
        raw = self.basis.inputs.read(ocean, rows)
        table = self.basis.normals.fill(raw, self.grid, rows)
        if recall:
            assert self.catches and self.blend
            belief = recall.believe(self.catches.space.areas(ocean, table, rows), rows)
            of_trees = log_odds(self.trees.predict(matrix(table | catch_features(belief))))
            probability = self.blend.predict(of_trees, belief.log_odds, rows.valid - rows.issue)
            uncertainty = np.sqrt(belief.variance / self.catches.memory.scales.variance.sum()).clip(max=1)
        else:
            probability, uncertainty = self.trees.predict(matrix(table)), self.climatology.uncertainty(self.grid, rows)
        unfamiliar = self.familiarity.unfamiliar(rows, raw, self.basis.normals)
        usual = self.climatology.predict(self.grid, rows)
        return {"probability": probability, "usual": usual, "uncertainty": uncertainty, "unfamiliar": unfamiliar * 1.0}
