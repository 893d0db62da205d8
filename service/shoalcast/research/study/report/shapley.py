"""Figures of Shapley values: summaries, waterfalls and totals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import rankdata

from shoalcast.core.arrays import Floats
from shoalcast.core.plotting import COLOURS, GREY, SEQUENTIAL, legend_above, new_figure
from shoalcast.core.times import to_date
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.explanations import Explanation
from shoalcast.research.study.report.findings import LEARNERS, feature_label, variable_label
from shoalcast.research.study.results import ShapShare

MOST_SUMMARISED, MOST_STEPS = 12, 7


def summaries(explanations: Sequence[Explanation]) -> Figure:
    """One learner on each of the four sets."""
    longest = min(MOST_SUMMARISED, max(len(each.names) for each in explanations))
    figure, panels = new_figure(2, 2, height=2.4 + 0.46 * longest)
    for axes, each in zip(panels, explanations, strict=True):
        order = np.argsort(-np.abs(each.values).mean(axis=0), kind="stable")[:MOST_SUMMARISED]
        values, ranks = each.values[:, order], rankdata(each.features[:, order], axis=0, nan_policy="omit")
        heights = np.column_stack([place + _spread(column) for place, column in enumerate(values.T)])
        shades = ranks / np.isfinite(ranks).sum(axis=0).clip(1)
        dots = axes.scatter(values, heights, 6, shades, cmap=SEQUENTIAL, vmin=0, vmax=1, lw=0, plotnonfinite=True)
        dots.set_cmap(dots.get_cmap().with_extremes(bad=GREY))
        axes.set_yticks(range(len(order)), [feature_label(each.names[place]) for place in order])
        axes.axvline(0, color=GREY, linewidth=1, zorder=0)
        axes.locator_params("x", nbins=5)
        axes.set(title=each.feature_set, xlabel=f"Effect on the {_unit(each)}", ylim=(len(order) - 0.4, -0.6))
    figure.colorbar(dots, ax=panels, label="The feature's value", shrink=0.5).set_ticks([0, 1], labels=["low", "high"])
    return figure


def waterfalls(each: Explanation, data: Dataset) -> Figure:
    figure, panels = new_figure(2, 2, height=2.6 + 0.45 * min(MOST_STEPS + 1, len(each.names)))
    for axes, (outcome, place) in zip(panels, each.cases().items(), strict=True):
        if place is None:
            axes.set_title(outcome, fontsize=10)
            axes.text(0.5, 0.5, "None among the explained records", ha="center", color=GREY)
            axes.set_axis_off()
            continue
        record, records = each.records[place], data.examples.records
        facts = f"{to_date(records.day[record])}, {records.catch[record]:,g} kg, chance {each.probability[place]:.0%}"
        axes.set_title(f"{outcome}\n{facts}", fontsize=10)
        _waterfall(axes, each, place)
    return figure


def shares(by_variable: list[ShapShare], by_time_scale: list[ShapShare], feature_set: str) -> Figure:
    by_variable = [row for row in by_variable if row["set"] == feature_set]
    by_time_scale = [row for row in by_time_scale if row["set"] == feature_set]
    figure, panels = new_figure(1, 2, height=1.4 + 0.5 * max(len(by_variable), len(by_time_scale)))
    for axes, rows, key in zip(panels, (by_variable, by_time_scale), ("variable", "time_scale"), strict=True):
        for place, (learner, label) in enumerate(LEARNERS.items()):
            axes.barh(
                np.arange(len(rows)) + (place - 2) * 0.16, [float(row[learner]) for row in rows], 0.16, label=label
            )
        axes.set_yticks(range(len(rows)), [variable_label(str(row[key])) for row in rows])
        axes.set(xlabel=f"Share of the effects, by {key.replace('_', ' ')}", ylim=(len(rows) - 0.5, -0.5))
    legend_above(figure)
    return figure


def _waterfall(axes: Axes, each: Explanation, place: int) -> None:
    values = each.values[place]
    order = np.argsort(-np.abs(values), kind="stable")
    shown = order if len(order) <= MOST_STEPS + 1 else order[:MOST_STEPS]
    labels = [f"{feature_label(each.names[k])} = {_number(each.features[place, k])}" for k in shown]
    steps = values[shown].tolist()
    if len(rest := order[len(shown) :]):
        labels.append(f"{len(rest)} others")
        steps.append(values[rest].sum())
    ends = each.base[place] + np.cumsum(steps[::-1])[::-1]
    colours = [COLOURS[5] if step > 0 else COLOURS[0] for step in steps]
    axes.barh(range(len(steps)), steps, left=ends - steps, color=colours, tick_label=labels)
    for height, (step, end) in enumerate(zip(steps, ends, strict=True)):
        at = max(end, end - step), height
        axes.annotate(f"{step:+.2f}", at, (3, 0), textcoords="offset points", va="center", fontsize=8)
    axes.axvline(each.base[place], color=GREY, linestyle=":", linewidth=1)
    axes.use_sticky_edges = False
    axes.margins(x=0.2)
    axes.locator_params("x", nbins=5)
    axes.set_xlabel(f"{_unit(each).capitalize()}, from {each.base[place]:.2f} to {ends[0]:.2f}")
    axes.invert_yaxis()


def _spread(values: Floats) -> Floats:
    """Vertical offsets, wider where the dots crowd."""
    counts, edges = np.histogram(values, 30)
    crowd = counts[np.digitize(values, edges[1:-1])] / counts.max()
    return np.random.default_rng(0).uniform(-0.4, 0.4, len(values)) * crowd


def _unit(each: Explanation) -> str:
    return "log-odds" if each.logistic else "probability"


def _number(value: float) -> str:
    return "missing" if np.isnan(value) else f"{round(float(value), 9) + 0:.3g}"
