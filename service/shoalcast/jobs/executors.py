"""Runs pure tasks on this machine's cores or on a Dask cluster, and keeps their results so that a job can resume."""

import hashlib
import io
import pickle
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np

import shoalcast
from shoalcast.core.compiled import CORES
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.extras import import_extra
from shoalcast.core.tasks import Arrays, Executor, Shared, Task
from shoalcast.models.learners import library_versions
from shoalcast.products.saving import save

CONNECT_SECONDS = 10
WORKER_SECONDS = 120
SHARED_ROOMS = ("core", "features", "forecast", "models")

Progress = Callable[[str, float], None]
Finished = Generator[tuple[int, Arrays], None, None]
Backend = Callable[[partial[Arrays], Mapping[int, Any]], Finished]


@contextmanager
def open_executor(
    scheduler: str | None = None, *, checkpoints: Path | None = None, progress: Progress = lambda label, share: None
) -> Iterator[Executor]:
    """Local cores, unless given a Dask scheduler's address. Results are kept in the `checkpoints` folder, if any."""
    if scheduler is None:
        yield _Resuming(_on_cores, checkpoints, progress)
    else:
        with _connect(scheduler) as client:
            yield _Resuming(partial(_on_cluster, client), checkpoints, progress)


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
        paths = _checkpoint_paths(self.folder, work, shared, tasks) if self.folder else []
        results = {index: kept for index, path in enumerate(paths) if (kept := _load(path)) is not None}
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
                        _keep(paths[index], results[index])
                    done += costs[index]
                    self.progress(label, done / total if len(results) < len(tasks) else 1)
        return [results[index] for index in range(len(tasks))]


def _checkpoint_paths(folder: Path, work: Callable[..., Arrays], shared: object, tasks: Sequence[object]) -> list[Path]:
    """Named for everything that decides a result: the code, the libraries and both arguments."""
    common = joblib.hash((work, _code_digest(work.__module__), library_versions(), shared), "sha1")
    return [folder / f"{joblib.hash((common, task), 'sha1')}.npz" for task in tasks]


@cache
def _code_digest(module: str) -> str:
    root = Path(shoalcast.__file__).parent
    rooms = sorted({*SHARED_ROOMS, *module.split(".")[1:2]})
    sources = (path.read_text("utf-8") for room in rooms for path in sorted((root / room).rglob("*.py")))
    return hashlib.sha256("".join(sources).encode()).hexdigest()


def _keep(path: Path, result: Arrays) -> None:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **result)
    save(path, content.getvalue())


def _load(path: Path) -> Arrays | None:
    """None if it is missing or damaged: the task then runs again."""
    try:
        with path.open("rb") as stream:
            return dict(np.load(stream))
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        return None


def _on_cores(work: partial[Arrays], tasks: Mapping[int, Any]) -> Finished:
    """Threads: the learners and compiled loops release the interpreter, and nothing is copied."""
    pool = ThreadPoolExecutor(CORES)
    try:
        futures = {pool.submit(work, task): index for index, task in tasks.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "cluster", "--scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShoalcastError(
            f"No Dask scheduler answers at '{address}'. Give the address that `dask scheduler` printed, such as "
            "tcp://127.0.0.1:8786, or leave out --scheduler to use this machine."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise ShoalcastError(f"The scheduler has no workers. Start some: dask worker {address}") from error
        yield client


def _on_cluster(client: Any, work: partial[Arrays], tasks: Mapping[int, Any]) -> Finished:
    import distributed

    # A task's result, where scattered data would die with its workers. As bytes, so that Dask does not look inside.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        bound = client.submit(_unpack, pickle.dumps(work), _code_digest(work.func.__module__), pure=False)
    futures = {client.submit(_call, bound, pickle.dumps(task), pure=False): index for index, task in tasks.items()}
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures.pop(future), future.result()
    except (distributed.KilledWorker, distributed.client.FutureCancelledError, ModuleNotFoundError) as error:
        raise ShoalcastError(
            f"The cluster could not finish: {error} Check that its scheduler is up, and that each machine has enough "
            "memory and this version of Shoalcast with the same extras. Then repeat the command."
        ) from error


def _unpack(packed: bytes, digest: str) -> partial[Arrays]:
    work: partial[Arrays] = pickle.loads(packed)
    if _code_digest(work.func.__module__) != digest:
        raise ShoalcastError("A worker runs another version of Shoalcast. Install this one there, and restart it.")
    return work


def _call(work: partial[Arrays], task: bytes) -> Arrays:
    return work(pickle.loads(task))
