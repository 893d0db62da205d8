"""The rows of each table in a habitat report, under the headings that readers see."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from shoalcast.research.habitat.analysis import MappedHabitat
from shoalcast.research.habitat.card import Friedman, HabitatCard
from shoalcast.research.habitat.downscaling import HIGH
from shoalcast.research.habitat.ranking import RANKERS, best_first, fuse

Rows = list[dict[str, object]]
_METHODS = {
    "model": "XGBoost on the selected features",
    "without_coordinates": "The same, without longitude and latitude",
    "mean": "Baseline: the mean",
    "coordinates": "Baseline: XGBoost on coordinates alone",
    "interpolation": "Baseline: interpolating the nearest labels",
}


def species(cards: Sequence[HabitatCard]) -> Rows:
    return [
        {
            "species": card.species,
            "listed": card.listed_cells,
            "taken as zero": card.zero_filled_cells,
            f"area from {HIGH}": card.share_high,
            "RMSE, random": card.rmse_random,
            "RMSE, blocks": card.rmse_blocks,
        }
        for card in cards
    ]


def layers(card: HabitatCard) -> Rows:
    return [{key.replace("_", " "): value for key, value in vars(layer).items()} for layer in card.layers]


def accuracy(card: HabitatCard) -> Rows:
    return [
        {
            "method": _METHODS[name],
            "random folds": errors.rmse_random,
            "spatial blocks": errors.rmse_blocks,
            "random folds, all cells": errors.rmse_random_all_cells,
            "spatial blocks, all cells": errors.rmse_blocks_all_cells,
        }
        for name, errors in card.methods.items()
    ]


def selection(cards: Sequence[HabitatCard]) -> Rows:
    return [
        {
            "habitat": card.habitat,
            "catalogue": card.selection.catalogue,
            "distinct": card.selection.features,
            "kept": card.selection.kept,
            "RMSE, ranked in each fold": card.rmse_random,
            "RMSE, ranked on all rows (optimistic)": card.rmse_random_optimistic,
            "stability": card.selection.stability,
        }
        for card in cards
    ]


def regressors(card: HabitatCard) -> Rows:
    rows: Rows = [
        {"regressor": name, "all features": one.all_features, "selected features": one.selected}
        | {"gain": 1 - one.selected / one.all_features if one.all_features else None}
        for name, one in card.test_split.regressors.items()
    ]
    return rows + [
        {"regressor": _METHODS[name], "all features": one} for name, one in card.test_split.baselines.items()
    ]


def regressors_by_species(cards: Sequence[HabitatCard], features: Literal["all_features", "selected"]) -> Rows:
    errors = {
        card.habitat: {name: getattr(one, features) for name, one in card.test_split.regressors.items()}
        for card in cards
    }
    means = {name: np.mean([own[name] for own in errors.values()]) for name in cards[0].test_split.regressors}
    return [{"habitat": habitat, **own} for habitat, own in (errors | {"(mean)": means}).items()]


def group_scores(cards: Sequence[HabitatCard], kind: Literal["predictor", "category"]) -> Rows:
    return [
        {"habitat": card.habitat, kind: name, **vars(score)}
        for card in cards
        for name, score in (card.predictors if kind == "predictor" else card.categories).items()
    ]


def friedman_ranks(friedman: Friedman) -> Rows:
    return [{"predictor": name, "Friedman rank": rank} for name, rank in friedman.ranks.items()]


def features(habitat: MappedHabitat) -> Rows:
    ranks, fused = habitat.validation.ranks, fuse(habitat.validation.ranks)
    return [
        {"feature": (feature := habitat.features[column]).name, "predictor": feature.predictor}
        | {"categories": ", ".join(feature.categories), "selected": place < habitat.card.selection.kept}
        | {"folds": habitat.validation.share_kept[column], "score": fused[column]}
        | dict(zip((name.replace("_", " ") for name in RANKERS), ranks[:, column], strict=True))
        for place, column in enumerate(best_first(ranks))
    ]
