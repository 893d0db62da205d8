"""Imported by the parent that commands are forked from, to load the libraries and compiled loops that they need."""

import gc
import io
import os
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from shoalcast.core import compiled

# OpenMP's threads do not survive a fork. This comes before the imports that read it.
compiled.CORES = 1
os.environ["OMP_NUM_THREADS"] = "1"
_NOT_REHEARSED = (
    *("shoalcast.daemon", "shoalcast.operations.issuing.hindcast", "shoalcast.operations.tasks.executors"),
    *("shoalcast.web.app", "uvicorn"),
    *("rich.progress", "requests", "standardwebhooks", "psycopg2.extras", "sqlalchemy.dialects.postgresql.psycopg2"),
)


def _rehearse():
    from faults import story
    from faults.commands import enter

    quiet = io.StringIO()
    with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(quiet), redirect_stderr(quiet):
        story.begin(Path(folder))
        for name in ("ingest", "import", "train", "run", "closure"):
            with suppress(SystemExit):
                enter(story.STEPS[name].arguments, story.STEPS[name].now)


_rehearse()
for _module in _NOT_REHEARSED:
    import_module(_module)
gc.collect()
gc.freeze()
