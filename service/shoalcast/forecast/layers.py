"""What a model says about some cells: named layers, each declared here and nowhere else."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.text import amount

Outlook: TypeAlias = dict[str, Floats]
"""By layer. All share one shape: a value for each row asked about or, in a run, (leads, rows, columns).

Only `probability` is always there, and it is NaN on land alone.
"""
Scale: TypeAlias = Literal["share", "amount", "yes_no"]
"""Colours run from 0 to 1, or from 0 to the day's largest value, or are two."""
Per: TypeAlias = Literal["haul", "hour", "day"]

CATCH_RATE = "kg per {expected_per}"


@dataclass(frozen=True)
class Layer:
    name: str
    label: str
    """For the map's menu. A layer with none is not offered there."""
    meaning: str
    scale: Scale = "share"
    unit: str = "1"
    """It may name keys of the run's `about`, in braces."""
    low: float = 0
    high: float = 1
    shown: bool = True
    """Whether readers get it, in the API and in files."""
    title: str = ""
    """For the map's legend, if the label and unit do not say enough. It may name `{threshold}`."""

    def unit_in(self, about: Mapping[str, Any]) -> str:
        return self.unit.format_map(about)

    def title_in(self, about: Mapping[str, Any]) -> str:
        title = self.title.format(threshold=f"{amount(about['threshold'])} {about['threshold_unit']}")
        return title or (self.label if self.unit == "1" else f"{self.label}, {self.unit_in(about)}")

    def admits(self, values: Floats) -> bool:
        known = values[~np.isnan(values)]
        if self.scale == "yes_no":
            return bool(((known == 0) | (known == 1)).all())
        return bool((np.isfinite(known) & (known >= self.low) & (known <= self.high)).all())


def _catch(name: str, label: str, meaning: str) -> Layer:
    return Layer(name, label, meaning, "amount", CATCH_RATE, high=math.inf)


# A file's bands come in this order, so a new layer goes after those that are shown.
LAYERS = {
    layer.name: layer
    for layer in (
        Layer(
            "probability",
            "Chance of a high catch",
            "chance of a high catch if one fishes there",
            title="Chance of at least {threshold}",
        ),
        Layer(
            "usual",
            "Usual chance",
            "usual chance of a high catch for the place and season",
            title="Usual chance of at least {threshold}",
        ),
        Layer(
            "uncertainty",
            "Uncertainty",
            "uncertainty, from 0 where past catches pin the place down to 1 where they say nothing",
            title="How little past catches say of the place",
        ),
        Layer("unfamiliar", "", "1 where the waters are unlike those in the logbook", "yes_no"),
        _catch("expected", "Expected catch", "mean catch to expect if one fishes there"),
        _catch("expected_low", "Poor catch (1 in 10)", "catch that one in ten falls below"),
        _catch("expected_high", "Good catch (1 in 10)", "catch that one in ten exceeds"),
        Layer(
            "proven",
            "Proven water",
            "1 where catches lately, or in this season of earlier years, bear the water out",
            "yes_no",
            title="Whether catches bear the water out",
        ),
        Layer("priority", "", "ranking weight from which grounds are drawn", "amount", high=math.inf, shown=False),
    )
}
SHOWN = {name: layer for name, layer in LAYERS.items() if layer.shown}


def in_order(outlook: Outlook) -> list[str]:
    """Its layers' names, in the order of their declaration."""
    return sorted(outlook, key=list(LAYERS).index)


def or_blank(outlook: Outlook, name: str) -> Floats:
    """NaN throughout, if the outlook lacks that layer."""
    return outlook[name] if name in outlook else np.broadcast_to(np.float32(np.nan), outlook["probability"].shape)
