"""The study's figures of its data, scores and lags."""

import calendar
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shoalcast.core.arrays import Floats
from shoalcast.core.map_axes import frame, shade, show_layer, stretch_of
from shoalcast.core.plotting import (
    COLOURS,
    DIVERGING,
    GREY,
    MARKERS,
    SEQUENTIAL,
    heat_map,
    legend_above,
    new_figure,
    new_panels,
)
from shoalcast.forecast.features.paper import FEATURE_SETS
from shoalcast.research.study.analysis import Study
from shoalcast.research.study.collinearity import VIF_LIMIT, Collinearity
from shoalcast.research.study.design import PAPER_LEARNER, PAPER_SET, PUBLISHED
from shoalcast.research.study.evaluation import ALL_LEARNERS, BASELINE, METRICS
from shoalcast.research.study.report.findings import BASELINES, LEARNERS, PROTOCOLS, feature_label, variable_label
from shoalcast.research.study.results import (
    Difference,
    FoldScore,
    LagCurvePoint,
    Month,
    PublishedLag,
    Score,
    StrictLag,
    VarianceInflation,
    Year,
    where,
)

METRIC_LABELS = {"auc": "AUC", "f1": "F1", "precision": "Precision", "recall": "Recall", "pr_auc": "PR-AUC"}


def study_area(study: Study) -> Figure:
    grid, cells = study.data.grid, study.data.examples.cells
    counts, folds = np.bincount(cells, minlength=grid.size).astype(float), np.full(grid.size, np.nan)
    splits = study.splits.of_protocol(PUBLISHED)
    for number, split in enumerate(splits.values(), 1):
        folds[cells[split.test]] = number
    stretch, palette = stretch_of(grid), ListedColormap(COLOURS[: len(splits)])
    figure, panels = new_figure(1, 2, height=float(np.clip(4 * stretch * grid.rows / grid.columns + 0.8, 2.5, 6)))
    layers: tuple[tuple[np.ndarray, str, dict[str, Any]], ...] = (
        (np.where(counts > 0, counts, np.nan), "Records in the cell", {"colours": SEQUENTIAL}),
        (folds, "Outer fold", {"colours": palette, "vmin": 0.5, "vmax": len(splits) + 0.5}),
    )
    for axes, (values, label, style) in zip(panels, layers, strict=True):
        shade(axes, grid, ~study.data.sea, "#d4d4d4")
        image = show_layer(axes, grid, values.reshape(grid.shape), **style)
        figure.colorbar(image, ax=axes, label=label, shrink=0.8, ticks=MaxNLocator(integer=True))
        frame(axes, grid)
    return figure


def fleet(years: list[Year]) -> Figure:
    keys = ["vessels", "records"] if _column(years, "vessels").any() else ["records"]
    figure, panels = new_figure(1, len(keys), height=3)
    for axes, key in zip(panels, keys, strict=True):
        _by_year(axes, years, key, key.capitalize())
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def catches(years: list[Year], months: list[Month]) -> Figure:
    figure, (annual, monthly) = new_figure(1, 2, height=3)
    _by_year(annual, years, "catch_t", "Catch (t)")
    monthly.bar(calendar.month_abbr[1:], _column(months, "catch_t"))
    monthly.set_ylabel("Catch in all years (t)")
    return figure


def correlations(collinearity: Collinearity) -> Figure:
    labels = [feature_label(name) for name in collinearity.names]
    figure, (axes,) = new_figure(height=float(np.clip(0.4 * len(labels), 4, 9)), width=7 if len(labels) < 12 else 10)
    image = heat_map(axes, collinearity.pearson, labels, labels, cmap=DIVERGING, vmin=-1, vmax=1)
    figure.colorbar(image, ax=axes, label="Pearson's r")
    for (row, place), r in np.ndenumerate(collinearity.pearson if len(labels) <= 26 else np.empty((0, 0))):
        if np.isfinite(r):
            style = {"color": "white" if abs(r) > 0.6 else "black", "fontsize": 9 if len(labels) < 12 else 6}
            axes.text(place, row, f"{r:.2f}", style, ha="center", va="center")
    return figure


def inflation(rows: list[VarianceInflation]) -> Figure:
    figure, (axes,) = new_figure(height=1.2 + 0.28 * len(rows), width=7)
    bars = axes.barh([feature_label(row.feature) for row in rows], np.nan_to_num(_column(rows, "vif")))
    axes.bar_label(bars, ["undefined" if row.vif is None else f"{row.vif:.1f}" for row in rows], padding=3)
    axes.axvline(VIF_LIMIT, color=COLOURS[5], linestyle="--")
    axes.set(xlabel="Variance inflation factor")
    axes.margins(x=0.12)
    axes.invert_yaxis()
    return figure


def by_fold(fold_scores: list[FoldScore], metric: str) -> Figure:
    figure, (axes,) = new_figure()
    for place, (learner, label) in enumerate(LEARNERS.items()):
        for group, name in enumerate(FEATURE_SETS):
            values = _column(where(fold_scores, protocol=PUBLISHED, learner=learner, set=name), metric)
            x = np.full(len(values), group + (place - 2) * 0.15)
            axes.plot(x, values, MARKERS[place], color=COLOURS[place], alpha=0.7, label=None if group else label)
            axes.hlines(values.mean(), x[0] - 0.06, x[0] + 0.06, color="black", zorder=3)
    axes.set_xticks(range(len(FEATURE_SETS)), FEATURE_SETS)
    axes.set_ylabel(METRIC_LABELS[metric])
    legend_above(figure)
    return figure


