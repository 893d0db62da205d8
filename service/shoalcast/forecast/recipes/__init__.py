"""Ways of turning records and fields into layers. Pure."""

from collections.abc import Mapping

import numpy as np

from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.forecast.packing import Arrays
from shoalcast.forecast.recipes.best.first_format import FirstBest
from shoalcast.forecast.recipes.best.recipe import Best
from shoalcast.forecast.recipes.paper import Paper
from shoalcast.forecast.recipes.protocol import Recipe, StoredRecipe

RECIPES: dict[str, type[Recipe]] = {"best": Best, "paper": Paper}
_RETIRED: dict[tuple[str, int], type[StoredRecipe]] = {("best", FirstBest.FORMAT): FirstBest}
"""Formats that are no longer trained, and still forecast."""
_FORMAT_KEY = "recipe.format"


def find_recipe(name: str) -> type[Recipe]:
    if name not in RECIPES:
        raise NotFoundError(f"There is no recipe called '{name}'. {suggest(name, RECIPES)}")
    return RECIPES[name]


def save_recipe(recipe: StoredRecipe) -> Arrays:
    return recipe.save() | {_FORMAT_KEY: np.asarray(recipe.FORMAT)}


def load_recipe(name: str, arrays: Mapping[str, np.ndarray]) -> StoredRecipe:
    """Arrays without a number are in a recipe's first format."""
    number = int(arrays[_FORMAT_KEY]) if _FORMAT_KEY in arrays else 1
    kind = _RETIRED.get((name, number)) or find_recipe(name)
    if number != kind.FORMAT:
        raise ShoalcastError(f"The model is in format {number} of '{name}', from a newer Shoalcast. Upgrade Shoalcast.")
    return kind.load(arrays)
