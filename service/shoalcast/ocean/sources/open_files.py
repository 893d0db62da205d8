"""Keeping the last files open from one variable to the next. Opening one takes longer than reading a day from it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from shoalcast.core.locks import NETCDF

Opened = TypeVar("Opened")
_MOST = 2
"""A day's delivery is an analysis and a forecast. An open file may hold off its writer, so keep no more."""
_held: ContextVar[dict[Path, tuple[object, Any, ExitStack]]] = ContextVar("open files")


@contextmanager
def files_kept_open() -> Iterator[None]:
    token = _held.set({})
    try:
        yield
    finally:
        for path in list(_held.get()):
            _close(path)
        _held.reset(token)


@contextmanager
def reopened(path: Path, opener: Callable[[Path], AbstractContextManager[Opened]]) -> Iterator[Opened]:
    """The file as it was last opened, if it has not changed since and files are being kept open."""
    with NETCDF, ExitStack() as stack:
        if _held.get(None) is None:
            stack.enter_context(files_kept_open())
        held, stat = _held.get(), path.stat()
        mark = (stat.st_ino, stat.st_mtime_ns, stat.st_size)
        if path in held and held[path][0] != mark:
            _close(path)
        if path not in held:
            if len(held) == _MOST:
                _close(next(iter(held)))
            closing = ExitStack()
            held[path] = mark, closing.enter_context(opener(path)), closing
        yield held[path][1]


def _close(path: Path) -> None:
    with NETCDF:
        _held.get().pop(path)[2].close()
