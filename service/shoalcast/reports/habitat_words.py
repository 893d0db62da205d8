"""A habitat's findings, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shoalcast.habitat.mapping import HIGH
from shoalcast.habitat.result import Habitat


def species_findings(habitat: Habitat) -> list[str]:
    metrics = habitat.metrics
    methods = metrics["methods"]
    rival = min(("mean", "coordinates", "interpolation"), key=lambda name: methods[name]["rmse_blocks"])
    verdict = "beats" if metrics["rmse_blocks"] < methods[rival]["rmse_blocks"] else "does NOT beat"
    agrees = "within" if metrics["rmse_averaged_back"] <= metrics["rmse_random"] else "ABOVE"
    return [
        f"{metrics['share_high']:.1%} of {habitat.basin}, by area, has a probability of {HIGH} or more, and "
        f"{metrics['share_unfamiliar']:.1%} is unfamiliar to the model.",
        f"On the {metrics['listed_cells']:,} listed cells, the RMSE is {metrics['rmse_random']:.3f} in random folds "
        f"and {metrics['rmse_blocks']:.3f} in spatial blocks. In blocks the model {verdict} the best baseline "
        f"({rival}, {methods[rival]['rmse_blocks']:.3f}).",
        _effect_of(metrics["selection"]),
        f"Averaged back to {metrics['cell_size']:.3g}°, the map differs from its labels by "
        f"{metrics['rmse_averaged_back']:.3f}, {agrees} the error in random folds. No label tests the finer detail.",
        f"The strongest predictors are {', '.join(list(metrics['predictors'])[:3])}.",
        _circularity([habitat]),
    ]


def comparison_findings(habitats: Sequence[Habitat], friedman: Mapping[str, Any]) -> Iterator[str]:
    yield f"By mean rank across species, the strongest predictors are {', '.join(list(friedman['ranks'])[:3])}."
    if (p := friedman["p_value"]) is not None:
        yield f"The species agree on that order {'' if p < 0.05 else 'no '}more than by chance (p = {p:.2g})."
    yield _circularity(habitats)
    yield "Each species has its own report and map files, in the folder of its name."


def _effect_of(selection: Mapping[str, Any]) -> str:
    if selection["kept"] == selection["features"]:
        return f"The layers give only {selection['features']:,} features, so selection keeps them all."
    gain, noise = selection["gain"], 2 * selection["gain_standard_error"]
    effect = "brings no gain" if gain <= noise else "brings a gain"
    return (
        f"Keeping {selection['kept']:,} of {selection['features']:,} features {effect}: the error changes by "
        f"{-gain:+.1%} ± {noise:.1%}. Ranking on all rows (optimistic) gives {-selection['gain_optimistic']:+.1%}."
    )


def _circularity(habitats: Sequence[Habitat]) -> str:
    if not any(habitat.aquamaps for habitat in habitats):
        return "If the labels come from another model that used layers like these, the task is partly circular."
    return (
        "The task is partly circular. AquaMaps computes its probabilities from depth, temperature, salinity and "
        "production, so layers like these give them back, and rank high for that reason. The errors say how well the "
        "map emulates AquaMaps, not how well it finds fish."
    )
