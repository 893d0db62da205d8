import os
import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import pytest
import shapely
from sqlalchemy import func, null, select

from advised import bare_project
from cases import TODAY, after, at, copy_of, shoalcast
from shoalcast.advice.replay import replay_run
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.db import backup_rows, schema
from shoalcast.db.backup import UNFINISHED, write_backup
from shoalcast.db.declaring import whole_schema
from shoalcast.db.rasters import write_rasters
from shoalcast.logbooks.tables import imports
from shoalcast.operations.backup import back_up, move_to_postgis, restore
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.project import Project

NOW = at(TODAY)
TEXT = "Ñ魚\t'\\N\r\n%s :a"
AWKWARD = {
    "Text": lambda n: f"{TEXT}{n}",
    "JSON": lambda n: {TEXT: [0.1 + 0.2, None, 1.0]} if n == 1 else None,
    "Date": lambda n: date(n, 1, 1),
    "Moment": lambda n: NOW + timedelta(microseconds=n),
    "Boolean": lambda n: n == 1,
    "Float": lambda n: 1e-300 / 3 if n == 1 else -0.0,
    "Double": lambda n: 0.1 + 0.2 if n == 1 else 1e22,
    "LargeBinary": lambda n: bytes(range(256)) if n == 1 else b"",
    "Geometry": lambda n: shapely.MultiPolygon([shapely.box(0.1, 1 / 3, n, 2)]).wkb,
    "Integer": lambda n: n,
    "BigInteger": lambda n: n,
}


def fill_every_table(project):
    """Two rows each, whatever the schema has become. The second leaves out all that it may."""
    with project.db.write("test") as connection:
        for table in whole_schema().sorted_tables:
            for n in (1, 2):
                row = {
                    column.name: null() if column.nullable and n == 2 else AWKWARD[type(column.type).__name__](n)
                    for column in table.c
                    if column.name != "rast"
                }
                if "rast" in table.c:
                    keys = {name: [value] for name, value in row.items() if name != "tile"}
                    values = np.array([[[[np.nan, n / 3]]]], np.float32)
                    write_rasters(connection, table, keys, Grid.covering((0, 0, 2, 1), 1), values)
                else:
                    connection.execute(table.insert().values(row))
    return project


def contents(project):
    """`steps` is left out, because a backup records itself there."""
    with project.db.read() as connection:
        return {
            name: connection.execute(
                select(table, *(column.is_(None) for column in table.c)).order_by(*table.primary_key)
            ).all()
            for name, table in whole_schema().tables.items()
            if name != "steps"
        }


@pytest.fixture
def filled(tmp_path):
    return fill_every_table(bare_project(tmp_path / "filled"))


@pytest.fixture
def file(filled, tmp_path):
    write_backup(filled.db, tmp_path / "backup.db")
    return tmp_path / "backup.db"


def test_every_row_of_every_table_goes_to_either_database_and_back(filled, file, tmp_path, database_url):
    there, back = bare_project(tmp_path / "there", database_url), bare_project(tmp_path / "back")
    assert restore(there, file).rows == dict.fromkeys(whole_schema().tables, 2)
    back_up(there, tmp_path / "second.db", NOW)
    restore(back, tmp_path / "second.db")
    assert contents(filled) == contents(there) == contents(back)


def test_a_number_that_sqlite_cannot_hold_does_not_stop_a_backup(file, tmp_path, postgis_url):
    restore(project := bare_project(tmp_path / "there", postgis_url), file)
    with project.db.write("test") as connection:
        connection.exec_driver_sql("UPDATE catches SET effort = 'NaN', lat = '-0'")
    assert write_backup(project.db, tmp_path / "second.db")["catches"] == 2


def test_after_a_restore_runs_replay_and_the_next_day_is_published(in_service, last_day, tmp_path, database_url):
    back_up(in_service, tmp_path / "backup.db", NOW)
    project = Project(in_service.settings, tmp_path, database_url)
    restore(project, tmp_path / "backup.db")
    assert contents(project) == contents(in_service)
    tomorrow = last_day + timedelta(1)
    for issued in (last_day - timedelta(5), last_day):
        assert replay_run(project, "fish", issued, None, at(tomorrow)).matches
    undisturbed = run_cycle(copy_of(in_service, tmp_path), "fish", tomorrow, at(tomorrow)).run
    assert run_cycle(project, "fish", tomorrow, at(tomorrow)).run == undisturbed is not None


def test_the_move_to_postgis_keeps_everything_and_sqlite_is_not_used_again(filled, postgis_url):
    before, environment = contents(filled), os.environ | {"SHOALCAST_DATABASE_URL": postgis_url}
    assert "Run `shoalcast db move`" in shoalcast(filled.folder, "status", env=environment, fails=True)
    assert shoalcast(filled.folder, "db", "move", "--json", env=environment)["rows"]["models"] == 2
    assert contents(Project(filled.settings, filled.folder, postgis_url)) == before
    assert "keeps its data in PostGIS" in shoalcast(filled.folder, "db", "upgrade", fails=True)


