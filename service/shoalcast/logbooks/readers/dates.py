"""Dates and times of day, however they are written."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.logbooks.readers.cells import BadCellError, Cell, normalised, quoted, words_in
from shoalcast.logbooks.readers.vocabulary import MONTHS

_EXCEL_EPOCH = date(1899, 12, 30)
FIRST_YEAR = 1905
"""An empty date cell is often saved as a day in 1900 or 1904."""
_YEAR_BEFORE_ERA = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988}
_ERA = re.compile(r"^(令和|平成|r|h) ?(\d\d?|元)(?=[-./年])")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")
_CLOCK = re.compile(
    r"(?<![\d:])(\d\d?) ?[:h时時] ?(\d\d)分?(?::?(\d\d)(?:[.,]\d+)?秒?)? ?(?:([ap])\.? ?m\b\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:[-+]\d\d:?(?:\d\d)?$)?"
)
_BARE_CLOCK = re.compile(r"(\d\d?)(?:[.,]?(\d\d)(\d\d)?)? ?(?:([ap])\.?m\.?|h|hrs|z|utc)?")
_TRAILING_CLOCK = re.compile(r"(\d{8}(?=t?\d{4})|\d+[-./]\w+[-./]\d+(?=[ t]))[ t]?(\d[\d.]* ?(?:[ap]m|z)?)")


def read_day(cell: Cell, order: str | None, today: date) -> float:
    """The day number of the date as written. `order` settles only what the cell leaves open."""
    text = _date_and_clock(cell)[0]
    if not text:
        raise BadCellError("no date is given")
    readings = _readings(text, today.year)
    if order in readings or "any" in readings:
        day = readings.get("any") or readings[order or ""]
    elif order or not (days := {readings[key] for key in ("dmy", "mdy") if key in readings}):
        raise BadCellError(f"date {quoted(cell)} cannot be read" + (f" in the order {order}" if readings else ""))
    elif len(days) == 1:
        day = days.pop()
    else:
        raise ShoalcastError(
            f"The date {quoted(cell)} could be {readings['dmy']:%d %B} or {readings['mdy']:%d %B}, and the file's "
            "other dates do not settle it. Give --date-order dmy or --date-order mdy."
        )
    if day > today + timedelta(1):
        raise BadCellError(f"date {quoted(cell)} is in the future")
    return day_number(day)


def open_readings(cells: Iterable[Cell], today: date) -> list[dict[str, date]]:
    """For each distinct date whose spelling leaves the order open, what it means in each order that is possible."""
    texts = {_date_and_clock(cell)[0] for cell in cells if isinstance(cell, str)}
    return [found for text in texts if (found := _readings(text, today.year)) and "any" not in found]


def proven_orders(readings: list[dict[str, date]]) -> set[str]:
    """Of dmy and mdy, those that some date needs in order to exist."""
    possible = (found.keys() & {"dmy", "mdy"} for found in readings)
    return {order for orders in possible if len(orders) == 1 for order in orders}


def order_in_header(header: str) -> str | None:
    """As in 'Date (dd/mm/yyyy)'."""
    letters = re.sub(r"[-./_ ]", "", header.casefold())
    patterns = {"ymd": "yymmdd", "dmy": "ddmm|jjmm|dmy", "mdy": "mmdd|mdy"}
    return next((order for order, pattern in patterns.items() if re.search(pattern, letters)), None)


def check_year_is_last(readings: list[dict[str, date]], order: str, today: date) -> None:
    """21/09/13, 21/09/14 and 21/09/15 are days of one trip, not the same day of three years."""
    dates = [found for found in readings if order in found]
    if len(dates) < 2 or not all(found.get("ymd", date.max) <= today for found in dates):
        return
    year_first, year_last = ([found[key] for found in dates] for key in ("ymd", order))
    if (max(year_first) - min(year_first)) * 5 < max(year_last) - min(year_last):
        raise ShoalcastError(
            "The dates may start with a two-digit year. If so, add (yy/mm/dd) to the column's header or write the "
            "years in full. If not, give --date-order dmy or --date-order mdy."
        )


def check_not_half_converted(cells: Iterable[Cell], texts: list[date]) -> None:
    """Excel set for the other order turns the 1st to the 12th into wrong dates, and leaves later days as text."""
    converted = {date(cell.year, cell.month, cell.day) for cell in cells if isinstance(cell, date)}
    if not converted or not texts or max(day.day for day in converted) > 12 or min(day.day for day in texts) <= 12:
        return
    as_stored, swapped = [*texts, *converted], [*texts, *(date(day.year, day.day, day.month) for day in converted)]
    if len({(day.year, day.month) for day in swapped}) < len({(day.year, day.month) for day in as_stored}):
        raise ShoalcastError(
            "Excel seems to have swapped day and month in some dates: days up to the 12th are date cells, and later "
            "ones are text. Import the original CSV file, or correct the cells. If they are right, give --date-order."
        )


def join_date(year: Cell, month: Cell, day: Cell) -> str:
    """The cells of separate columns as one date, whose order cannot be mistaken."""
    name = normalised(month).removesuffix("月")
    if name.isdecimal():
        name = next((known for known, number in MONTHS.items() if number == int(name)), "?")
    return f"{normalised(day)} {name} {normalised(year)}".strip()


def with_separators(cells: list[Cell], order: str | None) -> list[Cell]:
    """Dates such as 130921 and 13092021, which lose their first zero in a spreadsheet and then pass for serials."""
    digits = {cell: text for cell in set(cells) if (text := normalised(cell)).isdecimal()}
    lengths = Counter(map(len, digits.values()))
    packed = 10 * lengths[6] > lengths[5] and 2 * (lengths[5] + lengths[6]) > len(set(cells))
    if lengths[8]:
        mended = {cell: f"0{text}" for cell, text in digits.items() if len(text) == 7}
    elif packed and order:
        padded = {cell: text.zfill(6) for cell, text in digits.items() if len(text) in (5, 6)}
        mended = {cell: f"{text[:2]}/{text[2:4]}/{text[4:]}" for cell, text in padded.items()}
    elif packed:
        raise ShoalcastError(
            "The dates are six digits, in an unknown order. Give --date-order dmy or --date-order mdy, or add "
            "(yymmdd) to the column's header."
        )
    else:
        return cells
    return [mended.get(cell, cell) for cell in cells]


def read_hour(date_cell: Cell, time_cell: Cell) -> float:
    """The hour of the day, from the time column or else the date's own cell. NaN if neither has one."""
    text = normalised(time_cell)
    if not text:
        text = _date_and_clock(date_cell)[1]
    elif _SERIAL.fullmatch(text) and not text.isdecimal():
        text = _date_and_clock(text)[1]
    if not text:
        return float("nan")
    if re.fullmatch(r"0[.,](\d|\d{3,})", text) or (isinstance(time_cell, float) and 0 < time_cell < 1):
        return round(float(text.replace(",", ".")) * 1440) / 60
    if match := _CLOCK.search(text) or _BARE_CLOCK.fullmatch(re.sub(r"^(\d+[.,]\d)$", r"\g<1>0", text)):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[4]
        if hour <= 24 and minute < 60:
            afternoon = half == "p" or "下午" in text or "午後" in text
            return (hour % 12 + 12 * afternoon if half or afternoon else hour) + minute / 60
    raise BadCellError(f"time {quoted(text)} cannot be read")


