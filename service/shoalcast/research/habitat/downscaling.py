"""From the model to the fine map: keeping it true to the coarse cells, and marking unfamiliar waters."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.research.habitat.labels import Labels
from shoalcast.research.habitat.validation import rmse

HIGH = 0.8
_MOST_NUDGES = 30
_PAIRS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Nesting:
    """How the basin's fine cells lie in the labels' cells."""

    grid: Grid
    cells: Ints
    labels: Labels
    holder: Ints

    @property
    def area(self) -> Floats:
        return np.cos(np.radians(self.grid.centres(self.cells)[0]))

    def averaged_back(self, values: Floats) -> Floats:
        count = len(self.labels.cells) + 1
        return (
            np.bincount(self.holder + 1, values * self.area, count)[1:]
            / np.bincount(self.holder + 1, self.area, count)[1:]
        )

    def errors(self, values: Floats, coarse: Floats) -> tuple[float, float]:
        """Of the averages, over the listed cells and over all."""
        averages, listed = self.averaged_back(values), self.labels.listed
        return rmse(averages[listed], coarse[listed]), rmse(averages, coarse)

    def on_grid(self, values: Floats | Bools, *, elsewhere: float = np.nan) -> Floats:
        spread = np.full(self.grid.size, elsewhere, np.float32)
        spread[self.cells] = values
        return spread.reshape(self.grid.shape)

    def smoothed(self, coarse: Floats) -> Floats:
        """The labels' values on the fine cells, without their edges. Any wider, a nudge would miss its own cell."""
        width = 2 * int(self.labels.grid.resolution / self.grid.resolution / 1.99) + 1
        total, weight = (
            ndimage.uniform_filter(self.on_grid(values, elsewhere=0), width, mode="constant").ravel()[self.cells]
            for values in (np.append(coarse, 0)[self.holder], self.holder >= 0)
        )
        return total / weight.clip(min=0.5 / width**2)


def nudged(values: Floats, coarse: Floats, nesting: Nesting, tolerance: tuple[float, float]) -> Floats:
    """Nudges the map, no more than it must, until it averages back to the model's values for the labels' cells.

    A sliding window blurs a sharp edge. The nudges are smooth and in log-odds, so they keep the pattern inside a cell
    and leave empty water empty.
    """
    for _ in range(_MOST_NUDGES):
        if np.less_equal(nesting.errors(values, coarse), tolerance).all():
            break
        inner = values.clip(0.005, 0.995)
        step = (coarse - nesting.averaged_back(values)) / nesting.averaged_back(inner * (1 - inner)).clip(min=0.1)
        values = (values + special.expit(special.logit(inner) + nesting.smoothed(step.clip(-1, 1))) - inner).clip(0, 1)
    return values


def unfamiliar(X: Floats, trained: Floats, importance: Floats, fold_of: Ints) -> Bools:
    """Rows further from every training row than nearly all held-out rows were, or that lack what training had.

    Distance is over standardised features, weighted by importance: the area of applicability of Meyer and Pebesma.
    """
    masked = np.ma.masked_invalid(trained.astype(np.float64))
    centre, scale = masked.mean(axis=0).filled(0), (np.sqrt(importance) / masked.std(axis=0)).filled(0)
    known, asked = (np.nan_to_num((rows - centre) * scale).astype(np.float32) for rows in (trained, X))
    tested = [_nearest(known[fold_of == fold], known[fold_of != fold]) for fold in np.unique(fold_of)]
    expected = np.isfinite(trained).all(axis=0) & (importance > 0)
    return (_nearest(asked, known) > np.quantile(np.concatenate(tested), 0.99)) | np.isnan(X[:, expected]).any(axis=1)


def _nearest(asked: Floats, known: Floats) -> Floats:
    """Squared distances."""
    parts, sizes = np.array_split(asked, len(asked) * len(known) // _PAIRS_AT_ONCE + 1), (known * known).sum(axis=1)
    return np.concatenate([(sizes - 2 * part @ known.T).min(axis=1) + (part * part).sum(axis=1) for part in parts])
