"""Libraries that are installed only on request."""

import shlex
import sys
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from shoalcast.core.errors import ShoalcastError


def import_extra(library: str, extra: str, purpose: str) -> ModuleType:
    """Each extra is one library, which is installed and imported under the same name."""
    try:
        return import_module(library)
    except ModuleNotFoundError as error:
        # Never `shoalcast[extra]`: that name would be looked up in a registry, where anyone may have taken it.
        command = shlex.join([*_installer(), library])
        raise ShoalcastError(f"{purpose} needs the '{extra}' extra. Install it: {command}") from error


def _installer() -> list[str]:
    """The command that adds a library to this very environment, whichever one the shell has active."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return ["pipx", "inject", Path(sys.prefix).name]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install"]
    if (metadata.distribution("shoalcast").read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable]
    return ["pip", "--python", sys.executable, "install"]
