"""Reading shoalcast.toml."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from shoalcast.config.settings import Settings
from shoalcast.core.errors import ShoalcastError


def load_settings(path: Path) -> Settings:
    if not path.is_file():
        raise ShoalcastError(f"There is no {path}. Write one with `shoalcast init`, or name it with --config.")
    try:
        return Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise ShoalcastError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ShoalcastError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise ShoalcastError(f"In {path}, " + "\n  and ".join(faults)) from error
