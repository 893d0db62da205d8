"""Checking a forecast, applying the rules, and publishing it in the caller's transaction."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from shoalcast.advice.archive.forecasts import Forecast, read_forecast, store_forecast
from shoalcast.advice.archive.runs import Kind, Run, newest_run, revisions_of, standing_runs
from shoalcast.advice.archive.tables import run_tiles, runs
from shoalcast.advice.drawing.drafting import draw_grounds
from shoalcast.advice.drawing.tracking import Days, track
from shoalcast.advice.grounds import Ground, read_grounds, store_grounds
from shoalcast.advice.reasons import Explain
from shoalcast.advice.rules.rulebook import Rulebook, read_rulebook
from shoalcast.core.errors import WithheldError
from shoalcast.core.grid import Grid
from shoalcast.core.times import LEADS
from shoalcast.db.rasters import write_rasters
from shoalcast.forecast.layers import LAYERS

_KIND_FLAGS = {
    Kind.LATE: "Made after its issue date; it was not advice on the day.",
    Kind.HINDCAST: "A hindcast; it was not advice on the day.",
}
_FLAT_MAP_CELLS = 50
_LAST_GROUND = select(func.max(runs.c.last_ground)).where(runs.c.fishery == bindparam("fishery"))
_NEW_RUN = runs.insert().returning(runs.c.id)


def open_leads(issue_date: date, season: Collection[int]) -> list[int]:
    return [lead for lead in LEADS if (issue_date + timedelta(lead)).month in season]


@dataclass
class Publisher:
    """Usable while `connection`, which holds the fishery's lock, is open and the rules stay as they are."""

    connection: Connection
    fishery: str
    season: Collection[int]
    nights: bool
    now: datetime
    _last_drawn: dict[int, dict[int, list[Ground]]] = field(default_factory=dict)
    """By run id, so that the next day of a hindcast need not read its grounds back."""

    def publish(self, issue_date: date, forecast: Forecast, kind: Kind, explain: Explain) -> tuple[Run, bool]:
        """The run, and whether it is new: repeating a forecast changes nothing."""
        _check(forecast)
        earlier = revisions_of(self.connection, self.fishery, issue_date)
        for run in (*earlier[:1], *[run for run in earlier if run.kind == kind][:1]):
            if run.digest == forecast.digest and self._follows_rules(run):
                return run, False
        row = {"issue_date": issue_date, "kind": kind, "forecast_id": store_forecast(self.connection, forecast)}
        row |= {"published_at": self.now, "reason": "new inputs, model or rules" if earlier else "daily run"}
        return self._release(row, forecast, earlier, explain), True

    def republish(self, today: date, reason: str, explainer_of: Callable[[Connection, Run], Explain]) -> list[Run]:
        """Revises each run that reaches `today` and was published under other rules."""
        connection, unexpired, revised = self.connection, runs.c.issue_date >= today - timedelta(LEADS[-1]), []
        for run in reversed(standing_runs(connection, self.fishery, unexpired)):
            if not self._follows_rules(run):
                row = {key: getattr(run, key) for key in ("issue_date", "kind", "forecast_id")}
                row |= {"published_at": max(self.now, run.published_at), "reason": reason}
                forecast = read_forecast(connection, run.forecast_id)
                earlier = revisions_of(connection, self.fishery, run.issue_date)
                revised.append(self._release(row, forecast, earlier, explainer_of(connection, run)))
        return revised

    @cached_property
    def _rulebook(self) -> Rulebook:
        return read_rulebook(self.connection, self.fishery, nights=self.nights)

    def _follows_rules(self, run: Run) -> bool:
        now = (self._rulebook.through, open_leads(run.issue_date, self.season), self.nights)
        return (run.rules_through, run.open_leads, run.nights) == now

    def _release(self, row: dict[str, Any], forecast: Forecast, earlier: list[Run], explain: Explain) -> Run:
        """The one place where rules are applied."""
        connection, grid, issue_date, kind = self.connection, forecast.grid, row["issue_date"], row["kind"]
        rulebook, leads = self._rulebook, open_leads(issue_date, self.season)
        is_open = rulebook.open_water(grid, issue_date, leads)
        advised = np.where(is_open, forecast.outlook["probability"], np.float32(np.nan))
        drawn = draw_grounds(forecast, advised, explain)
        unused = count((connection.scalar(_LAST_GROUND, {"fishery": self.fishery}) or 0) + 1)
        grounds = track(drawn, *self._forerunners(issue_date, earlier, grid), grid.columns, unused)
        flags = forecast.flags | ({str(kind): _KIND_FLAGS[kind]} if kind in _KIND_FLAGS else {})
        row = row | {"revision": len(earlier) + 1, "flags": flags | rulebook.flags(grid, issue_date, leads)}
        row |= {"rules_through": rulebook.through, "open_leads": leads, "nights": self.nights}
        row["last_ground"] = next(unused) - 1
        run_id = connection.execute(_NEW_RUN, row | {"fishery": self.fishery}).scalar_one()
        write_rasters(connection, run_tiles, {"run_id": [run_id] * len(LEADS), "lead": LEADS}, grid, advised[:, None])
        store_grounds(connection, run_id, grounds)
        self._last_drawn = {run_id: dict(enumerate(grounds))}
        return Run(run_id, self.fishery, **row, grid=grid, about=forecast.about, digest=forecast.digest)

    def _forerunners(self, issue_date: date, earlier: list[Run], grid: Grid) -> tuple[list[Days], Days]:
        """The grounds of this date's revisions, and of the issue before. The first revision outlasts any closure."""

        def days(run: Run) -> Days:
            found = self._last_drawn.get(run.id) or read_grounds(self.connection, run) if run.grid == grid else {}
            return {lead - (issue_date - run.issue_date).days: grounds for lead, grounds in found.items()}

        previous = newest_run(self.connection, self.fishery, issue_date - timedelta(1))
        return [days(run) for run in (*earlier[:2], *earlier[2:][-1:])], days(previous) if previous else {}


def _check(forecast: Forecast) -> None:
    for lead, layer in enumerate(forecast.outlook["probability"]):
        low, high = np.fmin.reduce(layer, axis=None), np.fmax.reduce(layer, axis=None)
        if not 0 <= low <= high <= 1:
            raise WithheldError(f"The map for lead {lead} is empty or is not probabilities. Retrain the model.")
        if low == high and np.isfinite(layer).sum() >= _FLAT_MAP_CELLS:
            raise WithheldError(
                f"The map for lead {lead} is flat, so it ranks nothing. Check the inputs and the model."
            )
    for name, values in forecast.outlook.items():
        if not LAYERS[name].admits(values):
            raise WithheldError(f"The layer '{name}' has values outside its range. Retrain the model.")
        LAYERS[name].unit_in(forecast.about)  # A run that cannot name its unit must fail here, not in each reader.
