"""A report as one self-contained page, with the figures and tables that its template shows. All text is escaped."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from numpy.typing import NDArray

from shoalcast.core.plotting import as_png


class Report:
    """Renders one of `templates/`. The macros in `parts.html` hand each section, table and figure back to it."""

    def __init__(self, template: str, *, simulated: bool, **context: object) -> None:
        self.simulated = simulated
        self.headings: list[str] = []
        self.tables: dict[str, dict[str, NDArray[Any]]] = {}  # Columns by name, for tables/NAME.csv
        self.figures: dict[str, bytes] = {}  # For figures/NAME.png
        self.html = TEMPLATES.get_template(template).render(report=self, **context)

    def add_section(self, heading: str) -> int:
        self.headings.append(heading)
        return len(self.headings) - 1

    def add_table(self, name: str, rows: Sequence[object], only: Sequence[str]) -> list[Mapping[str, Any]]:
        """Rows are dataclasses or mappings. Gives them as mappings."""
        mappings = [row if isinstance(row, Mapping) else _fields_of(row) for row in rows]
        keys = only if only and rows else dict.fromkeys(key for row in mappings for key in row)
        self.tables[name] = {key: _column([row.get(key) for row in mappings]) for key in keys}
        return mappings

    def add_figure(self, name: str, figure: Figure) -> str:
        """Gives it as base64."""
        self.figures[name] = as_png(figure, simulated=self.simulated)
        return b64encode(self.figures[name]).decode()


def json_of(result: object) -> Any:
    """Plain lists, dictionaries and numbers, with None for what is not finite."""
    text = json.dumps(result, default=lambda other: _fields_of(other) if is_dataclass(other) else other.tolist())
    return json.loads(text, parse_constant=lambda _: None)


def _fields_of(row: object) -> dict[str, Any]:
    """A field whose name is a keyword, such as `from`, is declared with a last underscore."""
    return {name.removesuffix("_"): value for name, value in vars(row).items()}


def _column(values: list[Any]) -> NDArray[Any]:
    if all(value is None or isinstance(value, int | float | np.number | np.bool_) for value in values):
        return np.array([np.nan if value is None else value for value in values])
    return np.array(["" if value is None else str(value) for value in values])


def _cell(value: Any, digits: int) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{value:.0e}" if 0 < abs(float(value)) < 0.5 * 10**-digits else f"{value:,.{digits}f}"
    return str(value)


TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.filters |= {"cell": _cell, "number": format}
