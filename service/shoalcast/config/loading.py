"""Reading shoalcast.toml."""

import io
import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from shoalcast.config.settings import Settings
from shoalcast.core.errors import ShoalcastError

MAX_BYTES = 200_000
MAX_LINE = 10_000
_FORMS = {
    "[key]": "a name of letters, digits, _ and -; a destination's is in lower case, without -",
    "bbox": "[west, south, east, north], such as [145, 35, 163, 45]",
    "history_from": "a date, such as 2014-01-01, from 1900 on",
    "depths": "[top, bottom] in metres, such as [0, 200]",
    "season": "a list of months, such as [4, 5, 6]",
    "timezone": 'a zone\'s name, such as "Asia/Tokyo"',
}
"""What to write, where the validator's own words would not say."""
_SLIPS = {
    "[“”„‘’«»]": 'Use straight quotation marks (").',
    r"\\": "Write paths with /, or put them in single quotes.",
    r"[^\S \t]": "It has a non-breaking or wide space. Type it again.",
    r"= *-?\d+,\d": "Use a decimal point.",
    r"= *(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"= *(?!true|false)[^\W\d]": "Put text in quotation marks.",
}
"""What a word processor or another language leaves in a line that is not TOML."""


def load_settings(path: Path) -> Settings:
    if path.is_dir():
        raise ShoalcastError(f"'{path}' is a folder. Name the file, as in --config {path / 'shoalcast.toml'}")
    if not path.is_file():
        raise ShoalcastError(f"There is no {path}. Write one with `shoalcast init`, or name it with --config.")
    try:
        settings = Settings.model_validate(_parse(path))
    except ValidationError as error:
        faults = dict.fromkeys(map(_explained, error.errors()))
        raise ShoalcastError(f"In {path}, " + "\n  and ".join(faults)) from error
    _refuse_shared_inboxes(settings, path)
    return settings


def _parse(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES or max(map(len, content.splitlines()), default=0) > MAX_LINE:
        raise ShoalcastError(
            f"{path} is past the limit of {MAX_BYTES:,} bytes, or {MAX_LINE:,} in a line. Is it the right file?"
        )
    try:
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
        return tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise ShoalcastError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError:
        raise ShoalcastError(f"{path} is nested too deeply. No setting has more than a few levels.") from None
    except ValueError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else ""
        advice = next((advice for slip, advice in _SLIPS.items() if re.search(slip, line)), "")
        raise ShoalcastError(f"{path} is not valid TOML: {error}. {advice}".strip()) from error


def _explained(fault: Mapping[str, Any]) -> str:
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    place = ".".join(key for key in keys if key != "[key]") or "top level"
    if fault["type"] == "model_type" and keys[-2:-1] == ["variables"]:
        return f'{place}: give its source, as in {keys[-1]} = {{ files = "ocean/*.nc" }}.'
    if fault["type"] != "value_error" and keys and keys[-1] in _FORMS:
        return f"{place}: give {_FORMS[keys[-1]]}."
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


def _refuse_shared_inboxes(settings: Settings, path: Path) -> None:
    """Every file in an inbox is taken for that fishery's logbook, and moved away."""
    uses = {path.parent.resolve(): "the folder of the configuration"}
    for name, fishery in settings.fishery.items():
        if fishery.output:
            uses.setdefault((path.parent / fishery.output).resolve(), f"the output folder of '{name}'")
    for name, fishery in settings.fishery.items():
        if fishery.inbox:
            if (inbox := (path.parent / fishery.inbox).resolve()) in uses:
                raise ShoalcastError(
                    f"In {path}, fishery.{name}.inbox is also {uses[inbox]}. Give it a folder of its own."
                )
            uses[inbox] = f"the inbox of '{name}'"
