"""The column that plays each role in a table."""

import re
from collections.abc import Callable, Sequence

from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.logbooks.readers.cells import Row, listed, normalised, quoted, text_of
from shoalcast.logbooks.readers.headings import Heading, name_key
from shoalcast.logbooks.readers.vocabulary import HEMISPHERES, KILOGRAMS, MINUTES, SECONDS

REQUIRED = {"date": "date", "lat": "latitude", "lon": "longitude", "catch": "catch"}
SAMPLE_ROWS = 200
_ALSO_CODES = ("t", "g", "mt", "tm", "tn")


def find_column(names: list[str], name: str, option: str) -> int:
    for key in (text_of, name_key):
        found = [index for index, known in enumerate(names) if known and key(known) == key(name)]
        if len(found) > 1:
            raise ShoalcastError(f"{option}: {len(found)} columns are called {quoted(name)}. Rename all but one.")
        if found:
            return found[0]
    hint = suggest(name, filter(None, names))
    listing = f" The columns are {listed(names)}." if hint.endswith("?") else ""
    raise ShoalcastError(f"{option}: no column is called {quoted(name)}. {hint}{listing}")


def assign_roles(
    names: list[str], headings: list[Heading], rows: Sequence[Row], named: dict[str, str]
) -> dict[str, int]:
    """`named` holds the columns that the user has chosen."""
    roles = {role: find_column(names, name, f"--{role}-column") for role, name in named.items()}
    columns = _Columns(headings, rows[:SAMPLE_ROWS], roles)
    columns.find_date()
    columns.find_required()
    columns.find_optional()
    columns.find_parts_of_angles()
    return roles


class _Columns:
    """Fills in `roles`, by the headings and, where those do not say, by what the columns hold."""

    def __init__(self, headings: list[Heading], sample: Sequence[Row], roles: dict[str, int]) -> None:
        self._headings, self._sample, self._roles = headings, sample, roles
        self._sides = {axis: self._hemispheres(axis) for axis in ("lat", "lon")}

    def find_date(self) -> None:
        years, months = self._best("year"), self._best("month")
        dates = [self._roles["date"]] if "date" in self._roles else self._best("date")
        days = [index for index in dates if self._holds(index, _is_day)] if dates else self._best("day")
        if years and months and days:
            self._roles.update(year=years[0], month=months[0], date=days[0])
        elif not dates and (stand_ins := days or self._best("time")):
            self._roles["date"] = stand_ins[0]

    def find_required(self) -> None:
        roles = self._roles
        if not (self._best("lat") or self._best("lon") or roles.keys() & {"lat", "lon"}) and self._best("position"):
            roles["lat"] = roles["lon"] = self._best("position")[0]
        candidates = {role: self._best(role) for role in REQUIRED if role not in roles}
        for role, found in sorted(candidates.items(), key=lambda item: bool(item[1])):
            if not found:
                raise ShoalcastError(
                    f"No {REQUIRED[role]} column is recognised among {listed(each.text for each in self._headings)}. "
                    f"Name it with --{role}-column."
                )
            if len(found) > 1:
                raise ShoalcastError(
                    f"Several columns could be the {REQUIRED[role]}: "
                    f"{listed(self._headings[each].text for each in found)}. Choose one with --{role}-column."
                )
            roles[role] = found[0]

    def find_optional(self) -> None:
        for role in ("time", "vessel", "effort", "unit"):
            stage = self._headings[self._roles["date"]].stage if role == "time" else None
            if role not in self._roles and (found := self._best(role, stage)):
                self._roles[role] = found[0]
        if "unit" not in self._roles and self._holds_units(beside := self._roles["catch"] + 1):
            self._roles["unit"] = beside

    def find_parts_of_angles(self) -> None:
        """Minutes, seconds and hemispheres. A column that does not name its axis counts only if both axes have one."""
        last = {axis: self._roles[axis] for axis in self._sides}
        for part, names in (("minutes", MINUTES | {"m"}), ("seconds", SECONDS | {"s"})):
            follows = all(self._continues(index, names | {axis}) for axis, index in last.items())
            for axis in last:
                found = self._best(f"{axis} {part}", self._headings[self._roles[axis]].stage)
                if found or follows:
                    last[axis] = self._roles[f"{axis} {part}"] = found[0] if found else last[axis] + 1
        for axis, sides in self._sides.items():
            if sides:
                self._roles[f"{axis} hemisphere"] = min(sides, key=lambda index: abs(index - self._roles[axis] - 0.5))

    def _holds_units(self, index: int) -> bool:
        """Under a header of its own, T or TM is more likely to be a grade or a gear."""
        return self._holds(index, KILOGRAMS.__contains__) and (
            self._headings[index].words <= {"catch", "uom"} or self._holds(index, lambda text: text not in _ALSO_CODES)
        )

    def _continues(self, index: int, names: frozenset[str]) -> bool:
        """Whether whole numbers are followed by sixtieths, under one of `names` or under no name."""
        return (
            self._holds(index + 1, _is_sixtieths)
            and index + 1 not in self._roles.values()
            and self._headings[index + 1].words <= names
            and self._holds(index, lambda text: text.strip("-°'").isdecimal())
        )

    def _best(self, role: str, stage: int | None = None) -> list[int]:
        taken = {*self._roles.values(), *self._sides["lat"], *self._sides["lon"]}
        ranks = {
            index: _rank(heading, stage)
            for index, heading in enumerate(self._headings)
            if heading.role == role and index not in taken
        }
        lowest = min(ranks.values(), default=None)
        return [index for index, rank in ranks.items() if rank == lowest]

    def _hemispheres(self, axis: str) -> list[int]:
        letters = {name for name, (own_axis, _) in HEMISPHERES.items() if own_axis == axis}
        headed = (index for index, heading in enumerate(self._headings) if heading.may_head_hemispheres)
        return [index for index in headed if self._holds(index, letters.__contains__)]

    def _holds(self, index: int, fits: Callable[[str], bool]) -> bool:
        """Whether there is such a column, and most of its values fit."""
        values = [text for row in self._sample if index < len(self._headings) and (text := normalised(row[index]))]
        return 2 * sum(map(fits, values)) > len(values)


def _rank(heading: Heading, stage: int | None) -> tuple[bool, int, int]:
    """Lowest first: a usual name, then the start of the haul (or the given stage), then the surer name."""
    return heading.certainty > 1, heading.stage if stage is None else abs(heading.stage - stage), heading.certainty


def _is_day(text: str) -> bool:
    return text.isdecimal() and len(text) <= 2


def _is_sixtieths(text: str) -> bool:
    return bool(re.fullmatch(r"[0-5]?\d(?:[.,]\d*)?['\"]?", text))
