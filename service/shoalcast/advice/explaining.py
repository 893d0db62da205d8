"""The reasons of a published run. The model is imported only once some are wanted."""

import logging

from sqlalchemy import Connection

from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.archive.runs import Run
from shoalcast.advice.reasons import Explain, Explanation
from shoalcast.core.arrays import Ints
from shoalcast.core.errors import ShoalcastError

log = logging.getLogger(__name__)


def explainer_of(connection: Connection, run: Run) -> Explain:
    def explain(forecast: Forecast, leads: Ints, cells: Ints) -> Explanation | None:
        from shoalcast.advice.replay import explain_again

        try:
            return explain_again(connection, run, forecast, leads, cells)
        except ShoalcastError as error:  # A damaged model must not hold up a closure.
            log.warning("No reasons for the run of %s: %s", run.issue_date, error)
            return None

    return explain
