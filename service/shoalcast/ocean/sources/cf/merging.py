"""One day's field from all the steps that files have for it: repeats, tiles and times of day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.ocean.sources.base import join_notes
from shoalcast.ocean.sources.cf.inventory import InventoryEntry, Step
from shoalcast.ocean.sources.cf.reader import RegriddedStep

RegriddedSteps = Mapping[Step, RegriddedStep]


@dataclass(frozen=True)
class Merged:
    values: Floats
    note: str
    origin: str
    reach: float
    """The share of the region that the files' extents take in."""
    disputed: bool = False
    """Whether files give different values for one place and time."""


def merge(entry: InventoryEntry, maps: RegriddedSteps) -> Merged | None:
    """None if none of its steps could be read."""
    readable = ([step for step in steps if step in maps] for steps in entry.times_of_day())
    moments = [_merge_simultaneous(steps, maps) for steps in readable if steps]
    if len(moments) < 2:
        return moments[0] if moments else None
    return Merged(
        _mean([moment.values for moment in moments], [1] * len(moments)),
        join_notes(moments[0].note, f"mean of {len(moments)} times of day"),
        moments[-1].origin,
        max(moment.reach for moment in moments),
        any(moment.disputed for moment in moments),
    )


def _merge_simultaneous(steps: Sequence[Step], maps: RegriddedSteps) -> Merged:
    """Each place comes from the newest file that extends over it. So an old file never fills a newer one's clouds."""
    if len(steps) == 1:
        found = maps[steps[0]]
        return Merged(found.values, found.note, steps[0].file.origin, found.regrid.reach)
    # An empty download does not displace a good one.
    steps = sorted(steps, key=lambda step: bool(np.isnan(maps[step].values).all()))
    tiles, disputed = _tiles([maps[step] for step in steps])
    if len(tiles) == 1:
        return Merged(tiles[0].values, tiles[0].note, steps[0].file.origin, tiles[0].regrid.reach, disputed)
    _refuse_mixed_signs(tiles, steps)
    covered, shares = np.zeros_like(tiles[0].values), []
    for tile in tiles:
        shares.append(np.minimum(tile.regrid.cover, 1 - covered))
        covered += shares[-1]
    values, note = _mean([tile.values for tile in tiles], shares), join_notes(tiles[0].note, f"from {len(tiles)} tiles")
    return Merged(values, note, steps[0].file.origin, float((covered > 0).mean()), disputed)


def _tiles(maps: Sequence[RegriddedStep]) -> tuple[list[RegriddedStep], bool]:
    """Those that reach where no earlier one does, and whether any differs from an earlier one where both reach."""
    tiles, disputed = [maps[0]], False
    settled, covered = maps[0].values, maps[0].regrid.cover
    whole = covered == 1
    for found in maps[1:]:
        cover = found.regrid.cover
        both = whole & (cover == 1)
        disputed |= not np.allclose(found.values[both], settled[both], rtol=1e-5, atol=0, equal_nan=True)
        is_repeat = any(np.array_equal(cover, tile.regrid.cover) for tile in tiles)
        if not is_repeat and (cover[covered < 1] > 0).any():
            tiles.append(found)
            settled, covered, whole = np.where(whole, settled, found.values), covered + cover, whole | (cover == 1)
    return tiles, disputed


def _refuse_mixed_signs(tiles: Sequence[RegriddedStep], steps: Sequence[Step]) -> None:
    if len({tile.sign.is_up for tile in tiles if tile.sign and tile.sign.is_guess}) > 1:
        raise ShoalcastError(
            f"{steps[0].file.origin} and the tiles beside it do not say whether they hold depth or elevation, and "
            "some look like each. Give the field the attribute `positive`, as 'up' or 'down'."
        )


def _mean(grids: Sequence[Floats], weights: Sequence[Floats | int]) -> Floats:
    """Over those that have a value."""
    total, count = np.zeros((2, *grids[0].shape))
    for values, weight in zip(grids, weights, strict=True):
        known = np.isfinite(values)
        total += np.where(known, values, 0) * weight
        count += known * weight
    return np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0).astype(np.float32)
