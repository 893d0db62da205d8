import sqlite3
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from alembic import command
from sqlalchemy import func, select

from cases import TODAY, at
from conftest import new_postgis
from shoalcast.core.errors import ShoalcastError
from shoalcast.db.bulk import insert_many
from shoalcast.db.database import open_database
from shoalcast.db.schema import alembic_config
from shoalcast.ledger.entries import State, record
from shoalcast.ledger.tables import ledger

COUNT = select(func.count()).select_from(ledger)


@pytest.mark.filterwarnings("ignore:Did not recognize type", "ignore:Couldn't determine database type")
def test_the_migration_makes_the_declared_schema(tmp_path, database_url):
    with open_database(tmp_path, database_url).write("schema") as connection:
        command.check(alembic_config(connection))


def test_a_postgis_database_is_created_on_first_use(tmp_path):
    with new_postgis() as url:
        server = open_database(tmp_path, url).engine.execution_options(isolation_level="AUTOCOMMIT")
        try:
            with open_database(tmp_path, f"{url}_new").read() as connection:
                assert connection.scalar(COUNT) == 0
        finally:
            server.connect().exec_driver_sql(f"DROP DATABASE {server.url.database}_new WITH (FORCE)")


def test_a_postgis_project_does_not_fall_back_to_sqlite(tmp_path, postgis_url):
    open_database(tmp_path, postgis_url)
    with pytest.raises(ShoalcastError, match="SHOALCAST_DATABASE_URL is not set"):
        open_database(tmp_path, None)


def test_a_refused_login_does_not_show_the_password(tmp_path, postgis_url):
    with pytest.raises(ShoalcastError, match="failed") as refusal:
        open_database(tmp_path, "postgresql://nobody:hunter22@" + postgis_url.partition("@")[2])
    assert "hunter22" not in str(refusal.value)


def test_sqlite_is_private_and_a_newer_format_is_refused(tmp_path):
    with open_database(tmp_path / "data", None).write("schema") as connection:
        connection.exec_driver_sql("UPDATE shoalcast_version SET version_num = '9999'")
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in tmp_path.rglob("*")} == {0}
    with pytest.raises(ShoalcastError, match="newer Shoalcast"):
        open_database(tmp_path / "data", None)


def test_a_reader_sees_one_moment(tmp_path, database_url):
    db = open_database(tmp_path, database_url)
    with db.read() as reader:
        assert reader.scalar(COUNT) == 0
        with db.write("x") as writer:
            record(writer, "fish", TODAY, State.WAITING, "", at(TODAY))
        assert reader.scalar(COUNT) == 0


def test_writers_take_turns(tmp_path, database_url):
    db = open_database(tmp_path, database_url)

    def add_the_next_day(_):
        with db.write("x") as connection:
            record(
                connection, "fish", date.fromordinal(730000 + connection.scalar(COUNT)), State.WAITING, "", at(TODAY)
            )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_the_next_day, range(20)))
    with db.read() as connection:
        assert connection.scalar(COUNT) == 20


def test_a_lock_and_its_writes_die_with_their_process(tmp_path, database_url):
    script = f"""
import os, pathlib
from shoalcast.db.bulk import insert_many
from shoalcast.db.database import open_database
with open_database(pathlib.Path({str(tmp_path)!r}), {database_url!r}).write("x") as connection:
    connection.exec_driver_sql("DELETE FROM shoalcast_version")
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    with open_database(tmp_path, database_url).write("x") as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM shoalcast_version").scalar() == 1


def test_grounds_and_rules_have_spatial_indexes(tmp_path, postgis_url):
    with open_database(tmp_path, postgis_url).read() as connection:
        indexed = connection.exec_driver_sql("SELECT tablename FROM pg_indexes WHERE indexdef ~ 'USING gist'")
        assert set(indexed.scalars()) == {"grounds", "rules"}


def test_a_new_sqlite_file_that_another_command_has_locked_is_waited_for(tmp_path):
    other = sqlite3.connect(tmp_path / "shoalcast.db", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, other.close).start()
    with open_database(tmp_path, None).read() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_damaged_sqlite_file_is_named_with_the_remedy(tmp_path):
    (tmp_path / "shoalcast.db").write_text("not a database" * 100)
    with pytest.raises(ShoalcastError, match=r"shoalcast\.db failed.*Restore a backup"):
        open_database(tmp_path, None)


def test_no_part_of_a_password_that_holds_an_at_sign_is_shown(tmp_path):
    with pytest.raises(ShoalcastError, match="%40") as refusal:
        open_database(tmp_path, "postgresql://ana:pa@ss99@127.0.0.1:1/sea")
    assert "ss99" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["UTF8", "LATIN1"])
def test_text_is_stored_as_typed_whatever_the_default_encoding(tmp_path, database_url, monkeypatch, encoding):
    monkeypatch.setenv("PGCLIENTENCODING", encoding)
    texts = ["Sjøfugl", "第八丸", "\\N", "\\.", "a\tb\r\n\\.\n", "", "'; --", "%s ?"]
    rows = [(text, TODAY, "failed", text, True, at(TODAY)) for text in texts]
    with open_database(tmp_path, database_url).write("test") as connection:
        insert_many(connection, ledger, ledger.c.keys(), rows)
        assert sorted(map(tuple, connection.execute(select(ledger)))) == sorted(rows)
