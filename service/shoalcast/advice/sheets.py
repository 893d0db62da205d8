"""A run opened for reading: every layer is blank wherever the run closed the water."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from sqlalchemy import Connection

from shoalcast.advice.archive.forecasts import read_forecast
from shoalcast.advice.archive.runs import Run, read_probability
from shoalcast.advice.grounds import Ground, read_grounds
from shoalcast.advice.kilograms import RANGE_NOTE
from shoalcast.core.arrays import Bools
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.text import amount
from shoalcast.core.times import LEADS
from shoalcast.forecast.layers import SHOWN, Outlook


@dataclass(frozen=True)
class Layers:
    values: Outlook
    """Those that the run has and readers are shown, each shaped (leads, rows, columns)."""
    closed: Bools
    water: Bools
    """The coast, on the finer grid."""


def check_lead(lead: int) -> int:
    if lead not in LEADS:
        raise ShoalcastError(f"There is no lead {lead}. Choose from {LEADS[0]} to {LEADS[-1]}.")
    return lead


def read_layers(connection: Connection, run: Run, leads: Sequence[int] = LEADS) -> Layers:
    forecast = read_forecast(connection, run.forecast_id, leads)
    blank = np.isnan(read_probability(connection, run, leads))
    values = {
        name: np.where(blank, np.float32(np.nan), forecast.outlook[name]) for name in SHOWN if name in forecast.outlook
    }
    return Layers(values, blank & np.isfinite(forecast.outlook["probability"]), forecast.fine_sea())


def why_no_grounds(run: Run, lead: int) -> str:
    if lead not in run.open_leads:
        return "Out of season."
    return "No grounds: the water is closed, or unlike that in the logbook."


@dataclass(frozen=True)
class Sheet:
    """What a file is made from. Usable while `connection` is open."""

    connection: Connection
    run: Run
    lead: int

    @property
    def valid_date(self) -> date:
        return self.run.valid_date(self.lead)

    @cached_property
    def layers(self) -> Layers:
        return read_layers(self.connection, self.run, [self.lead])

    @cached_property
    def grounds(self) -> list[Ground]:
        return read_grounds(self.connection, self.run, [self.lead])[self.lead]

    @property
    def title(self) -> str:
        return f"{self.run.about['species']}: grounds for {self.valid_date}"

    @property
    def meaning(self) -> str:
        about = self.run.about
        return (
            f"Chance of catching at least {amount(about['threshold'])} {about['threshold_unit']} if one fishes there."
        )

    @property
    def range_note(self) -> str:
        return RANGE_NOTE if self.run.expected_per else ""

    @property
    def origin(self) -> str:
        run = self.run
        return f"Issued {run.issue_date}, revision {run.revision}, model {run.about['model_version']}."

    @property
    def notes(self) -> list[str]:
        meanings = [self.meaning, self.range_note]
        return list(filter(None, [self.origin, *meanings, *self.run.flags.values(), self.run.about["credit"]]))

    def tags(self) -> dict[str, str | float]:
        """Flat metadata."""
        run = self.run
        dates = {"issue_date": str(run.issue_date), "valid_date": str(self.valid_date), "lead": self.lead}
        flags = {"flags": " ".join(run.flags), "notes": " ".join(run.flags.values())}
        about = {key: value for key, value in run.about.items() if value is not None}
        return {"fishery": run.fishery, **dates, "revision": run.revision, "kind": run.kind, **about, **flags}
