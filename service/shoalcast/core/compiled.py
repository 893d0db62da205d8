"""Compiled loops, and spreading them over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def in_parallel(work: Callable[[slice], object], count: int, *, least: int = 2048) -> None:
    """Call `work` on slices of `range(count)`, each at least `least` long, one for each core.

    Plain threads, because Numba's own pool needs OpenMP or TBB to be safe inside a threaded server.
    """
    parts = max(1, min(CORES, count // least))
    slices = [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(work, slices))
