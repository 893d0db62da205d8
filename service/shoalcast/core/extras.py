"""Libraries that are installed only on request."""

import shlex
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from shoalcast.core.errors import ShoalcastError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        checkout = Path(__file__).resolve().parents[3]
        here = (checkout / "service" / "shoalcast").is_dir()
        target = ["--editable", f"{checkout}[{extra}]"] if here else [f".[{extra}]"]
        command = shlex.join([sys.executable, "-m", "pip", "install", *target])
        where = "" if here else ", in Shoalcast's source folder"
        raise ShoalcastError(f"{purpose} needs the '{extra}' extra. Install it{where}: {command}") from error
