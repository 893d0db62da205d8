"""LightGBM on a machine that has no OpenMP runtime of its own."""

import ctypes
import sys
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import ModuleType

from shoalcast.core.errors import ShoalcastError

RUNTIME = "libgomp.so.1"


@cache
def import_lightgbm() -> ModuleType:
    """Use this in place of `import lightgbm`."""
    try:
        if sys.platform == "linux":
            _load_runtime()
        return import_module("lightgbm")
    except OSError as error:
        raise ShoalcastError(
            f"LightGBM could not be loaded: {error}. Install the OpenMP runtime (`apt install libgomp1`, "
            "`dnf install libgomp` or `brew install libomp`), or choose another learner."
        ) from error


def _load_runtime() -> None:
    try:
        ctypes.CDLL(RUNTIME)
    except OSError:
        for file in metadata.files("scikit-learn") or []:
            if file.name.startswith("libgomp"):
                _load_as_runtime(Path(str(file.locate())))


def _load_as_runtime(bundled: Path) -> None:
    """scikit-learn's wheel holds the same library under a private name. Load a copy that has its usual name back.

    The loader meets a dependency with any library already loaded whose embedded name matches, wherever it came from.
    """
    private = bundled.name.encode()
    with NamedTemporaryFile(suffix=RUNTIME) as copy:
        copy.write(bundled.read_bytes().replace(private, RUNTIME.encode().ljust(len(private), b"\0")))
        copy.flush()
        ctypes.CDLL(copy.name)
