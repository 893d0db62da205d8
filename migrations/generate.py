"""Drafts the next migration from what has changed in `db/tables`: `python migrations/generate.py "What it does"`."""

import re
import sys
from pathlib import Path

from alembic import command
from alembic.script import Script
from sqlalchemy import create_engine

from shoalcast.db.schema import alembic_config, stored_version, upgrade

if len(sys.argv) != 2 or not sys.argv[1]:
    sys.exit(__doc__)
with create_engine("sqlite://").begin() as connection:
    upgrade(connection)
    number = f"{int(stored_version(connection) or 0) + 1:04}"
    draft = command.revision(alembic_config(connection), sys.argv[1], autogenerate=True, rev_id=number)
assert isinstance(draft, Script)
Path(draft.path).write_text(re.sub(r" *# ###.*\n", "", Path(draft.path).read_text()))
