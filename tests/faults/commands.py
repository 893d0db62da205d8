"""The real command line in processes of its own, which can be caught at any moment of their work.

Starting Python takes longer than most commands do, so they are forked from a parent that has already warmed up.
"""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine, Pool, event

from shoalcast.cli import main, options

PATIENCE = 120
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["faults.warm"])
_WRITES = ("INSERT", "UPDATE", "DELETE", "CREATE", "DROP")


class Moment(NamedTuple):
    kind: str
    subject: str
    time: float


class Command:
    """Moment 0 is before connecting and 1 the first statement. Then come writes, both sides of commits, and files.

    At moment number `catch_at` the command says so and, if it is to be `held`, waits to be released.
    """

    def __init__(self, folder, arguments, environment, now, catch_at=None, held=True):
        self._kept = tempfile.TemporaryDirectory()
        self._logs, (self._line, theirs) = Path(self._kept.name), FORKS.Pipe()
        orders = (folder, arguments, environment, now, self._logs, (theirs, catch_at, held))
        self._process = FORKS.Process(target=_live, args=orders, daemon=True)
        self._process.start()
        theirs.close()

    def caught(self, seconds=PATIENCE):
        """False if it ended before that moment."""
        try:
            return self._line.poll(seconds) and self._line.recv()
        except (EOFError, ConnectionResetError):
            return False

    def release(self):
        if self.is_running():
            self._line.send(True)

    def is_running(self, after=0):
        self._process.join(after)
        return self._process.is_alive()

    def kill(self):
        self._process.kill()
        self._process.join()

    def stop(self):
        self._process.terminate()

    def wait(self):
        """Its exit status."""
        if self.is_running(after=PATIENCE):
            self.kill()
            raise AssertionError(f"It hung after {self.moments[-3:]}: {self.said}")
        assert "Traceback" not in self.said, self.said
        return self._process.exitcode

    def succeed(self):
        assert self.wait() == 0, self.said

    @property
    def was_killed(self):
        return self._process.exitcode == -signal.SIGKILL

    @property
    def printed(self):
        return self._read("out")

    @property
    def said(self):
        return self._read("err")

    @property
    def log(self):
        return [json.loads(line) for line in self.said.splitlines() if line.startswith("{")]

    @property
    def moments(self):
        return [Moment(*json.loads(line)) for line in self._read("moments").splitlines()]

    def _read(self, name):
        return (self._logs / name).read_text() if (self._logs / name).exists() else ""


def enter(arguments, now):
    """The entry point, with the clock stopped so that two lives can be compared byte for byte."""
    options.datetime = type("Stopped", (datetime,), {"now": staticmethod(lambda zone: now)})
    sys.argv = ["shoalcast", *map(str, arguments)]
    main()


def _live(folder, arguments, environment, now, logs, catch):
    os.chdir(folder)
    os.environ.update(environment)
    out, err, trace = (
        os.open(logs / name, os.O_WRONLY | os.O_CREAT | os.O_APPEND) for name in ("out", "err", "moments")
    )
    os.dup2(out, 1)
    os.dup2(err, 2)
    (line, catch_at, held), numbers = catch, count()

    def moment(kind, subject=""):
        os.write(trace, f"{json.dumps([kind, subject, time.process_time()])}\n".encode())
        if next(numbers) == catch_at:
            line.send(True)
            if held:
                line.recv()

    _watch_database(moment)
    _watch_files(moment, str(folder))
    enter(arguments, now)


def _watch_database(moment):
    event.listen(Engine, "do_connect", lambda *_: moment("connecting"), once=True)
    event.listen(Engine, "after_cursor_execute", lambda *_: moment("reading"), once=True)

    @event.listens_for(Engine, "after_cursor_execute")
    def wrote(connection, cursor, statement, *_):
        verb, *words = statement.split()
        table = words[0] if verb == "UPDATE" else words[1] if verb in ("INSERT", "DELETE") else ""
        if verb in _WRITES and table != "steps" and (cursor.rowcount or ("RETURNING" in words and verb == "INSERT")):
            connection.info["wrote"] = True
            moment("uncommitted", f"{verb} {table}")

    @event.listens_for(Engine, "commit")
    def committing(connection):
        if connection.info.get("wrote"):
            moment("uncommitted", "all")

    @event.listens_for(Pool, "checkin")
    def ended(_, record):
        if record.info.pop("wrote", False):
            moment("committed")


def _watch_files(moment, folder):
    def audit(name, details):
        changes = name in ("os.rename", "os.remove") or (name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if changes and str(details[0]).startswith(folder):
            moment("file", name)

    sys.addaudithook(audit)
