"""Reading days from one dataset, keeping only those that can be trusted."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import SourceError
from shoalcast.core.times import LEADS, to_date
from shoalcast.core.units import convert
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.copernicus.catalogue import describe
from shoalcast.ocean.sources.copernicus.client import CHILD, UnlistedError, UpdatingError, credentials
from shoalcast.ocean.sources.copernicus.datasets import MEAN_SEA_LEVEL, SEA_LEVEL, SEABED, STATIC_OF_PRODUCT
from shoalcast.ocean.sources.copernicus.holes import StaticField, has_holes, open_water
from shoalcast.ocean.sources.copernicus.listing import ChunkLayout, Listing
from shoalcast.ocean.sources.copernicus.window import DownloadPlan, Window

STATIC = 0
"""The day under which a static dataset's one field is read."""
REVISED_DAYS = 15
"""How far back a run may rewrite the past."""
_HOLES_ADVICE = "Try again later, and check that the region holds some sea."


class Reader:
    """The client reads a denied chunk as NaN, just like land, so each chunk is compared with the model's seabed.

    With `live`, the dataset is one that a daily run rewrites. `sea_mask` shows where the sea is, for reading a seabed.
    """

    def __init__(
        self,
        listing: Listing,
        request: Request,
        deadline: float,
        *,
        live: bool = False,
        sea_mask: Listing | None = None,
    ) -> None:
        self.listing, self._request, self._deadline = listing, request, deadline
        self._live, self._sea_mask = live, sea_mask
        self.window = Window(listing.id, listing.lats, listing.lons, listing.depths, request)
        self.notices: list[str] = []

    @property
    def edition(self) -> str:
        """Values keep their meaning for as long as this stays the same."""
        mean = self._mean_level
        return f"{self.listing.edition} minus {mean.edition}" if mean else self.listing.edition

    @property
    def note(self) -> str:
        anomaly = f"{SEA_LEVEL} minus {MEAN_SEA_LEVEL} of {self._mean_level.edition}" if self._mean_level else ""
        return anomaly or self.window.levels.note

    def plan(self, days: Sequence[int]) -> DownloadPlan:
        return self.window.plan(days, self.listing.layouts)

    def read(self, days: Sequence[int]) -> Iterator[tuple[int, Floats | None]]:
        """Each day in turn, on the request's grid and in the variable's units. None if it is absent or has holes."""
        plan = self.plan(days)
        for piece in plan.pieces:
            window, maps = self._download(piece, plan.layout, self._seabed)
            mean_level = self._static_field(self._mean_level, self._seabed).on(window) if self._mean_level else 0
            for day in piece.tolist():
                if day in maps:
                    values = window.regrid(maps.pop(day) - mean_level)
                    yield day, convert(values, self.listing.units, self._request.variable)
                else:
                    yield day, None

    def _download(
        self, days: Ints, layout: ChunkLayout, seabed: StaticField | None
    ) -> tuple[Window, dict[int, Floats]]:
        """The days that are whole, on the dataset's own lattice."""
        with CHILD.reserved():
            axes = self._call("open", self.listing, layout.service, *credentials())
            window, stored = self._checked_window(axes), axes.get("time", np.array([STATIC]))
            run_end = self._last_day_of_run(days, stored)
            found = np.intersect1d(np.append(days, run_end), stored)
            places = np.searchsorted(stored, found)
            values, holed, empty = self._load(window, found, places, layout, open_water(seabed, window))
        if describe(self.listing.edition, self.listing.name, self._deadline).state != self.listing.state:
            raise UpdatingError(self.listing.id, "it changed during the download")
        if run_end.size and empty[-1]:
            raise UpdatingError(self.listing.id, f"its last day, {to_date(run_end[0])}, is still empty")
        return window, {int(found[place]): values[place] for place in np.flatnonzero(~holed & ~empty)}

    def _checked_window(self, axes: dict[str, NDArray[Any]]) -> Window:
        window = Window(self.listing.id, axes["latitude"], axes["longitude"], axes.get("depth"), self._request)
        if not window.agrees_with(self.window, float(np.ptp(self.listing.lons)) / self.listing.lons.size):
            raise UpdatingError(self.listing.id, "its store and its catalogue disagree on the area or the depths")
        return window

    def _last_day_of_run(self, days: Ints, stored: Ints) -> Ints:
        """A run's last day, which shows that the store holds the run that the catalogue announces."""
        listed = self.listing.days
        if not (self._live and listed and days[-1] >= listed[-1] - LEADS[-1] - REVISED_DAYS):
            return days[:0]
        if stored[-1] != listed[-1]:
            sign = f"its store ends on {to_date(stored[-1])} and its catalogue on {to_date(listed[-1])}"
            raise UpdatingError(self.listing.id, sign)
        return stored[-1:]

    def _load(
        self, window: Window, days: Ints, places: Ints, layout: ChunkLayout, water: Floats
    ) -> tuple[Floats, Bools, Bools]:
        """The values, which days have holes, and which are empty."""
        values = _on_disk((max(1, days.size), *water.shape))
        holed, empty = np.zeros(days.size, bool), np.ones(days.size, bool)
        for when, y, x in window.tiles(days, layout) if days.size else ():
            rows, columns = window.rows[y], window.columns[x]
            block = self._call("load", places[when], window.levels.indices, rows, columns)
            known = np.isfinite(block)
            holed[when] |= has_holes(known, water[y, x], window.depths, rows // layout.rows, columns // layout.columns)
            empty[when] &= ~known.any(axis=(1, 2, 3))
            values[when, y, x] = window.levels.mean(block)
        # A satellite's month has real gaps, under cloud and along coasts, which are not chunks that failed.
        return values, holed & (self.listing.per_day >= 1 or not self.listing.id.startswith("cmems_obs")), empty

    @cached_property
    def _seabed(self) -> StaticField | None:
        if self._sea_mask:
            sea = self._static_field(self._sea_mask)
            return replace(sea, values=np.where(np.isfinite(sea.values), np.inf, np.nan))
        if self.listing.name == SEABED or self.listing.product not in STATIC_OF_PRODUCT:
            return None
        try:
            return self._static_field(self._static(SEABED))
        except UnlistedError as error:
            self.notices.append(f"{error}, so days of {self.listing.id} are checked for holes only against each other.")
            return None

    @cached_property
    def _mean_level(self) -> Listing | None:
        if (self._request.variable.name, self.listing.name) != ("sla", SEA_LEVEL):
            return None
        try:
            return self._static(MEAN_SEA_LEVEL)
        except UnlistedError as error:
            raise SourceError(
                f"{error}, so {SEA_LEVEL} cannot be made an anomaly. If that lasts, set `history_ids` and `name` "
                "for sla to a dataset that holds the anomaly itself."
            ) from None

    def _static(self, name: str) -> Listing:
        if self.listing.product not in STATIC_OF_PRODUCT:
            raise UnlistedError(f"No static dataset is known for {self.listing.product}")
        return describe(STATIC_OF_PRODUCT[self.listing.product], name, self._deadline)

    def _static_field(self, listing: Listing, seabed: StaticField | None = None) -> StaticField:
        """A static field, or a dataset's first day."""
        key = listing.state, listing.name, self._request.grid
        if not (field := CHILD.cache.get(key)):
            reader = Reader(listing, replace(self._request, depths=None), self._deadline)
            day = listing.days[0] if listing.days else STATIC
            window, maps = reader._download(np.array([day]), reader.plan([day]).layout, seabed)
            if day not in maps:
                raise incomplete_error(listing)
            field = CHILD.cache[key] = StaticField(window.lats, window.lons, np.array(maps[day]))
        return field

    def _call(self, method: str, *arguments: Any) -> Any:
        return CHILD.call(method, *arguments, subject=self.listing.id, deadline=self._deadline)


def incomplete_error(listing: Listing) -> SourceError:
    return SourceError(f"{listing.name} of {listing.id} came back empty or with holes. {_HOLES_ADVICE}")


def why_missing(listing: Listing, *, updating: bool) -> str:
    """Of days or months that the dataset lists and did not give."""
    if updating:
        return f"{listing.id} is being updated. Try again later."
    return f"{listing.id} lacks them or has holes in them. {_HOLES_ADVICE}"


def _on_disk(shape: tuple[int, ...]) -> Floats:
    """A long chunk holds years of a small tile, so whole maps are put together in a file."""
    size, folder = 4 * math.prod(shape), tempfile.gettempdir()
    # Running out of room under a mapped file kills the process.
    if shutil.disk_usage(folder).free < size:
        raise SourceError(f"The download needs {size / 1e6:,.0f} MB in {folder}. Free some room, or set TMPDIR.")
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, np.float32, "w+", shape=shape)
