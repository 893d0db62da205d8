"""Write the first migration again from `db/tables`. This is right only until that format is released."""

import re

from alembic import command
from sqlalchemy import create_engine

from shoalcast.db.schema import MIGRATIONS, alembic_config

path = MIGRATIONS / "versions" / "0001_first_format.py"
path.unlink(missing_ok=True)
with create_engine("sqlite://").begin() as connection:
    command.revision(alembic_config(connection), "First format", autogenerate=True, rev_id="0001")
path.write_text(re.sub(r" *# ###.*\n", "", path.read_text()))
