"""Tasks' results, kept as files so that a job can resume."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import joblib

import shoalcast
from shoalcast.core.saving import save
from shoalcast.core.tasks import Arrays
from shoalcast.forecast.registry.store import pack, unpack
from shoalcast.learners.catalogue import library_versions

SHARED_ROOMS = ("core", "forecast", "learners")


def checkpoint_paths(folder: Path, work: Callable[..., Arrays], shared: object, tasks: Sequence[object]) -> list[Path]:
    """Named for everything that decides a result: the code, the libraries and both arguments."""
    common = joblib.hash((work, code_digest(work.__module__), library_versions(), shared), "sha1")
    return [folder / f"{joblib.hash((common, task), 'sha1')}.npz" for task in tasks]


@cache
def code_digest(module: str) -> str:
    root = Path(shoalcast.__file__).parent
    rooms = sorted({*SHARED_ROOMS, *module.split(".")[1:2]})
    sources = (path.read_text("utf-8") for room in rooms for path in sorted((root / room).rglob("*.py")))
    return hashlib.sha256("".join(sources).encode()).hexdigest()


def save_checkpoint(path: Path, result: Arrays) -> None:
    save(path, pack(result))


def load_checkpoint(path: Path) -> Arrays | None:
    """None if it is missing or damaged: the task then runs again."""
    try:
        return unpack(path.read_bytes())
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        return None