def test_a_move_that_is_refused_leaves_the_project_on_sqlite(filled, tmp_path, postgis_url):
    fill_every_table(bare_project(tmp_path / "other", postgis_url))
    with pytest.raises(ShoalcastError, match="already holds data"):
        move_to_postgis(Project(filled.settings, filled.folder, postgis_url))
    assert contents(Project(filled.settings, filled.folder))["models"]


def test_a_database_that_holds_anything_is_not_restored_into(file, tmp_path, database_url):
    project = bare_project(tmp_path / "used", database_url)
    back_up(project, tmp_path / "empty.db", NOW)
    with pytest.raises(ShoalcastError, match=r"already holds data \(steps\)"):
        restore(project, file)
    assert not any(contents(project).values())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: whole[:-1], "damaged"),
        (lambda whole: whole.replace(bytes(range(256)), bytes(256), 1), "damaged"),
        (lambda whole: b"", "not written by"),
    ],
)
def test_a_damaged_backup_is_refused(file, tmp_path, damage, message):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ShoalcastError, match=message):
        restore(bare_project(tmp_path / "new"), file)


@pytest.mark.parametrize(
    "damage",
    [lambda rows: rows[:1], lambda rows: [(*row[:5], row[5] + 1e-9, *row[6:]) for row in rows]],
    ids=["rows lost", "latitudes changed"],
)
def test_a_faulty_copy_leaves_neither_a_file_nor_rows(filled, file, tmp_path, database_url, monkeypatch, damage):
    insert, new = backup_rows.insert_many, bare_project(tmp_path / "new", database_url)

    def lossy(target, table, names, rows):
        insert(target, table, names, damage(rows) if table.name == "grounds" else rows)

    monkeypatch.setattr(backup_rows, "insert_many", lossy)
    for copy in (lambda: back_up(filled, tmp_path / "backups", NOW), lambda: restore(new, file)):
        with pytest.raises(ShoalcastError, match="'grounds' differs"):
            copy()
    assert not list((tmp_path / "backups").iterdir())
    assert not any(contents(new).values())


def test_a_backup_is_of_one_moment(file, tmp_path, database_url, monkeypatch):
    project, insert = bare_project(tmp_path / "busy", database_url), backup_rows.insert_many
    restore(project, file)

    def insert_while_another_writes(*arguments):
        with project.db.write("test") as connection:
            connection.execute(whole_schema().tables["run_tiles"].delete())
        insert(*arguments)

    monkeypatch.setattr(backup_rows, "insert_many", insert_while_another_writes)
    assert write_backup(project.db, tmp_path / "busy.db")["run_tiles"] == 2


def test_a_backup_in_an_earlier_format_goes_through_the_migrations(file, tmp_path, database_url, monkeypatch):
    later, before = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations"), file.read_bytes()
    with closing(sqlite3.connect(file)) as backup:
        (version,) = backup.execute(f"SELECT * FROM {schema.VERSION_TABLE}").fetchone()
    (later / "versions" / "9999_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', '{version}'\n"
        "def upgrade(): op.execute(\"UPDATE imports SET file = 'migrated'\")\n"
    )
    monkeypatch.setattr(schema, "MIGRATIONS", later)
    project = bare_project(tmp_path / "later", database_url)
    restore(project, file)
    with project.db.read() as connection:
        assert connection.scalar(select(func.count()).where(imports.c.file == "migrated")) == 2
    assert file.read_bytes() == before


def test_backups_are_private_overwrite_nothing_and_rotate_by_day(filled, tmp_path):
    folder = tmp_path / "backups"
    back_up(filled, folder / "by-hand.db", NOW)
    (folder / f"{UNFINISHED}killed").mkdir()
    os.utime(folder / f"{UNFINISHED}killed", (0, 0))
    for now in (NOW, at(after(1)), at(after(40), 1), at(after(40), 2)):
        back_up(filled, folder, now, keep_days=2)
    kept = ["by-hand", "shoalcast-2024-09-11T090000Z", "shoalcast-2024-10-20T010000Z", "shoalcast-2024-10-20T020000Z"]
    assert sorted(path.stem for path in folder.iterdir()) == kept
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
    with pytest.raises(ShoalcastError, match="exists"):
        back_up(filled, folder / "by-hand.db", NOW)


def test_backups_of_a_lost_database_s_successor_spare_the_last_good_one(filled, tmp_path):
    folder, empty = tmp_path / "backups", bare_project(tmp_path / "empty")
    for day, project in enumerate([filled, filled, empty, empty, empty, empty]):
        back_up(project, folder, at(after(day)), keep_days=2)
    assert sorted(path.name[18:20] for path in folder.iterdir()) == ["11", "14", "15"]
