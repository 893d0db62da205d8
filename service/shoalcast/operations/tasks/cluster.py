"""Running pure tasks on a Dask cluster."""

import pickle
import warnings
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.extras import import_extra
from shoalcast.core.tasks import Arrays
from shoalcast.operations.tasks.checkpoints import code_digest

CONNECT_SECONDS = 10
WORKER_SECONDS = 120

Finished = Generator[tuple[int, Arrays], None, None]
"""Each task's number and result, as it ends."""


@contextmanager
def connect(address: str) -> Iterator[Any]:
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


def on_cluster(client: Any, work: partial[Arrays], tasks: Mapping[int, Any]) -> Finished:
    import distributed

    # A task's result, where scattered data would die with its workers. As bytes, so that Dask does not look inside.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        bound = client.submit(_unpack, pickle.dumps(work), code_digest(work.func.__module__), pure=False)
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
    if code_digest(work.func.__module__) != digest:
        raise ShoalcastError("A worker runs another version of Shoalcast. Install this one there, and restart it.")
    return work


def _call(work: partial[Arrays], task: bytes) -> Arrays:
    return work(pickle.loads(task))