def deep_forest(scores: list[Score]) -> Figure:
    figure, (axes,) = new_figure(height=3.4)
    for place, name in enumerate(FEATURE_SETS):
        (row,) = where(scores, protocol=PUBLISHED, learner=PAPER_LEARNER, set=name)
        values = np.array([getattr(row, key) for key in METRICS], float)
        bars = axes.bar(np.arange(len(values)) + (place - 1.5) * 0.21, values, 0.2, label=name)
        axes.bar_label(bars, fmt="%.2f", fontsize=8)
    axes.set_xticks(range(len(METRICS)), METRIC_LABELS.values())
    axes.set_ylim(0, 1.05)
    legend_above(figure)
    return figure


def protocols(scores: list[Score]) -> Figure:
    figure, panels = new_figure(1, 2, height=5, sharey=True)
    shown = where(scores, set=PAPER_SET) + where(scores, set=BASELINE)
    labels = [LEARNERS.get(row.learner) or BASELINES[row.learner].capitalize() for row in shown]
    for axes, key, title in zip(panels, ("auc", "auc_within_day"), ("AUC", "AUC within a day"), strict=True):
        _by_protocol(axes, shown, labels, key, 0.5)
        axes.set_xlabel(title)
    legend_above(figure)
    return figure


def differences(rows: list[Difference]) -> Figure:
    shown = where(rows, over=ALL_LEARNERS) + where(rows, kind="learners", first=PAPER_LEARNER)
    labels = [" − ".join(LEARNERS.get(side, side) for side in (row.first, row.second)) for row in shown]
    figure, (axes,) = new_figure(height=1.2 + 0.45 * len(set(labels)))
    _by_protocol(axes, shown, labels, "difference", 0)
    axes.set_xlabel("Difference in AUC")
    legend_above(figure)
    return figure


def best_lags(rows: list[PublishedLag]) -> Figure:
    figure, (axes,) = new_figure(height=1.2 + 0.35 * len(rows), width=8)
    _intervals(axes, rows, np.arange(len(rows)), "rho", 0)
    axes.set_yticks(range(len(rows)), [f"{variable_label(row.variable)}, lag {row.lag}" for row in rows])
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set(xlabel="Spearman's ρ", ylim=(len(rows) - 0.5, -0.5))
    return figure


def lag_curves(curves: list[LagCurvePoint], strict: list[StrictLag]) -> Figure:
    figure, panels = new_panels(len(strict), 3, 2.3, margin=0.8, sharey=True)
    for axes, best in zip(panels, strict, strict=True):
        curve = where(curves, variable=best.variable)
        lags, chance = _column(curve, "lag"), best.rho_by_chance
        axes.plot(lags, _column(curve, "rho"), "--", color=COLOURS[1], label="As published")
        axes.plot(lags, _column(curve, "anomaly_rho"), color=COLOURS[0], label="Anomalies")
        axes.plot(best.lag, best.rho, "o", color=COLOURS[0], fillstyle="full" if best.significant else "none")
        axes.axhspan(-chance, chance, color="#e4e4e4", zorder=0, label="Best of 31 lags by chance, 19 times in 20")
        axes.set_title(variable_label(best.variable), fontsize=10)
    figure.supxlabel("Days before the catch", fontsize=10)
    figure.supylabel("Spearman's ρ", fontsize=10)
    legend_above(figure)
    return figure


def _column(rows: Sequence[object], key: str) -> Floats:
    return np.array([getattr(row, key) for row in rows], float)


def _by_year(axes: Axes, years: list[Year], key: str, label: str) -> None:
    axes.bar(_column(years, "year"), _column(years, key))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.set_ylabel(label)


def _by_protocol(axes: Axes, rows: Sequence[Score | Difference], labels: list[str], key: str, neutral: float) -> None:
    order = list(dict.fromkeys(labels))
    for place, (protocol, words) in enumerate(PROTOCOLS.items()):
        heights = [order.index(label) for label, row in zip(labels, rows, strict=True) if row.protocol == protocol]
        if heights:
            chosen = where(rows, protocol=protocol)
            _intervals(axes, chosen, np.add(heights, (place - 1) * 0.24), key, place, words.capitalize())
    axes.set_yticks(range(len(order)), order)
    axes.set_ylim(len(order) - 0.5, -0.5)
    axes.axvline(neutral, color=GREY, linewidth=1, zorder=0)


def _intervals(axes: Axes, rows: Sequence[object], heights: np.ndarray, key: str, style: int, label: str = "") -> None:
    axes.hlines(heights, _column(rows, f"{key}_low"), _column(rows, f"{key}_high"), color=COLOURS[style])
    axes.plot(_column(rows, key), heights, MARKERS[style], color=COLOURS[style], markersize=5, label=label)
