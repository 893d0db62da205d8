"""Writing a file so that a reader sees all of it or the one before."""

import os
import tempfile
from pathlib import Path

from shoalcast.core.errors import ShoalcastError


def save(path: Path, content: bytes) -> None:
    """The file is readable by its owner alone."""
    if path.is_dir():
        raise ShoalcastError(f"{path} is a folder. Name a file.")
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device, which must not be replaced.
        return
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
