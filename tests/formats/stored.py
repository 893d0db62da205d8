"""A small SIMULATED project that uses what a format can store, and all that a user can read back from it.

When a format is released, `PYTHONPATH=tests python tests/formats/stored.py` adds its folder of dumps here. It needs
SHOALCAST_TEST_POSTGIS and pg_dump. A released format's folder is never written again.
"""

import json
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psycopg2
import shapely
from sqlalchemy import func, select

from advised import SIGNED, add_area
from cases import TODAY, add_hauls, after, at, fleet_of, project_with
from conftest import new_postgis
from shoalcast.access import granting
from shoalcast.access.tokens import Role
from shoalcast.advice import answers
from shoalcast.advice.archive.runs import find_runs, read_probability
from shoalcast.advice.rules.listing import list_rules
from shoalcast.alerts.subscribing import list_subscriptions, subscribe
from shoalcast.alerts.subscriptions import Interest
from shoalcast.core.results import as_stored, plain
from shoalcast.core.times import LEADS
from shoalcast.db.declaring import whole_schema
from shoalcast.db.schema import stored_version
from shoalcast.forecast.recipes.best import catches as memory
from shoalcast.forecast.registry import store as registry
from shoalcast.logbooks import importing
from shoalcast.logbooks.store import read_records
from shoalcast.monitoring.drift.checking import check_drift
from shoalcast.monitoring.track_record.scoring import update_track_record
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.issuing.hindcast import hindcast
from shoalcast.operations.training import train_version
from shoalcast.operations.undoing import undo_import
from shoalcast.research.habitat.store import live_map, publish

HERE = Path(__file__).parent
NOW = at(TODAY, 12)
CONFIG = """
[region.sea]
bbox = [145, 41, 148, 43.5]
resolution = 0.5
variables = { sst = { simulated = true }, depth = { simulated = true } }

[fishery.fish]
region = "sea"
timezone = "UTC"

[habitat.tuna]
region = "sea"
occurrence = "tuna.csv"

[destination.office]
kind = "webhook"
fisheries = ["fish"]
"""


def fill(project):
    start = after(-3)
    ingest(project, "sea", at(start), start=after(-75))
    hauls = fleet_of(project, after(-45), after(-4), records=160)
    add_hauls(project, hauls, at(start), file="first")
    add_hauls(project, replace(hauls[-2:], catch=hauls.catch[-2:] + 1), at(start), file="corrections")
    add_hauls(project, replace(hauls[:2], lat=hauls.lat[:2] + 0.01), at(start), file="mistake")
    undo_import(project, "fish", 3, at(start))
    # Fewer knots and trees than usual keep the dumps small.
    with patch.object(memory, "TERMS", [term._replace(knots=8) for term in memory.TERMS]):
        train_version(project, "fish", at(start), "ana", until=after(-12), learner="lightgbm")
    train_version(project, "fish", at(start), "ana", until=after(-12), recipe="paper", learner="lightgbm")
    granting.grant(project, "ana", Role.MANAGER, ["fish"], "ana", at(start))
    subscribe(project, "fish", "office", Interest(), "ana", at(start))
    list(hindcast(project, "fish", [after(-6)], at(start), model=2))
    run_cycle(project, "fish", start, at(start))
    ingest(project, "sea", at(TODAY))
    run_cycle(project, "fish", after(-1), at(TODAY))
    run_cycle(project, "fish", TODAY, at(TODAY))
    add_area(project, shapely.box(146.1, 41.6, 146.9, 42.4), replace(SIGNED, now=at(TODAY, 10)), last_day=after(5))
    check_drift(project, "fish", NOW)
    update_track_record(project, "fish")
    grid = project.settings.region_of("fish").grid
    bands = np.linspace(0, 1, 2 * grid.size, dtype="f4").reshape(2, *grid.shape)
    publish(project.db, {"habitat": "tuna", "simulated": True}, {}, grid, bands, "ana", NOW)


def contents(project):
    """As JSON. A later version may add keys to it, but must keep these."""
    with project.db.read() as connection:
        tables = whole_schema().tables
        counts = {name: connection.scalar(select(func.count()).select_from(one)) for name, one in tables.items()}
        runs = [(run, read_probability(connection, run)) for run in find_runs(connection, "fish")]
        records = vars(read_records(connection, "fish"))
        models = [
            {key: getattr(one, key) for key in ("id", "fishery", "version", "created_at")}
            | {"card": as_stored(one.card)}
            for one in registry.versions(connection, "fish")
        ]
    found = {
        "rows": counts,
        "runs": [
            plain(run.summary())
            | {"total": round(float(np.nansum(layers, dtype=float)), 6), "days": _grounds(project, run)}
            for run, layers in runs
        ],
        "records": {name: list(map(str, column.tolist())) for name, column in records.items()},
        "imports": plain(importing.list_imports(project, "fish")),
        "models": models,
        "rules": plain(list_rules(project, "fish"))["log"],
        "tokens": plain(granting.list_tokens(project)),
        "subscriptions": plain(list_subscriptions(project, "fish")),
        "habitat": asdict(habitat := live_map(project, "tuna")) | {"probability": habitat.probability.tolist()},
    }
    return json.loads(json.dumps(found, default=str))


def _grounds(project, run):
    asked = (answers.Asked(run.issue_date, lead, run.revision) for lead in LEADS)
    return [plain(answers.grounds(project, "fish", NOW, one))["grounds"] for one in asked]


@contextmanager
def restored(version, kind, folder, edit=lambda cursor, mark: None):
    """A project built from a format's dump. `edit` gets a cursor and its parameter mark before the upgrade."""
    dump, config = ((HERE / version / name).read_text("utf-8") for name in (f"{kind}.sql", "shoalcast.toml"))
    if kind == "sqlite":
        (folder / ".shoalcast").mkdir()
        with closing(sqlite3.connect(folder / ".shoalcast/shoalcast.db")) as connection, connection:
            edit(connection.executescript(dump), "?")
        yield project_with(folder, config)
    else:
        with new_postgis() as url:
            with closing(psycopg2.connect(url.replace("+psycopg2", ""))) as connection, connection:
                (cursor := connection.cursor()).execute(dump)
                cursor.execute("SET search_path = public")
                edit(cursor, "%s")
            yield project_with(folder, config, url)


def _dump(folder, url):
    fill(project := project_with(folder, CONFIG, url))
    with project.db.read() as connection:
        target, name = HERE / stored_version(connection), "postgis" if url else "sqlite"
    if url:
        command = ["pg_dump", "--inserts", "--no-owner", "--no-comments", url.replace("+psycopg2", "")]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    else:
        lines = sqlite3.connect(folder / ".shoalcast/shoalcast.db").iterdump()
    target.mkdir(exist_ok=True)
    with (target / f"{name}.sql").open("x", encoding="utf-8") as stream:
        stream.writelines(f"{line}\n" for line in lines if line and not re.match(r"--|\\", line))
    (target / "contents.json").write_text(json.dumps(contents(project)) + "\n")
    (target / "shoalcast.toml").write_text(CONFIG.lstrip())
    project.db.engine.dispose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, new_postgis() as postgis:
        _dump(Path(scratch, "sqlite"), None)
        _dump(Path(scratch, "postgis"), postgis)
