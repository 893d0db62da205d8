"""Runs pure tasks on this machine's cores or on a Dask cluster, and keeps their results so that a job can resume."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoalcast.core.compiled import CORES
from shoalcast.core.tasks import Arrays, Executor, Shared, Task
from shoalcast.operations.tasks.checkpoints import checkpoint_paths, load_checkpoint, save_checkpoint
from shoalcast.operations.tasks.cluster import Finished, connect, on_cluster

Progress = Callable[[str, float], None]
Backend = Callable[[partial[Arrays], Mapping[int, Any]], Finished]


@contextmanager
def open_executor(
    scheduler: str | None = None, *, checkpoints: Path | None = None, progress: Progress = lambda label, share: None
) -> Iterator[Executor]:
    """Local cores, unless given a Dask scheduler's address. Results are kept in the `checkpoints` folder, if any."""
    if scheduler is None:
        yield _Resuming(_on_cores, checkpoints, progress)
    else:
        with connect(scheduler) as client:
            yield _Resuming(partial(on_cluster, client), checkpoints, progress)


@dataclass(frozen=True)
class _Resuming:
    backend: Backend
    folder: Path | None
    progress: Progress

    def map(
        self,
        label: str,
        work: Callable[[Shared, Task], Arrays],
        shared: Shared,
        tasks: Sequence[Task],
        *,
        costs: Sequence[float] | None = None,
    ) -> list[Arrays]:
        paths = checkpoint_paths(self.folder, work, shared, tasks) if self.folder else []
        results = {index: kept for index, path in enumerate(paths) if (kept := load_checkpoint(path)) is not None}
        pending = {index: task for index, task in enumerate(tasks) if index not in results}
        if pending:
            costs = [1.0] * len(tasks) if costs is None else costs
            # Of the work that was left, so that time remaining is right after resuming.
            done, total = 0.0, sum(costs[index] for index in pending)
            self.progress(label, 0)
            with closing(self.backend(partial(work, shared), pending)) as finished:
                for index, result in finished:
                    results[index] = {name: np.asarray(array) for name, array in result.items()}
                    if paths:
                        save_checkpoint(paths[index], results[index])
                    done += costs[index]
                    self.progress(label, done / total if len(results) < len(tasks) else 1)
        return [results[index] for index in range(len(tasks))]


def _on_cores(work: partial[Arrays], tasks: Mapping[int, Any]) -> Finished:
    """Threads: the learners and compiled loops release the interpreter, and nothing is copied."""
    pool = ThreadPoolExecutor(CORES)
    try:
        futures = {pool.submit(work, task): index for index, task in tasks.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)
