"""Three days' grounds as plain ASCII, small enough for radio mail."""

import unicodedata
from collections.abc import Iterator, Mapping
from itertools import product

from shoalcast.core.times import LEADS
from shoalcast.products.grounds import Ground, read_grounds
from shoalcast.products.shapes import degrees_and_minutes
from shoalcast.products.sheets import BULLETIN_DAYS, Sheet, why_no_grounds

MAX_BYTES = 2000


def as_text(sheet: Sheet) -> bytes:
    """To fit, it gives fewer grounds a day, and only then cuts long notes short."""
    days = read_grounds(sheet.connection, sheet.run, LEADS[sheet.lead : sheet.lead + BULLETIN_DAYS])
    for width, most in product((MAX_BYTES, 300, 150, 70), (5, 4, 3, 2)):
        lines = [shortened(in_ascii(line), width) for line in _lines(sheet, days, most)]
        if len("\r\n".join([*lines, ""])) <= MAX_BYTES:  # Mail ends each line with two bytes.
            break
    return "\n".join([*lines, ""]).encode("ascii")


def _lines(sheet: Sheet, days: Mapping[int, list[Ground]], most: int) -> Iterator[str]:
    run = sheet.run
    yield from (f"SHOALCAST {run.fishery}: {run.about['species']}", sheet.origin, sheet.meaning)
    yield from (f"! {flag}" for flag in run.flags.values())
    for lead, grounds in days.items():
        yield from ("", f"{run.valid_date(lead):%a %Y-%m-%d}")
        for ground in grounds[:most]:
            chance = f"{ground.probability:.0%} (usual {ground.usual:.0%}) {ground.confidence} conf"
            change = "" if ground.change["status"] == "first" else f", {ground.change['text']}"
            yield f"{ground.rank} {ground.id} {degrees_and_minutes(ground.lat, ground.lon)} {chance}{change}"
        if not grounds:
            yield why_no_grounds(run, lead)
    if run.about["credit"]:
        yield from ("", f"Data: {run.about['credit']}")


def in_ascii(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(letter if letter.isprintable() else " " for letter in letters).encode("ascii", "replace").decode()


def shortened(line: str, width: int) -> str:
    return line if len(line) <= width else f"{line[: width - 3]}..."
