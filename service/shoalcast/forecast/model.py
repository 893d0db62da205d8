"""A trained model, and the one path by which it forecasts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Hauls, Records
from shoalcast.core.times import day_number, to_date
from shoalcast.forecast.baselines import Climatology
from shoalcast.forecast.basis import Basis, HaulIndex
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.card import Card
from shoalcast.forecast.expected import expected_catch
from shoalcast.forecast.familiarity import Familiarity
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.fingerprints import Prints
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.packing import Arrays, StoredNames
from shoalcast.forecast.presence import Fleet
from shoalcast.forecast.recipes import load_recipe, save_recipe
from shoalcast.forecast.recipes.protocol import Checkpoints, Forecaster, Question, StoredRecipe
from shoalcast.forecast.target import Target

_ROWS_AT_ONCE = 2**17


@dataclass(frozen=True)
class ForwardForecasts:
    """The training records in date order, so that a later version can be compared with this one."""

    prints: Prints
    """Of each record's day, position and catch."""
    amounts: Floats
    forecasts: Floats
    """From the forward fold that tested the record, or NaN."""


_NAMES = StoredNames(
    {
        Grid: "west south resolution rows columns",
        Basis: "sea target inputs normals",
        Target: "threshold per_effort usual_effort vessels power steps per",
        Inputs: "changing static feature_set features",
        Normals: "coefficients low middle high",
        Climatology: "base_rate keys records highs",
        Familiarity: "places days expected",
        ForwardForecasts: "prints amounts forecasts",
        Booster: "trees",
        Fleet: "habits weight",
    }
)


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    grid: Grid
    basis: Basis
    recipe: StoredRecipe
    climatology: Climatology
    familiarity: Familiarity
    forward: ForwardForecasts
    fleet: Fleet
    booster: Booster | None
    """A baseline, kept here so that the track record need not fit it. Models stored by 0.1.0 have none."""

    @classmethod
    def from_arrays(cls, card: Card, arrays: Mapping[str, np.ndarray]) -> Self:
        try:
            return cls(
                card,
                _NAMES.unpack(Grid, arrays, "grid"),
                _NAMES.unpack(Basis, arrays, "basis"),
                load_recipe(card.recipe, arrays),
                _NAMES.unpack(Climatology, arrays, "climatology"),
                _NAMES.unpack(Familiarity, arrays, "familiarity"),
                _NAMES.unpack(ForwardForecasts, arrays, "rehearsal"),
                _NAMES.unpack(Fleet | None, arrays, "fleet") or Fleet.ignored(),
                _NAMES.unpack(Booster | None, arrays, "booster"),
            )
        except KeyError as error:
            raise ShoalcastError(f"The stored model lacks its {error}. Restore a backup, or train again.") from None

    def to_arrays(self) -> Arrays:
        parts = {"grid": self.grid, "basis": self.basis, "climatology": self.climatology, "fleet": self.fleet}
        parts |= {"familiarity": self.familiarity, "rehearsal": self.forward, "booster": self.booster}
        packed = {key: array for name, part in parts.items() for key, array in _NAMES.pack(part, name).items()}
        return packed | save_recipe(self.recipe)

    @property
    def sea(self) -> Bools:
        return self.basis.sea

    @property
    def until(self) -> int:
        """The training cut-off's day number."""
        return day_number(self.card.until)

    @property
    def rows_at_once(self) -> int:
        """Every batch loads whole fields, so none is smaller than a map."""
        return max(_ROWS_AT_ONCE, self.grid.size)

    def is_high(self, records: Hauls) -> Bools:
        return self.basis.target.is_high(records)

    def index(self, records: Records) -> HaulIndex:
        return HaulIndex(self.grid, self.sea, self.basis.target, records)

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
        outlook: Outlook = {"probability": np.empty(len(rows))}
        if not len(rows):
            return outlook
        order = np.lexsort((rows.valid, rows.issue))
        with self.forecasting(ocean, self.index(records), rows.issue, checkpoints) as forecaster:
            for chosen in np.split(order, range(self.rows_at_once, len(rows), self.rows_at_once)):
                for name, values in self.outlook(ocean, forecaster, rows[chosen]).items():
                    outlook.setdefault(name, np.empty(len(rows)))[chosen] = values
        return outlook

    @contextmanager
    def forecasting(
        self, ocean: Ocean, hauls: HaulIndex, issues: Ints, checkpoints: Checkpoints | None
    ) -> Iterator[Forecaster]:
        if ocean.grid != self.grid:
            raise ShoalcastError("The region's grid has changed since the model was trained. Train again.")
        yield (forecaster := self.recipe.start(Question(self.basis, ocean, hauls, issues, checkpoints)))
        forecaster.finish()

    def outlook(self, ocean: Ocean, forecaster: Forecaster, rows: Rows) -> Outlook:
        """One batch of rows. Here `unfamiliar` speaks only of the conditions: maps add the place and the season."""
        raw = self.basis.inputs.read(ocean, rows)
        outlook = forecaster.predict(rows, self.basis.normals.fill(raw, self.grid, rows))
        if "uncertainty" not in outlook:
            outlook["uncertainty"] = self.climatology.uncertainty(self.grid, rows)
        if "expected" not in outlook:
            past = np.nan_to_num(self.forward.forecasts, nan=self.climatology.base_rate)
            outlook |= expected_catch(outlook["probability"], past, self.forward.amounts, self.basis.target)
        return outlook | {"unfamiliar": self.familiarity.strange_conditions(raw, self.basis.normals) * 1.0}

    def layers_of_first_release(self, ocean: Ocean, rows: Rows) -> Outlook:
        """What `usual` and `unfamiliar` were in runs that 0.1.0 stored: they followed the training records alone."""
        strange = self.familiarity.strange_conditions(self.basis.inputs.read(ocean, rows), self.basis.normals)
        unfamiliar = strange | ~self.familiarity.saw(rows)
        return {"usual": self.climatology.predict(self.grid, rows), "unfamiliar": unfamiliar * 1.0}
