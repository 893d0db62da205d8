"""The schema, a module for each subject. After a change, run `make migration`."""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import MetaData

from shoalcast.db.tables.base import metadata


def whole_schema() -> MetaData:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata
