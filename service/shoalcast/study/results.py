"""The whole study, from a dataset to its tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shoalcast.core.records import Records
from shoalcast.core.tasks import Executor
from shoalcast.core.times import month_of, to_date, year_of
from shoalcast.features.paper import FEATURE_SETS
from shoalcast.features.table import subject
from shoalcast.models.rows import distinct_rows
from shoalcast.study.dataset import Dataset
from shoalcast.study.design import GRIDS, PROTOCOLS, PUBLISHED
from shoalcast.study.evaluation import Evaluation
from shoalcast.study.explanations import Explanation, ranking, time_scale, totals
from shoalcast.study.fits import Fits, fit_all
from shoalcast.study.labels import fit_target
from shoalcast.study.lags import Lags
from shoalcast.study.screening import Screening
from shoalcast.study.splits import Splits
from shoalcast.study.tables import Row
from shoalcast.study.verdicts import verdicts


@dataclass(frozen=True)
class Study:
    data: Dataset
    splits: Splits
    about: Row
    tables: dict[str, list[Row]]
    screening: Screening
    explanations: list[Explanation]

    def metrics(self) -> dict[str, Any]:
        return self.about | {"feature_sets": self.data.sets} | self.tables


def run_study(data: Dataset, executor: Executor) -> Study:
    splits = Splits.of(data)
    fits = fit_all(data, splits, executor)
    evaluations = [Evaluation(protocol, data, splits, fits) for protocol in PROTOCOLS if splits.of_protocol(protocol)]
    explanations = [Explanation.of(learner, name, data, splits, fits) for learner in GRIDS for name in FEATURE_SETS]
    lags, screening = Lags.of(data), Screening.of(data)
    differences = [row for each in evaluations for row in each.differences()]
    tables = {
        "verdicts": verdicts(differences),
        "scores": [row for each in evaluations for row in each.scores()],
        "differences": differences,
        "folds": [row for each in evaluations for row in each.folds()],
        "fold_scores": [row for each in evaluations for row in each.fold_scores()],
        "parameters": [row for each in evaluations for row in each.parameters()],
        "lags_published": lags.published,
        "lags_strict": lags.strict,
        "lag_curves": lags.curves,
        "shap_by_variable": totals(explanations, "variable", subject),
        "shap_by_time_scale": totals(explanations, "time_scale", time_scale),
        "shap_by_feature": totals(explanations, "feature", str),
        "correlated": screening.correlated,
        "vif": screening.vif,
        "years": _years(data),
        "months": _months(data.examples.records),
    }
    found = {"lag_block_days": lags.block_days, "variable_ranking": ranking(tables["shap_by_variable"])}
    return Study(data, splits, _about(data, splits, fits) | found, tables, screening, explanations)


def _about(data: Dataset, splits: Splits, fits: Fits) -> Row:
    records, design = data.examples.records, data.design
    target = None if design.yearly_threshold else fit_target(records, design)
    published = splits.of_protocol(PUBLISHED)
    return {
        "records": len(records),
        "records_left_out": data.left_out,
        "from": str(to_date(records.day.min())),
        "to": str(to_date(records.day.max())),
        "threshold": target and target.threshold,
        "records_at_threshold": target and int((target.amounts(records) == target.threshold).sum()),
        "high_share": float(data.high.mean()),
        "zero_share": float((records.catch == 0).mean()),
        "collapsed_share": 1 - len(distinct_rows(data.same_day)[0]) / len(records),
        "spatial_groups": len(np.unique(splits.groups)),
        "buffer_km": splits.buffer_km,
        "gap_days": splits.gap_days,
        "fits_published": sum(int(fit["fits"]) for key, fit in fits.items() if key.split in published),
        "fits_strict": sum(int(fit["fits"]) for key, fit in fits.items() if key.split not in published),
    }


def _years(data: Dataset) -> list[Row]:
    years, rows = year_of(data.days), []
    for year in np.unique(years).tolist():
        records, high = data.examples.records[years == year], data.high[years == year]
        counts = {"year": year, "records": len(records), "vessels": len(set(records.vessel) - {""})}
        rows.append(counts | {"catch_t": float(records.catch.sum() / 1000), "high_share": float(high.mean())})
        if data.design.yearly_threshold:
            rows[-1]["threshold"] = fit_target(records, data.design).threshold if records.catch.any() else None
    return rows


def _months(records: Records) -> list[Row]:
    counts, kg = (np.bincount(month_of(records.day), weights, 13).tolist() for weights in (None, records.catch))
    return [{"month": month, "records": counts[month], "catch_t": kg[month] / 1000} for month in range(1, 13)]
