"""The figures of a habitat report. Those that compare species take any number of them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from shoalcast.core.arrays import Floats
from shoalcast.core.grid import Grid
from shoalcast.core.map_axes import frame, shade, show_layer, stretch_of
from shoalcast.core.plotting import COLOURS, DIVERGING, GREY, SEQUENTIAL, heat_map, new_figure, new_panels, plain
from shoalcast.research.habitat.analysis import MappedHabitat
from shoalcast.research.habitat.card import MEANING, HabitatCard

_LAND, _UNFAMILIAR = "#e4e0d5", "#ff2d95"
_STEPS = (
    "Occurrence file\nand ocean layers",
    "Basin, gap filling\nand absences",
    "Feature\ncatalogue",
    "In each fold: rank,\nselect, fit, score",
    "Fit on all cells\n(XGBoost)",
    "Fine map, checked\nagainst its labels",
)


def maps(habitats: Sequence[MappedHabitat]) -> Figure:
    figure, panels = _map_panels(habitats[0], len(habitats))
    for axes, habitat in zip(panels, habitats, strict=False):
        image = _paint(axes, habitat, habitat.probability, habitat.grid)
        axes.set_title(plain(habitat.card.species), size=11)
    figure.colorbar(image, ax=panels, label="Probability of occurrence", shrink=0.8 if len(panels) < 3 else 0.4)
    return figure


def chart(habitat: MappedHabitat) -> Figure:
    """The map above its unfamiliar waters, with all that it must say when it travels alone."""
    card = habitat.card
    figure, (upper, lower) = _map_panels(habitat, 2)
    figure.set_figheight(figure.get_figheight() + 0.4 + 0.15 * len(card.credits))
    image = _paint(upper, habitat, habitat.probability, habitat.grid)
    figure.colorbar(image, ax=upper, label="Probability of occurrence", shrink=0.8)
    upper.set_title(plain(f"{habitat.card.species}: static habitat map"))
    _paint(lower, habitat, habitat.unfamiliar, habitat.grid, ListedColormap(["#cfe3f1", _UNFAMILIAR]))
    key = Patch(color=_UNFAMILIAR, label=f"Unlike the training cells ({card.share_unfamiliar:.1%} of the area)")
    lower.set_title("Unfamiliar waters")
    lower.legend(handles=[key], loc="lower left", fontsize=9)
    errors = f"RMSE {card.rmse_random:.3f} on random folds, {card.rmse_blocks:.3f} on spatial blocks."
    lower.set_xlabel(plain("\n".join([f"{MEANING} {errors}", *card.credits])), size=8)
    return figure


def listed_cells(habitat: MappedHabitat) -> Figure:
    return label_map(
        habitat, np.where(habitat.labels.listed, habitat.labels.value, np.nan), "Probability of occurrence"
    )


def block_errors(habitat: MappedHabitat) -> Figure:
    errors = habitat.validation.held_out_in_blocks - habitat.labels.value
    limit = max(0.05, float(np.quantile(np.abs(errors), 0.99)))
    return label_map(habitat, errors, "Predicted minus label", DIVERGING, vmin=-limit, vmax=limit)


def label_map(habitat: MappedHabitat, values: Floats, label: str, colours: str = SEQUENTIAL, **limits: float) -> Figure:
    labels = habitat.labels
    spread = np.full(labels.grid.size, np.nan)
    spread[labels.cells] = values
    figure, (axes,) = _map_panels(habitat, 1)
    image = _paint(axes, habitat, spread.reshape(labels.grid.shape), labels.grid, colours, **limits)
    figure.colorbar(image, ax=axes, label=label, shrink=0.8)
    return figure


def _map_panels(habitat: MappedHabitat, count: int) -> tuple[Figure, list[Axes]]:
    grid, columns = habitat.grid, 1 + (count > 2)
    height = min(6.0, max(1.5, 8.3 / columns * stretch_of(grid) * grid.rows / grid.columns)) + 0.65
    return new_panels(count, columns, height)


def _paint(
    axes: Axes, habitat: MappedHabitat, values: Floats, grid: Grid, colours: Any = SEQUENTIAL, **limits: float
) -> Any:
    image = show_layer(axes, grid, values, colours, **({"vmin": 0, "vmax": 1} | limits))
    shade(axes, habitat.grid, habitat.land, _LAND)
    frame(axes, habitat.grid)
    return image


def workflow() -> Figure:
    figure, (axes,) = new_figure(height=0.9)
    axes.set(xlim=(-0.5, len(_STEPS) - 0.5), ylim=(-1, 1))
    axes.axis("off")
    for place, step in enumerate(_STEPS):
        axes.text(
            place, 0, step, ha="center", va="center", size=8.5, bbox={"boxstyle": "round,pad=0.5", "fc": "#eef5fa"}
        )
        if place:
            axes.text(place - 0.5, 0, "→", ha="center", va="center")
    return figure


def elimination(cards: Sequence[HabitatCard]) -> Figure:
    def draw(axes: Axes, card: HabitatCard) -> None:
        selection = card.selection
        shares = [100 * point.features / selection.features for point in selection.curve]
        for key, label, style in (
            ("rmse", "Ranked inside each fold", "o-"),
            ("rmse_optimistic", "Ranked on all rows (optimistic)", "s--"),
        ):
            axes.semilogx(shares, [getattr(point, key) for point in selection.curve], style, label=label)
        axes.axvline(100 * selection.kept / selection.features, color=GREY, linestyle=":", label="Kept")
        axes.xaxis.set_major_formatter("{x:g}%")
        axes.invert_xaxis()
        axes.set(xlabel="Share of the features kept", ylabel="RMSE")

    figure = _each(cards, draw, 3.4)
    figure.axes[0].legend(fontsize=9)
    return figure


def top_predictors(cards: Sequence[HabitatCard]) -> Figure:
    def draw(axes: Any, card: HabitatCard) -> None:
        best = sorted(list(card.predictors)[:10])
        scores = np.array([card.predictors[name].score for name in best])
        strength, angles = scores.min() / scores, np.linspace(0, 2 * np.pi, len(best), endpoint=False)
        axes.fill(angles, strength, facecolor=f"{COLOURS[0]}40", edgecolor=COLOURS[0], linewidth=1.5)
        axes.set_xticks(angles, [plain(name.replace("_", "\n")) for name in best])
        axes.tick_params(axis="x", pad=10)
        axes.set_yticks([0.25, 0.5, 0.75, 1], [])
        axes.set_ylim(0, 1)

    return _each(cards, draw, 4.2, subplot_kw={"projection": "polar"})


def _each(
    cards: Sequence[HabitatCard], draw: Callable[[Axes, HabitatCard], None], height: float, **subplots: Any
) -> Figure:
    figure, panels = new_panels(len(cards), 2, height, **subplots)
    for axes, card in zip(panels, cards, strict=True):
        draw(axes, card)
        axes.set_title(plain(card.species), size=11)
    return figure


def categories(cards: Sequence[HabitatCard]) -> Figure:
    tables = [card.categories for card in cards]
    names = list(dict.fromkeys(name for table in tables for name in table))
    scores = np.array([[table[name].score if name in table else np.nan for name in names] for table in tables])
    order = np.argsort(np.nanmean(np.log(scores), axis=0), kind="stable")
    figure, (axes,) = new_figure(height=2.2 + 0.35 * len(cards))
    rows, columns = [card.habitat for card in cards], [names[place] for place in order]
    image = heat_map(axes, scores[:, order], rows, columns, cmap=f"{SEQUENTIAL}_r", norm=LogNorm())
    figure.colorbar(image, ax=axes, label="Score", format="{x:g}", aspect=10)
    return figure
