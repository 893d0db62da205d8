"""Recording how long a recurring step took, and whether it worked."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from time import perf_counter

from shoalcast.db.database import DatabaseError
from shoalcast.monitoring.steps.tables import steps
from shoalcast.project import Project

log = logging.getLogger(__name__)


@contextmanager
def timed(project: Project, step: str, subject: str, now: datetime) -> Iterator[None]:
    """`subject` is a region, a fishery, or empty. Enter it outside any transaction: it writes one of its own."""
    start = perf_counter()
    try:
        yield
    except Exception:
        _record(project, step, subject, now, perf_counter() - start, failed=True)
        raise
    _record(project, step, subject, now, perf_counter() - start, failed=False)


def _record(project: Project, step: str, subject: str, now: datetime, seconds: float, *, failed: bool) -> None:
    values = {"seconds": seconds, "last_failure" if failed else "last_success": now + timedelta(seconds=seconds)}
    in_a_row = steps.c.failures_in_a_row + 1 if failed else 0
    update = steps.update().where(steps.c.step == step, steps.c.subject == subject)
    try:
        with project.db.write("steps") as connection:
            if not connection.execute(update.values(failures_in_a_row=in_a_row, **values)).rowcount:
                first = {"step": step, "subject": subject, "failures_in_a_row": int(failed)}
                connection.execute(steps.insert().values(first | values))
    except Exception as error:
        about = {"action": "step_not_recorded", "step": step, "subject": subject}
        log.warning("%s", error, exc_info=not isinstance(error, DatabaseError), extra=about)
