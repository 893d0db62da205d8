"""One project that lives the story on one database."""

import shutil
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

from sqlalchemy import NullPool, create_engine, func, select

from alerts.receivers import SECRET
from faults import story
from faults.commands import PATIENCE, Command, Moment
from faults.state import TABLES, State, assert_same, assert_sound, read_state
from faults.story import STEPS

_OUTBOX, _STEPS = TABLES["outbox"], TABLES["steps"]
_ROUND = ("ingest", "inbox", "run", "folder", "watch")
_OTHERS = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@dataclass(frozen=True)
class Undisturbed:
    """How one step goes when nothing is in its way."""

    before: State
    after: State
    moments: list[Moment]
    grounds: tuple[str, str]
    """What a reader is told, before it and after."""
    saved: tuple[Path, str | None]
    """A copy of the folder and the database that it began with."""

    def numbers(self, kind):
        return [number for number, moment in enumerate(self.moments) if moment.kind == kind]

    def any_moment(self, random):
        """From the first write on. Each sort is as likely as another, however often it recurs."""
        sorts = [moment[:2] for moment in self.moments]
        chosen = random.choice(sorted(set(sorts[2:])))
        return random.choice([number for number, sort in enumerate(sorts) if sort == chosen])

    def any_instant(self, random):
        """A moment and the seconds after it, spread evenly from the first statement on, so computing is hit too."""
        gaps = [max(0, later.time - moment.time) for moment, later in pairwise(self.moments)]
        (number,) = random.choices(range(1, len(gaps)), gaps[1:])
        return number, random.uniform(0, gaps[number])


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting for {what()}"
        time.sleep(0.1)


