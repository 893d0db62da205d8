"""The whole study, from a dataset to its tables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shoalcast.core.records import Records
from shoalcast.core.tasks import Executor
from shoalcast.core.times import month_of, to_date, year_of
from shoalcast.forecast.features.paper import FEATURE_SETS
from shoalcast.forecast.features.table import subject
from shoalcast.learners.training_set import distinct_rows
from shoalcast.research.study.collinearity import Collinearity
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import GRIDS, PROTOCOLS, PUBLISHED
from shoalcast.research.study.evaluation import Evaluation
from shoalcast.research.study.explanations import Explanation, ranking, time_scale, totals
from shoalcast.research.study.fits import fit_all
from shoalcast.research.study.labels import fit_target
from shoalcast.research.study.lags import Lags
from shoalcast.research.study.results import Month, Results, Year, YearWithThreshold
from shoalcast.research.study.splits import Splits
from shoalcast.research.study.verdicts import verdicts


@dataclass(frozen=True)
class Study:
    data: Dataset
    splits: Splits
    results: Results
    collinearity: Collinearity
    explanations: list[Explanation]


def run_study(data: Dataset, executor: Executor) -> Study:
    splits = Splits.of(data)
    fits = fit_all(data, splits, executor)
    evaluations = [Evaluation(protocol, data, splits, fits) for protocol in PROTOCOLS if splits.of_protocol(protocol)]
    explanations = [Explanation.of(learner, name, data, splits, fits) for learner in GRIDS for name in FEATURE_SETS]
    lags, collinearity = Lags.of(data), Collinearity.of(data)
    differences = [row for each in evaluations for row in each.differences()]
    by_variable = totals(explanations, "variable", subject)
    records, published = data.examples.records, splits.of_protocol(PUBLISHED)
    target = None if data.design.yearly_threshold else fit_target(records, data.design)
    results = Results(
        records=len(records),
        records_left_out=data.left_out,
        from_=str(to_date(records.day.min())),
        to=str(to_date(records.day.max())),
        threshold=target.threshold if target else None,
        records_at_threshold=int((target.amounts(records) == target.threshold).sum()) if target else None,
        high_share=float(data.high.mean()),
        zero_share=float((records.catch == 0).mean()),
        collapsed_share=1 - len(distinct_rows(data.same_day)[0]) / len(records),
        spatial_groups=len(np.unique(splits.groups)),
        buffer_km=splits.buffer_km,
        gap_days=splits.gap_days,
        fits_published=sum(int(fit["fits"]) for key, fit in fits.items() if key.split in published),
        fits_strict=sum(int(fit["fits"]) for key, fit in fits.items() if key.split not in published),
        lag_block_days=lags.block_days,
        variable_ranking=ranking(by_variable),
        feature_sets=data.sets,
        verdicts=verdicts(differences),
        scores=[row for each in evaluations for row in each.scores()],
        differences=differences,
        folds=[row for each in evaluations for row in each.folds()],
        fold_scores=[row for each in evaluations for row in each.fold_scores()],
        parameters=[row for each in evaluations for row in each.parameters()],
        lags_published=lags.published,
        lags_strict=lags.strict,
        lag_curves=lags.curves,
        shap_by_variable=by_variable,
        shap_by_time_scale=totals(explanations, "time_scale", time_scale),
        shap_by_feature=totals(explanations, "feature", str),
        correlated=collinearity.correlated,
        vif=collinearity.vif,
        years=list(_years(data)),
        months=_months(records),
    )
    return Study(data, splits, results, collinearity, explanations)


def _years(data: Dataset) -> Iterator[Year]:
    years = year_of(data.days)
    for year in np.unique(years).tolist():
        records, high = data.examples.records[years == year], data.high[years == year]
        vessels, tonnes = len(set(records.vessel) - {""}), float(records.catch.sum() / 1000)
        row = year, len(records), vessels, tonnes, float(high.mean())
        if data.design.yearly_threshold:
            yield YearWithThreshold(*row, fit_target(records, data.design).threshold if records.catch.any() else None)
        else:
            yield Year(*row)


def _months(records: Records) -> list[Month]:
    counts, kg = (np.bincount(month_of(records.day), weights, 13).tolist() for weights in (None, records.catch))
    return [Month(month, counts[month], kg[month] / 1000) for month in range(1, 13)]
