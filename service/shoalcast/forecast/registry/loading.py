"""A stored version as a model, and whether the region's fields are still those that it was trained on."""

from collections.abc import Mapping

from sqlalchemy import Connection

from shoalcast.core.errors import ShoalcastError
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry.store import Version, arrays_of
from shoalcast.ocean.fields.series import Series


def load_model(connection: Connection, version: Version) -> Model:
    return Model.from_arrays(version.card, arrays_of(connection, version))


def replaced_variables(version: Version, series: Mapping[str, Series]) -> list[str]:
    """Those whose grid or source has changed since the model was trained."""
    trained_on = version.card.sources
    return [name for name, now in series.items() if name in trained_on and trained_on[name].series != now.id]


def refuse_replaced(version: Version, series: Mapping[str, Series]) -> None:
    if replaced := replaced_variables(version, series):
        raise ShoalcastError(
            f"Model {version.version} was trained before {', '.join(replaced)} was loaded afresh. "
            f"Run `shoalcast train {version.fishery}`."
        )