class Life:
    def __init__(self, folder, receiver, url=None):
        self.folder, self.url, self._receiver = folder, url, receiver
        self._file = folder / ".shoalcast" / "shoalcast.db"
        address = url.replace("://", "+psycopg2://") if url else f"sqlite:///{self._file}"
        # An open SQLite connection would keep its log alive, and so spare the next command its recovery.
        self._engine = create_engine(address, pool_pre_ping=True) if url else create_engine(address, poolclass=NullPool)
        self._environment = {"SHOALCAST_ALERT_BOAT_URL": receiver.url, "SHOALCAST_ALERT_BOAT_SECRET": SECRET}
        self._environment |= {"SHOALCAST_DATABASE_URL": url} if url else {}
        self._commands = []
        receiver.take()
        self._sent_before = self._sent()

    def disconnect(self):
        for command in self._commands:
            command.kill()
        self._engine.dispose()

    def start(self, step, catch_at=None, held=True):
        self._commands.append(Command(self.folder, step.arguments, self._environment, step.now, catch_at, held))
        return self._commands[-1]

    def ask(self, line, now):
        """What a reading command prints, or its refusal."""
        command = self.start(story.Step(line, now))
        return command.said if command.wait() else command.printed

    def grounds(self, step):
        return self.ask("grounds fish --json", step.now) if self._exists() else ""

    def do(self, step):
        self.finish(step, command := self.start(step))
        return command

    def finish(self, step, *commands):
        if step is STEPS["daemon"]:
            self._await_daemon(commands[0])
            for command in commands:
                command.stop()
        for command in commands:
            command.succeed()

    def _await_daemon(self, daemon):
        """Until it has published, and has then been all the way round without a failure and sent everything."""

        def wait_until(query, count):
            def holds():
                assert daemon.is_running(), daemon.said
                return len(self._execute(query)) == count

            wait_for(holds, lambda: f"{query}: {daemon.said[-3000:]}")

        ledger = TABLES["ledger"]
        wait_until(select(ledger).where(ledger.c.state.in_(("published", "degraded"))), 3)
        self._execute(_STEPS.delete())
        wait_until(select(_STEPS).where(_STEPS.c.step.in_(_ROUND), _STEPS.c.failures_in_a_row == 0), len(_ROUND))
        wait_until(select(_OUTBOX).where(_OUTBOX.c.state == "waiting"), 0)

    def state(self):
        if not self._exists():
            return State({name: [] for name in TABLES if name != "steps"}, {})
        with self._engine.connect() as connection:
            return read_state(connection, self.folder)

    def check_remains(self, step, expected):
        """After a fault, with no command running."""
        self._assert_unlocked()
        if step.at_once:
            assert self.grounds(step) in expected.grounds, "A reader saw neither this run nor the one before"
        state = self.state()
        assert_sound(state, expected.before, expected.after, at_once=step.at_once)
        return state

    def recover(self, step, expected):
        """Checks what a fault left, repeats the step as an operator would, and checks the end. Gives what was left."""
        left = self.check_remains(step, expected)
        self.let_claims_lapse()
        self._close_gaps()
        if step.repeatable or left.work() != expected.after.work():
            self.do(step)
        self.check_end(expected)
        return left

    def check_end(self, expected):
        assert_same(self.state(), expected.after)
        received = {post["id"] for post in self._receiver.posts}
        assert received == self._sent() - self._sent_before, "An alert was lost, or came under two ids"
        assert not list(self.folder.glob("inbox/*.csv")) + list(self.folder.glob("inbox/held/*"))

    def files_behind(self, step):
        """Those in the output folder that differ from what is written afresh."""
        held = self.state().files
        shutil.rmtree(self.folder / "out")
        self.do(step)
        return held.items() ^ self.state().files.items()

    def let_claims_lapse(self):
        """As they do two minutes after their sender died."""
        self._execute(_OUTBOX.update().values(claimed_until=None))

    def _close_gaps(self):
        """PostgreSQL skips the ids of rows that were rolled back, and stored ids must match to be compared."""
        if self.url:
            keys = [key for table in TABLES.values() if (key := table.autoincrement_column) is not None]
            self._execute(select(*map(_next_after_greatest, keys)))

    def _assert_unlocked(self):
        if not self._exists():
            return
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if self.url:
                wait_for(lambda: not connection.exec_driver_sql(_OTHERS).scalar(), lambda: "its session to end")
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
                connection.exec_driver_sql("ROLLBACK")

    def _exists(self):
        return bool(self.url) or self._file.exists()

    def _sent(self):
        sent = select(_OUTBOX.c.message_id).where(_OUTBOX.c.state == "sent")
        return {message for (message,) in self._execute(sent)}

    def _execute(self, statement):
        """Its rows. Nothing happens before there is a schema."""
        if not (self.folder / ".shoalcast").exists() or not self._exists():
            return []
        with self._engine.begin() as connection:
            if not connection.dialect.has_table(connection, "steps"):
                return []
            result = connection.execute(statement)
            return result.all() if result.returns_rows else []


def _next_after_greatest(key):
    greatest = select(func.coalesce(func.max(key), 0)).scalar_subquery()
    return func.setval(func.pg_get_serial_sequence(key.table.name, key.name), greatest + 1, False)


class World:
    """Makes lives on one kind of database, and knows how the story goes there undisturbed."""

    def __init__(self, folder, receiver, server=None):
        self.server, self._folder, self._receiver, self._numbers = server, folder, receiver, count()
        self.undisturbed = {}
        story.begin(folder / "empty")
        with self.life() as life:
            after, told = life.state(), ""
            for name, step in STEPS.items():
                step.prepare(life.folder)
                life.disconnect()
                before, saved = after, self._copy(life.folder, life.url)
                told_before, moments = told, life.do(step).moments
                after, told = life.state(), life.grounds(step)
                self.undisturbed[name] = Undisturbed(before, after, moments, (told_before, told), saved)
                life.check_end(self.undisturbed[name])

    @contextmanager
    def life(self, before=None, *, within=None, created=True):
        """One that has come as far as the step named `before`."""
        folder, url = self.undisturbed[before].saved if before else (self._folder / "empty", None)
        folder, url = self._copy(folder, url, within, created)
        life = Life(folder, self._receiver, url)
        try:
            yield life
        finally:
            life.disconnect()
        if url:
            self.server.drop(url)

    def _copy(self, folder, template, within=None, created=True):
        url = self.server and self.server.new_url()
        if url and created:
            self.server.create(url, template)
        return shutil.copytree(folder, (within or self._folder) / str(next(self._numbers))), url
