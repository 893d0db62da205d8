"""A report as one self-contained page, which opens with its findings. All text is escaped."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from shoalcast.reports.figures import as_png

Row = Mapping[str, Any]
FOLD_AFTER_ROWS = 30
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
BANNER = '<p class="banner">SIMULATED data. Nothing here describes a real sea or fishery.</p>'
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 64rem; margin: 0 auto;
       padding: 0 1rem 3rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
.banner { position: sticky; top: 0; margin: 0; padding: .4rem; background: #F0E442; font-weight: bold;
          text-align: center }
.findings { background: #eef5fa; border-left: 4px solid #0072B2; padding: .6rem 1rem .6rem 2rem }
.findings li { margin: .4rem 0 }
nav a { margin-right: 1rem; display: inline-block; color: #005a8d }
figure { margin: 1.5rem 0; overflow-x: auto }
figcaption, summary { font-size: .9rem; color: #444; margin: .3rem 0 }
img { max-width: 100% }
table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #ddd; text-align: left }
th { border-bottom: 2px solid #888; vertical-align: bottom }
.number { text-align: right; white-space: nowrap }
"""


class Page:
    """Add findings, sections, text, tables and figures in reading order. Then save `files()` and `tables`."""

    def __init__(self, title: str, subtitle: str = "", *, simulated: bool = False) -> None:
        self.title, self.subtitle, self.simulated = title, subtitle, simulated
        self.findings: list[str] = []
        self.tables: dict[str, dict[str, NDArray[Any]]] = {}  # Columns by name, for tables/NAME.csv
        self._figures: dict[str, bytes] = {}
        self._headings: list[str] = []
        self._body: list[str] = []

    def finding(self, text: str) -> None:
        """Shown at the top, whenever it is added."""
        self.findings.append(text)

    def section(self, heading: str) -> None:
        self._body.append(f'<h2 id="section-{len(self._headings)}">{escape(heading)}</h2>')
        self._headings.append(heading)

    def text(self, paragraph: str) -> None:
        self._body.append(f"<p>{escape(paragraph)}</p>")

    def table(self, name: str, caption: str, rows: Sequence[Row], *, digits: int = 3) -> None:
        """None and NaN are empty cells. A long table starts folded."""
        keys = list(dict.fromkeys(key for row in rows for key in row))
        self.tables[name] = {key: _column([row.get(key) for row in rows]) for key in keys}
        kinds = {key: ' class="number"' if self.tables[name][key].dtype.kind in "if" else "" for key in keys}
        head = "".join(f'<th scope="col"{kinds[key]}>{escape(key)}</th>' for key in keys)
        lines = ("".join(f"<td{kinds[key]}>{_cell(row.get(key), digits)}</td>" for key in keys) for row in rows)
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(f'<tr>{x}</tr>' for x in lines)}</tbody></table>"
        if not rows:
            table = "None."
        elif len(rows) > FOLD_AFTER_ROWS:
            table = f"<details><summary>Show {len(rows):,} rows</summary>{table}</details>"
        self._body.append(f"<figure>{_caption('Table', len(self.tables), caption, f'{name}.csv')}{table}</figure>")

    def figure(self, name: str, caption: str, figure: Figure) -> None:
        self._figures[name] = png = as_png(figure, simulated=self.simulated)
        image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{b64encode(png).decode()}">'
        self._body.append(f"<figure>{image}{_caption('Figure', len(self._figures), caption, f'{name}.png')}</figure>")

    def files(self) -> dict[str, bytes]:
        """The figures and then the page, by their paths within the output folder."""
        figures = {f"figures/{name}.png": png for name, png in self._figures.items()}
        return figures | {"report.html": self._html().encode()}

    def _html(self) -> str:
        links = (f'<a href="#section-{k}">{escape(heading)}</a>' for k, heading in enumerate(self._headings))
        parts = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
            f"<title>{escape(self.title)}</title><style>{STYLE}</style></head><body>",
            BANNER if self.simulated else "",
            f"<h1>{escape(self.title)}</h1><p>{escape(self.subtitle)}</p>",
            f'<h2>Findings</h2><ul class="findings">{"".join(f"<li>{escape(x)}</li>" for x in self.findings)}</ul>',
            f"<nav>{' '.join(links)}</nav>",
            *self._body,
            "</body></html>",
        ]
        return "\n".join(parts)


def _caption(kind: str, number: int, caption: str, file: str) -> str:
    return f"<figcaption><b>{kind} {number}.</b> {escape(caption)} <code>{escape(file)}</code></figcaption>"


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
    return escape(str(value))
