"""A day's forecast as a chart to print or send."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.grid import Grid
from shoalcast.core.map_axes import frame, shade, show_layer, stretch_of

_LAND, _CLOSED, _GROUND = "#d9cba8", "#8c8c8c", "#d55e00"
_WIDTH, _MAP_WIDTH, _LINE = 12.0, 6.4, 0.16  # Inches.
_LEFT, _KEY = 0.7 / _WIDTH, 7.4 / _WIDTH
_DASHES = (0, (2.5, 1.5))


@dataclass(frozen=True)
class Mark:
    rank: int
    lat: float
    lon: float
    caption: str
    rings: Sequence[Sequence[Sequence[float]]]
    scouting: bool = False


@dataclass(frozen=True)
class Chart:
    grid: Grid
    probability: Floats
    unfamiliar: Bools
    closed: Bools
    water: Bools
    """On this grid or a finer one."""
    marks: Sequence[Mark]
    """Best first."""
    title: str
    notes: Sequence[str]
    heading: str = ""
    """Over the marks' captions."""


def draw_chart(chart: Chart) -> bytes:
    grid = chart.grid
    notes = [line for note in chart.notes for line in textwrap.wrap(note, 180)]
    map_height = min(7.0, max(3.8, _MAP_WIDTH * stretch_of(grid) * grid.rows / grid.columns))
    foot = 0.55 + _LINE * len(notes)
    height = foot + map_height + 0.55
    figure = Figure((_WIDTH, height), dpi=110)
    axes = figure.add_axes((_LEFT, foot / height, _MAP_WIDTH / _WIDTH, map_height / height))
    _draw_sea(axes, chart)
    _draw_marks(axes, chart)
    _draw_key(figure, axes, chart, (foot + map_height) / height)
    figure.text(_LEFT, 1 - 0.35 / height, chart.title, size=13, weight="bold", parse_math=False)
    figure.text(_LEFT, (foot - 0.4) / height, "\n".join(notes), size=8, va="top", linespacing=1.4, parse_math=False)
    stream = io.BytesIO()
    figure.savefig(stream, format="png", metadata={"Title": chart.title, "Description": " ".join(chart.notes)})
    return stream.getvalue()


def _draw_sea(axes: Axes, chart: Chart) -> None:
    grid = chart.grid
    show_layer(axes, grid, chart.probability, "YlGnBu", vmin=0, vmax=1, zorder=0)
    shade(axes, grid, chart.closed, _CLOSED, zorder=1)
    shade(axes, grid, ~chart.water, _LAND, zorder=2)
    if chart.unfamiliar.any():
        # Doubled and padded, so that the hatching follows the cells' edges.
        cells = np.pad(chart.unfamiliar.repeat(2, axis=0).repeat(2, axis=1), 1).astype(float)
        half = grid.resolution / 2
        y, x = (
            start + (np.arange(n) - 0.5) * half for start, n in zip((grid.south, grid.west), cells.shape, strict=True)
        )
        axes.contourf(x, y, cells, [0.5, 1.5], colors="none", hatches=["//"], zorder=1).set_edgecolor("#777777")
    frame(axes, grid)
    axes.set_anchor("N")


def _draw_marks(axes: Axes, chart: Chart) -> None:
    disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": _GROUND}
    # The best is drawn last, so that no other disc covers it.
    for mark in reversed(chart.marks):
        line = _DASHES if mark.scouting else "-"
        for ring in mark.rings:
            lon, lat = np.transpose(ring)
            axes.plot(chart.grid.unwrap(lon), lat, color=_GROUND, linewidth=1.3, linestyle=line, zorder=4)
        axes.text(
            float(chart.grid.unwrap(mark.lon)),
            mark.lat,
            str(mark.rank),
            size=7,
            ha="center",
            va="center",
            bbox=disc | {"linestyle": line},
            zorder=5,
        )


def _draw_key(figure: Figure, axes: Axes, chart: Chart, top: float) -> None:
    inch = 1 / figure.get_figheight()
    scale = figure.add_axes((_KEY + 0.01, top - 0.35 * inch, 0.25, 0.14 * inch))
    figure.colorbar(axes.images[0], scale, orientation="horizontal", format=PercentFormatter(1))
    scale.set_title("Chance of a high catch", size=9)
    scale.tick_params(labelsize=8)
    scouting = Line2D([], [], color=_GROUND, linestyle=_DASHES, label="Scouting ground: only the model speaks for it")
    keys = [
        Line2D([], [], color=_GROUND, label="Ground, with its rank at the best point"),
        *[scouting] * any(mark.scouting for mark in chart.marks),
        Patch(facecolor="white", edgecolor="#777777", hatch="///", label="Unlike the waters in the logbook"),
        Patch(facecolor=_CLOSED, label="Closed"),
        Patch(facecolor=_LAND, label="Land, or no data"),
    ]
    figure.legend(handles=keys, loc="upper left", bbox_to_anchor=(_KEY, top - 0.6 * inch), frameon=False, fontsize=8)
    captions = "\n".join(f"{mark.rank:>2} {mark.caption}" for mark in chart.marks)
    figure.text(_KEY, top - 1.8 * inch, chart.heading if chart.marks else "", size=8, weight="bold")
    figure.text(_KEY, top - 1.9 * inch, captions, size=7.5, family="monospace", va="top", linespacing=1.7)
