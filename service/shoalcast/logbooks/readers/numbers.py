"""Numbers with any usual decimal mark and grouping, and the weights and durations written with them."""

import re
from collections.abc import Iterable

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.text import without_accents
from shoalcast.logbooks.readers.cells import BadCellError, Cell, normalised, quoted, signed
from shoalcast.logbooks.readers.vocabulary import HOURS, KILOGRAMS

_AMOUNT = re.compile(r"([-+]?) ?([\d.,](?:[\d.,' ]*[\d.,])?)(e[-+]?\d{1,2})? ?([^\W\d]*)\.?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"(?P<whole>\d+|[1-9]\d{{0,2}}(?P<gap>[{group}' ])(?:\d\d\d?(?P=gap))*\d{{3}}|(?=.\d))"
        rf"(?:[{mark}](?P<fraction>\d*))?"
    )
    for mark, group in (".,", ",.")
}
_CLOCK = re.compile(r"(\d{1,4}) ?[:h] ?([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?(?: ?min|m)?")


def decimal_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks that these amounts prove to be in use."""
    proven: set[str] = set()
    # Only the shape matters, and a column has few shapes.
    ones = str.maketrans("23456789", "1" * 8)
    for shape in {cell.translate(ones) for cell in cells if isinstance(cell, str)}:
        if match := _AMOUNT.fullmatch(normalised(shape)):
            possible = [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(match[2])]
            proven.update(possible if len(possible) == 1 else ())
    return proven


def likely_group_marks(cells: Iterable[Cell]) -> set[str]:
    """Beside 830, the last zero of 1.250 suggests thousands: decimals would be padded in both or in neither."""
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    if not any(text.isdecimal() and text != "0" for text in texts):
        return set()
    return {text[-4] for text in texts if text.endswith("0") and _EITHER_WAY.fullmatch(text)}


def read_catch(cell: Cell, mark: str | None, unit: float | None, *, unit_is_option: bool = False) -> float:
    """In kg. `unit` is the column's own, in kg; a unit in the cell overrules a header, but not an option."""
    amount, own_unit = _amount(cell, mark, KILOGRAMS, "catch")
    if own_unit and unit_is_option and own_unit != unit:
        raise ShoalcastError(f"The catch {quoted(cell)} is not in the unit given by --catch-unit. Leave that out.")
    return amount * (own_unit or unit or 1)


def read_effort(cell: Cell, mark: str | None, unit: float | None) -> float:
    """In hours if it is a duration whose unit is known; otherwise as written."""
    text = normalised(cell)
    if not text:
        return float("nan")
    if (effort := _clock_hours(text)) is None:
        amount, own_unit = _amount(cell, mark, HOURS, "effort")
        effort = amount * (own_unit or unit or 1)
    return effort or float("nan")


def names_a_time(cell: Cell, mark: str | None) -> bool:
    """Whether an effort that can be read is a duration by its own spelling, as 1:30 and 90 min are."""
    return _clock_hours(normalised(cell)) is not None or _amount(cell, mark, HOURS, "effort")[1] is not None


def _clock_hours(text: str) -> float | None:
    days, _, clock = text.rpartition(", ") if " day" in text else ("", "", text)
    if (match := _CLOCK.fullmatch(clock)) and (whole_days := re.fullmatch(r"(?:(\d+) days?)?", days)):
        return 24 * int(whole_days[1] or 0) + int(match[1]) + int(match[2]) / 60 + int(match[3] or 0) / 3600
    return None


def _amount(cell: Cell, mark: str | None, units: dict[str, float], what: str) -> tuple[float, float | None]:
    if isinstance(cell, float):
        value, unit = cell, ""
    elif not (text := signed(cell)):
        raise BadCellError(f"no {what} is given (write 0 for none)")
    elif match := _AMOUNT.fullmatch(text):
        sign, digits, exponent, unit = match.groups("")
        value = float(sign + _ungrouped(digits, mark, what) + exponent)
    else:
        raise BadCellError(f"{what} {quoted(cell)} is not a number")
    if unit and (unit := without_accents(unit)) not in units:
        raise BadCellError(f"{what} {quoted(cell)} has an unknown unit")
    if not 0 <= value < 1e12:
        raise BadCellError(f"{what} {quoted(cell)} is {'negative' if value < 0 else 'impossibly large'}")
    return abs(value), units.get(unit)


def _ungrouped(digits: str, mark: str | None, what: str) -> str:
    marks = ".,"
    if _EITHER_WAY.fullmatch(digits):
        if mark is None:
            raise ShoalcastError(
                f"The {what} '{digits}' could be {digits[:-4]}{digits[-3:]} or about {digits[:-4]}, and the rest of "
                "the file does not settle it. Give --decimal-mark . or --decimal-mark ,"
            )
        marks = mark
    for candidate in marks:
        if match := _WRITTEN_WITH[candidate].fullmatch(digits):
            return "".join(filter(str.isdecimal, match["whole"])) + "." + (match["fraction"] or "0")
    raise BadCellError(f"{what} {quoted(digits)} is not a number")
