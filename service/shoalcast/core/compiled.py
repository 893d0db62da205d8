"""Compiled loops, and spreading them over the cores."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_REORDER = {"reassoc", "contract", "nsz"}


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk."""
    return cast(Function, _Loop(function))


def vectorised(function: Function) -> Function:
    """Like `compiled`, but free to reorder and fuse arithmetic, which lets sums use the processor's wide registers."""
    return cast(Function, _Loop(function, fastmath=_REORDER))


class _Loop:
    """Imports Numba at the first call, so that a command which runs no loop is spared its time and memory."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.function, self.options = function, options

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._dispatcher(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one loop calls another."""
        return self._dispatcher._numba_type_

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        dispatcher = numba.njit(nogil=True, error_model="numpy", **self.options)(self.function)
        with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
            dispatcher.enable_caching()
        return dispatcher


def in_parallel(work: Callable[[slice], object], count: int, *, least: int = 2048) -> None:
    """Call `work` on slices of `range(count)`, each at least `least` long, one for each core.

    Plain threads, because Numba's own pool needs OpenMP or TBB to be safe inside a threaded server.
    """
    if (parts := min(CORES, count // least)) <= 1:
        work(slice(0, count))
        return
    slices = [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]
    others = [_threads(os.getpid()).submit(work, part) for part in slices[1:]]
    try:
        work(slices[0])
    finally:
        wait(others)
    for other in others:
        other.result()


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """A fork gets its own. Threads are made only as needed, and nested work must never have to wait for one."""
    return ThreadPoolExecutor(sys.maxsize)
