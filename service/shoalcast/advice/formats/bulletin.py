"""Three days' grounds as plain ASCII, small enough for radio mail."""

import quopri
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

from shoalcast.advice.archive.runs import Run
from shoalcast.advice.formats import BULLETIN_DAYS
from shoalcast.advice.grounds import SCOUTING, Ground, read_grounds
from shoalcast.advice.kilograms import radio_words
from shoalcast.advice.sheets import Sheet, why_no_grounds
from shoalcast.core.shapes import degrees_and_minutes
from shoalcast.core.text import printable, without_accents
from shoalcast.core.times import LEADS

_MAX_BYTES = 2000
_ID_BYTES = 50
"""For the line that ends a message."""


def as_text(sheet: Sheet) -> bytes:
    days = read_grounds(sheet.connection, sheet.run, LEADS[sheet.lead : sheet.lead + BULLETIN_DAYS])
    return f"{fitted(partial(_lines, sheet, days))}\n".encode("ascii")


def fitted(lines: Callable[[int], Iterable[str]], counts: Sequence[int] = (5, 4, 3, 2)) -> str:
    """To fit once mail has encoded it, it asks `lines` for fewer grounds, and only then cuts long lines short."""
    for width, most in product((_MAX_BYTES, 300, 150, 70), counts):
        body = "\n".join(_shortened(_in_ascii(line), width) for line in lines(most))
        if len(quopri.encodestring(body.encode()).replace(b"\n", b"\r\n")) <= _MAX_BYTES - _ID_BYTES:
            break
    return body


def title(run: Run) -> str:
    species = run.about["species"]
    return f"SHOALCAST {run.fishery}{f': {species}' * (species != run.fishery)}"


def _lines(sheet: Sheet, days: Mapping[int, list[Ground]], most: int) -> Iterator[str]:
    run = sheet.run
    yield from filter(None, (title(run), sheet.origin, sheet.meaning, sheet.range_note))
    yield from (f"! {flag}" for flag in run.flags.values())
    for lead, grounds in days.items():
        yield from ("", f"{run.valid_date(lead):%a %Y-%m-%d}")
        yield from (_line(ground, run) for ground in grounds[:most])
        if not grounds:
            yield why_no_grounds(run, lead)
    if run.about["credit"]:
        yield from ("", f"Data: {run.about['credit']}")


def _line(ground: Ground, run: Run) -> str:
    """What matters most comes first, since the end of a long line may be cut."""
    place = f"{ground.rank} {ground.id} {degrees_and_minutes(ground.lat, ground.lon)}"
    place += " scouting" * (ground.kind == SCOUTING)
    usual = "" if ground.usual is None else f" (usual {ground.usual:.0%})"
    chance = f"{place} {ground.probability:.0%}{usual} {ground.confidence} conf"
    change = "" if ground.change.status == "first" else ground.change.text
    return ", ".join(filter(None, [chance, radio_words(ground, run.expected_per), change]))


def _in_ascii(text: str) -> str:
    return printable(without_accents(text)).encode("ascii", "replace").decode()


def _shortened(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[: width - 3]}..."
