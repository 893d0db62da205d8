"""Everything that a project holds, found by walking its schema and folders, and what a fault may leave of it."""

import hashlib
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import inspect, select

from shoalcast.db.declaring import whole_schema

TABLES = whole_schema().tables
# Random names, how often sending was tried, and when a check last had anything to do. `steps` is only timings.
_UNREPEATABLE = {"findings": {"mark"}, "outbox": {"message_id", "attempts", "sent_at"}}
# Brought up to date after the work itself, in transactions of their own.
_FOLLOWING = {"drift_days", "scored_months", "findings", "episodes"}
_DELIVERY = {"outbox": {"state", "claimed_until", "news"}, "subscriptions": {"heard"}}
# A new row of one of these comes with every row that refers to it.
_WHOLES = ("fields", "imports", "models", "forecasts", "runs")
_REWRITTEN = {"series", "rolling_tiles", "ledger", "checkpoints"}


@dataclass(frozen=True, eq=False)
class State:
    rows: dict[str, list[dict]]
    files: dict[str, str]
    """The digest of each file in the output folder."""

    def of(self, table, without=()):
        return Counter(repr({key: row[key] for key in row if key not in without}) for row in self.rows[table])

    def matches(self, other):
        return self.files == other.files and all(self.of(table) == other.of(table) for table in self.rows)

    def advice(self):
        """What does not depend on any row's id: every raster, record and message, and the fleet's files."""
        kept = ("rast", "arrays", "catch_kg", "body")
        found = (
            (table, key, row[key]) for table in self.rows for row in self.rows[table] for key in kept if key in row
        )
        return Counter(found), {name: digest for name, digest in self.files.items() if not name.startswith(".")}

    def standing_map(self):
        newest = max(self.rows["runs"], key=lambda run: (run["issue_date"], run["revision"]))
        return {(row["lead"], row["rast"]) for row in self.rows["run_tiles"] if row["run_id"] == newest["id"]}

    def work(self):
        """Without what follows it."""
        return {name: self.of(name, _DELIVERY.get(name, ())) for name in self.rows if name not in _FOLLOWING}


def read_state(connection, folder):
    present = set(inspect(connection).get_table_names()) & TABLES.keys()
    assert present in (set(), TABLES.keys()), f"Half a schema: {sorted(present)}"
    rows = {name: _rows(connection, table) if present else [] for name, table in TABLES.items() if name != "steps"}
    files = {path.name: _short(path.read_bytes()) for path in folder.glob("out/*")}
    return State(rows, files)


def _rows(connection, table):
    columns = [column for column in table.c if column.name not in _UNREPEATABLE.get(table.name, ())]
    found = connection.execute(select(*columns)).mappings()
    return [{key: _short(value) for key, value in row.items()} for row in found]


def _short(value):
    return hashlib.sha256(value).hexdigest()[:16] if isinstance(value, bytes) else value


def assert_same(state, expected):
    for table in expected.rows:
        ours, theirs = state.of(table), expected.of(table)
        assert ours == theirs, f"{table} has {_some(ours - theirs)} and lacks {_some(theirs - ours)}"
    assert state.files == expected.files, f"Files differ: {sorted(state.files.items() ^ expected.files.items())}"


def assert_sound(state, before, after, *, at_once):
    """What a step that was cut short may leave, given what it found and what it would have left."""
    work, first, last = state.work(), before.work(), after.work()
    if at_once:
        done, undone = ([table for table in work if work[table] != end[table]] for end in (first, last))
        assert not (done and undone), f"Half done: {done} changed, but {undone} did not reach their end"
    for table in work.keys() - _REWRITTEN:
        assert not (lost := first[table] - work[table]), f"{table} lost {_some(lost)}"
        assert not (extra := work[table] - last[table]), f"{table} has doubled or strange rows: {_some(extra)}"
    for whole in _WHOLES:
        _assert_whole(whole, state, before, after)
    for name, digest in state.files.items():
        if not name.startswith("."):
            assert digest in (before.files.get(name), after.files.get(name)), f"{name} is not whole"
            if work["rules"] != first["rules"]:
                assert digest == after.files.get(name), f"{name} still advises under the old rules"


def _assert_whole(whole, state, before, after):
    new = {row["id"] for row in state.rows[whole]} - {row["id"] for row in before.rows[whole]}
    keys = (key for table in TABLES.values() for key in table.foreign_keys if key.references(TABLES[whole]))
    for table, column in ((key.parent.table.name, key.parent.name) for key in keys):
        held, due = (sum(row[column] in new for row in one.rows[table]) for one in (state, after))
        assert held == due, f"Half done: new {whole} have {held} of their {due} {table}"


def _some(rows):
    return f"{rows.total()} rows {[row[:1500] for row in list(rows)[:2]]}"
