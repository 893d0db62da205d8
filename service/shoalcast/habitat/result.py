"""A finished habitat, with all that its files and report say of it."""

from dataclasses import dataclass
from typing import Any

from shoalcast.core.arrays import Bools
from shoalcast.habitat.analysis import Analysis

MEANING = "A static map of the probability of occurrence. It is not a forecast, and not abundance."
AQUAMAPS_CREDIT = "Derived from AquaMaps (Kaschner et al., www.aquamaps.org), CC BY-NC 3.0: not for commercial use"


@dataclass(frozen=True)
class Habitat:
    name: str
    species: str
    basin: str
    land: Bools
    layers: list[dict[str, Any]]
    analysis: Analysis
    aquamaps: bool
    credits: list[str]
    simulated: bool

    @property
    def metrics(self) -> dict[str, Any]:
        return self.analysis.metrics

    @property
    def card(self) -> dict[str, Any]:
        analysis = self.analysis
        about = {"habitat": self.name, "species": self.species, "static": True, "meaning": MEANING, "basin": self.basin}
        inputs = [analysis.features[column].name for column in analysis.selected]
        made = {"simulated": self.simulated, "credits": self.credits, "learner": "xgboost", "features": inputs}
        return about | self.metrics | made | {"layers": self.layers}
