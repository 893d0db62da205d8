"""A habitat's report, and the one that compares several."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shoalcast.habitat.mapping import HIGH
from shoalcast.habitat.ranking import RANKERS, best_first, fuse
from shoalcast.habitat.result import MEANING, Habitat
from shoalcast.reports import habitat_figures as figures
from shoalcast.reports.figures import DIVERGING
from shoalcast.reports.habitat_words import comparison_findings, species_findings
from shoalcast.reports.page import Page

_METHODS = {
    "model": "XGBoost on the selected features",
    "without_coordinates": "The same, without longitude and latitude",
    "mean": "Baseline: the mean",
    "coordinates": "Baseline: XGBoost on coordinates alone",
    "interpolation": "Baseline: interpolating the nearest labels",
}
_SCORES = {
    "rmse_random": "random folds",
    "rmse_blocks": "spatial blocks",
    "rmse_random_all_cells": "random folds, all cells",
    "rmse_blocks_all_cells": "spatial blocks, all cells",
}


def species_page(habitat: Habitat) -> Page:
    page = Page(f"Habitat of {habitat.species}", MEANING, simulated=habitat.simulated)
    for finding in species_findings(habitat):
        page.finding(finding)
    page.section("Map")
    page.figure("map", "The map, and the waters where the model has no like cell to go by.", figures.chart(habitat))
    _inputs(page, habitat)
    _accuracy(page, habitat)
    _selection(page, [habitat])
    _regressors(page, habitat)
    _importance(page, [habitat])
    _features(page, habitat)
    _credits(page, [habitat])
    return page


def comparison_page(habitats: Sequence[Habitat], friedman: Mapping[str, Any]) -> Page:
    page = Page(f"Habitats of {len(habitats)} species", MEANING, simulated=any(one.simulated for one in habitats))
    for finding in comparison_findings(habitats, friedman):
        page.finding(finding)
    page.section("Maps")
    page.figure("maps", "Each species' map. Its own report shows the unfamiliar waters.", figures.maps(habitats))
    _species(page, habitats)
    _selection(page, habitats)
    page.section("Regressors")
    for name, what in (("all_features", "all the features"), ("selected", "the selected features")):
        rows = [
            {"habitat": one.name}
            | {key: scores[name] for key, scores in one.metrics["test_split"]["regressors"].items()}
            for one in habitats
        ]
        means = {key: np.mean([row[key] for row in rows]) for key in rows[0] if key != "habitat"}
        caption = f"RMSE on a held-out fifth of the listed cells, with {what}."
        page.table(f"regressors_{name}", caption, [*rows, {"habitat": "(mean)"} | means])
    _importance(page, habitats)
    ranks = [{"predictor": name, "Friedman rank": rank} for name, rank in friedman["ranks"].items()]
    page.table("friedman", "Each predictor's mean rank across the species. Lower is stronger.", ranks, digits=2)
    _credits(page, habitats)
    return page


def _species(page: Page, habitats: Sequence[Habitat]) -> None:
    columns = {"listed_cells": "listed", "zero_filled_cells": "taken as zero"}
    columns |= {"share_high": f"area from {HIGH}", "rmse_random": "RMSE, random", "rmse_blocks": "RMSE, blocks"}
    rows = [{"species": one.species} | {label: one.metrics[key] for key, label in columns.items()} for one in habitats]
    page.table("species", "The cells learned from, and the results in brief.", rows)


def _inputs(page: Page, habitat: Habitat) -> None:
    labels = habitat.analysis.labels
    page.section("Inputs")
    page.text(
        "Unlisted cells that are mostly sea count as zero, since the file leaves out cells of zero probability."
        if labels.absences == "zero"
        else "Unlisted cells count as unknown. The model has no absences there, and may paint the fish over them."
    )
    _species(page, [habitat])
    listed = figures.label_map(habitat, np.where(labels.listed, labels.value, np.nan), "Probability of occurrence")
    page.figure("labels", "The cells that the occurrence file lists in the basin.", listed)
    caption = "The layers, with the share of the basin that was filled from the nearest sea or is still missing."
    page.table(
        "layers", caption, [{key.replace("_", " "): value for key, value in row.items()} for row in habitat.layers]
    )
    page.figure("workflow", "The method.", figures.workflow())


def _accuracy(page: Page, habitat: Habitat) -> None:
    analysis, metrics = habitat.analysis, habitat.metrics
    page.section("Accuracy")
    page.text(
        "Features are ranked and selected anew inside each of ten folds. Random folds test filling gaps between known "
        "cells. Spatial blocks, each a tenth or so of the basin, test carrying the model to other waters."
    )
    rows = [
        {"method": label} | {_SCORES[key]: value for key, value in metrics["methods"][name].items()}
        for name, label in _METHODS.items()
    ]
    page.table("accuracy", "RMSE on the listed cells, and on all cells with those taken as zero.", rows)
    errors = analysis.validation.held_out["blocks"] - analysis.labels.value
    limit = max(0.05, float(np.quantile(np.abs(errors), 0.99)))
    drawn = figures.label_map(habitat, errors, "Predicted minus label", DIVERGING, vmin=-limit, vmax=limit)
    page.figure("errors", "Each cell's error while its whole block was held out.", drawn)
    caption = (
        f"The map averaged back to the labels' cells. The RMSE is {metrics['rmse_averaged_back']:.3f} on the listed "
        f"cells and {metrics['rmse_averaged_back_all_cells']:.3f} on all. Before any nudging towards the model's own "
        f"values for those cells, the first was {metrics['rmse_averaged_back_before_nudging']:.3f}. The model was "
        "fitted to these labels, so this checks the downscaling, not the skill."
    )
    page.figure("averaged_back", caption, figures.label_map(habitat, analysis.averaged_back, "Mean of the map"))


def _selection(page: Page, habitats: Sequence[Habitat]) -> None:
    page.section("Selection")
    caption = "The error of one small booster in random folds, as features are dropped from the bottom of the ranking."
    page.figure("elimination", caption, figures.elimination(habitats))
    rows = [
        {
            "habitat": one.name,
            "catalogue": (selection := one.metrics["selection"])["catalogue"],
            "distinct": selection["features"],
            "kept": selection["kept"],
            "RMSE, ranked in each fold": one.metrics["rmse_random"],
            "RMSE, ranked on all rows (optimistic)": one.metrics["rmse_random_optimistic"],
            "stability": selection["stability"],
        }
        for one in habitats
    ]
    caption = "The map's booster in random folds. Stability is the share of its features that a fold also selects."
    page.table("selection", caption, rows)


def _regressors(page: Page, habitat: Habitat) -> None:
    split = habitat.metrics["test_split"]
    page.section("Regressors")
    rows = [
        {"regressor": name, "all features": one["all_features"], "selected features": one["selected"]}
        | {"gain": 1 - one["selected"] / one["all_features"] if one["all_features"] else None}
        for name, one in split["regressors"].items()
    ]
    rows += [{"regressor": _METHODS[name], "all features": score} for name, score in split["baselines"].items()]
    caption = (
        f"RMSE on a held-out fifth of the listed cells, with features ranked on the rest. {split['cells']} cells make "
        "a noisy test, and it chooses nothing: the map always uses XGBoost."
    )
    page.table("regressors", caption, rows)


def _importance(page: Page, habitats: Sequence[Habitat]) -> None:
    page.section("What matters")
    page.text(
        "Five rankings are fused as 1 / Σ(1 / rank), so lower is stronger. A category's or predictor's score is the 2% "
        "quantile of its features' scores, which favours those with many features."
    )
    page.figure("categories", "Feature categories, strongest first. Lower is stronger.", figures.categories(habitats))
    caption = "The ten strongest predictors. The radius is the best score over the predictor's own."
    page.figure("predictors", caption, figures.top_predictors(habitats))
    for name, kind in (("predictors", "predictor"), ("categories", "category")):
        rows = [
            {"habitat": one.name, kind: key} | entry for one in habitats for key, entry in one.metrics[name].items()
        ]
        page.table(name, f"The score of each {kind}.", rows, digits=2)


def _features(page: Page, habitat: Habitat) -> None:
    analysis = habitat.analysis
    ranks, fused = analysis.validation.ranks, fuse(analysis.validation.ranks)
    rows = [
        {"feature": (feature := analysis.features[column]).name, "predictor": feature.predictor}
        | {"categories": ", ".join(feature.categories), "selected": place < len(analysis.selected)}
        | {"folds": analysis.validation.share_kept[column], "score": fused[column]}
        | dict(zip((name.replace("_", " ") for name in RANKERS), ranks[:, column], strict=True))
        for place, column in enumerate(best_first(ranks))
    ]
    page.table(
        "features", "Every feature, with the share of random folds that selected it and its five ranks.", rows, digits=2
    )


def _credits(page: Page, habitats: Sequence[Habitat]) -> None:
    if lines := dict.fromkeys(line for habitat in habitats for line in habitat.credits):
        page.section("Credits")
        for line in lines:
            page.text(line)