def _date_and_clock(cell: Cell) -> tuple[str, str]:
    text = _ERA.sub(lambda era: str(_YEAR_BEFORE_ERA[era[1]] + int(era[2].replace("元", "1"))), normalised(cell))
    text = re.sub(r"(?<=\d{4}):(?=\d\d:)", " ", text)
    if serial := _SERIAL.fullmatch(text):
        return serial[1], f"0{serial[2]:0<4}" if serial[2] else ""
    if ":" not in text and (trailing := _TRAILING_CLOCK.fullmatch(text)):
        return trailing[1], trailing[2]
    if clock := _CLOCK.search(text):
        return (text[: clock.start()].removesuffix("t") + " " + text[clock.end() :]).strip(), text
    return text, ""


@lru_cache(maxsize=20_000)
def _readings(text: str, this_year: int) -> dict[str, date]:
    """The dates that a text can mean, by the order that each assumes, or under 'any' if it assumes none."""
    if re.fullmatch(r"[1-9]\d{4}", text):
        return {"any": _EXCEL_EPOCH + timedelta(int(text))}
    readings = {}
    for order, (year, month, day) in _arrangements(text).items():
        full_year = int(year)
        if len(year) == 2:
            full_year += 2000 if 2000 + full_year <= this_year + 10 else 1900
        if len(year) in (2, 4) and full_year >= FIRST_YEAR:
            with suppress(ValueError, OverflowError):
                readings[order] = date(full_year, int(month), int(day))
    return readings


def _arrangements(text: str) -> dict[str, tuple[str, str, str]]:
    """Year, month and day."""
    numbers = re.findall(r"\d+", text)
    months = [str(MONTHS[word]) for word in words_in(text) if word in MONTHS]
    if months and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        # The last name, since a Spanish or French Tuesday is shortened to 'mar'.
        return {"any": (year, months[-1], day)}
    if len(text) == 8 and text.isdecimal():
        year_first = text[:2] in ("19", "20") and int(text[4:6]) <= 12
        numbers = [text[:4], text[4:6], text[6:]] if year_first else [text[:2], text[2:4], text[4:]]
    if len(numbers) != 3:
        return {}
    first, second, third = numbers
    if len(first) == 4 or "年" in text:
        return {"any": (first, second, third)}
    return {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
