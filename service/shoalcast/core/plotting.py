"""One look for every figure, in colours that stay apart under colour blindness."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY = "#767676"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
WIDTH_INCHES = 10.0
DOTS_PER_INCH = 110


def new_figure(
    rows: int = 1, columns: int = 1, *, height: float = 4.0, width: float = WIDTH_INCHES, **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels in reading order. Other options go to `Figure.subplots`."""
    figure = Figure(figsize=(width, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.tick_params(labelsize=9)
        if axes.name == "rectilinear":
            axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def new_panels(
    count: int, columns: int, row_height: float, *, margin: float = 0.0, **subplots: Any
) -> tuple[Figure, list[Axes]]:
    """Exactly `count` panels, in as many rows as they need."""
    rows = math.ceil(count / columns)
    figure, panels = new_figure(rows, min(count, columns), height=margin + rows * row_height, **subplots)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def legend_above(figure: Figure) -> None:
    """One row, for what the first panel has labelled."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)


def plain(text: str) -> str:
    """For a user's text in a label, where Matplotlib would read what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def heat_map(axes: Axes, values: ArrayLike, rows: Sequence[str], columns: Sequence[str], **style: Any) -> Any:
    """A labelled matrix. Returns the image, for a colour bar."""
    image = axes.imshow(np.asarray(values, float), **{"cmap": SEQUENTIAL, "aspect": "auto", **style})
    axes.set_xticks(range(len(columns)), map(plain, columns), rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), map(plain, rows))
    return image


def as_png(figure: Figure, *, simulated: bool = False) -> bytes:
    if simulated:
        figure.text(1, 1, "SIMULATED DATA", ha="right", va="bottom", color=COLOURS[5], weight="bold")
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=DOTS_PER_INCH, bbox_inches="tight" if simulated else None)
    return content.getvalue()
