"""The study's report: its findings, and a counterpart of each of the paper's tables and data figures."""

from dataclasses import replace

from shoalcast.research.reports.page import Report
from shoalcast.research.study import collinearity, lags
from shoalcast.research.study.analysis import Study
from shoalcast.research.study.design import FULL, GRIDS, PUBLISHED
from shoalcast.research.study.evaluation import BASELINE
from shoalcast.research.study.report import figures as study_figures
from shoalcast.research.study.report import shapley as study_shap
from shoalcast.research.study.report.findings import CLAIMS, LEARNERS, feature_label
from shoalcast.research.study.results import Metrics, where


def study_report(study: Study, metrics: Metrics) -> Report:
    tuned, sets = where(metrics.parameters, protocol=PUBLISHED), metrics.feature_sets
    scores = [row for row in where(metrics.scores, protocol=PUBLISHED) if row.set != BASELINE]
    return Report(
        "study.html",
        simulated=metrics.simulated,
        study=study,
        metrics=metrics,
        design=metrics.design,
        is_full=metrics.design.plan == FULL,
        verdicts=[replace(row, claim=CLAIMS.get(row.claim, row.claim)) for row in metrics.verdicts],
        feature_sets=[{"set": name, "features": ", ".join(map(feature_label, sets[name]))} for name in sets],
        best_parameters=[max(where(tuned, learner=name), key=lambda row: row.inner_auc or 0) for name in GRIDS],
        published_scores=scores,
        best_learners=[max(where(scores, set=name), key=lambda row: row.auc or 0) for name in sets],
        draw=study_figures,
        shap=study_shap,
        where=where,
        lags=lags,
        collinearity=collinearity,
        LEARNERS=LEARNERS,
    )
