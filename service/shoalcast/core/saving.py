"""Writing a file so that a reader sees all of it or the one before, even after a crash."""

import os
import sys
import tempfile
import zlib
from pathlib import Path

from shoalcast.core.errors import ShoalcastError

_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def save(path: Path, content: bytes) -> None:
    """The file is readable by its owner alone. Pipes, devices and open descriptors are written to, never replaced."""
    if path.is_dir():
        raise ShoalcastError(f"{path} is a folder. Name a file.")
    try:
        if path.exists() and (path.parent in _STREAM_FOLDERS or not path.is_file()):
            _pour(path, content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        # A failed write names no file, and a failed draft names one that the user never asked for.
        raise OSError(error.errno, error.strerror, str(path)) from error


def clear_drafts(path: Path) -> None:
    """Those of this file that killed writers left. Nobody may be saving it."""
    for draft in path.parent.glob(f"{_draft_prefix(path)}*"):
        draft.unlink()


def _draft_prefix(path: Path) -> str:
    return f".draft-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=_draft_prefix(path))
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise


def _pour(path: Path, content: bytes) -> None:
    is_stdout = os.path.samestat(path.stat(), os.fstat(1))
    with os.fdopen(os.dup(1), "wb") if is_stdout else path.open("ab") as stream:
        stream.write(content)
    if is_stdout:
        # Anything printed after the file would become part of it.
        sys.stdout = sys.stderr
