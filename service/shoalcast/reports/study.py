"""The study's page: its findings, and a counterpart of each of the paper's tables and data figures."""

from shoalcast.features.paper import FEATURE_SETS
from shoalcast.reports import study_figures as figures
from shoalcast.reports import study_shap as shap
from shoalcast.reports.page import Page
from shoalcast.reports.study_words import CLAIMS, LEARNERS, feature_label, findings
from shoalcast.study.design import FULL, GRIDS, PAPER_LEARNER, PAPER_SET, PUBLISHED, STRICT
from shoalcast.study.evaluation import BASELINE, METRICS
from shoalcast.study.lags import PUBLISHED_LEVEL, STRICT_LEVEL
from shoalcast.study.results import Study
from shoalcast.study.screening import PEARSON_LIMIT, VIF_LIMIT
from shoalcast.study.tables import only, where


def study_page(study: Study, fishery: str, *, simulated: bool) -> Page:
    about = study.about
    effort = "The full protocol" if study.data.design.plan == FULL else "A quick run, with fewer folds and candidates"
    subtitle = f"{about['records']:,} records from {about['from']} to {about['to']}. {effort}."
    page = Page(f"High-catch grounds: {fishery}", subtitle, simulated=simulated)
    for finding in findings(study):
        page.finding(finding)
    for section in (_verdicts, _records, _features, _published, _strict, _lags, _attributions, _details):
        section(page, study)
    return page


def _verdicts(page: Page, study: Study) -> None:
    page.section("Verdicts")
    page.text(
        "This report repeats the method of a study of chub mackerel in the north-west Pacific, called the paper below. "
        "Its model is Deep Forest on the feature set E2. A conclusion survives only if the 95% interval "
        "of its gain in AUC lies above zero in both strict tests. Not confirmed means that these records cannot show "
        "the gain, which may still be real. Only fished places are scored."
    )
    rows = [row | {"claim": CLAIMS.get(row["claim"], row["claim"])} for row in study.tables["verdicts"]]
    page.table("verdicts", "Each conclusion and its gain in AUC. Of several rivals, the closest is shown.", rows)


def _records(page: Page, study: Study) -> None:
    about, design, tables = study.about, study.data.design, study.tables
    page.section("Records")
    amount = "catch" + " divided by its effort" * design.per_effort + ", corrected for the vessel," * design.by_vessel
    rule = "the fishery's threshold" if design.threshold else f"the {design.quantile:g} quantile of the positive ones"
    level = " in its year" if design.yearly_threshold else ", {threshold:,g}{unit} (ties: {records_at_threshold:,})"
    level = level.format(**about, unit="" if design.per_effort else " kg")
    page.text(
        f"A {amount} is high if it reaches {rule}{level}. So {about['high_share']:.0%} of the records "
        f"are high, and {about['zero_share']:.0%} caught nothing. Records with equal features are fitted as one "
        f"weighted row, which saves {about['collapsed_share']:.0%} of the rows."
    )
    if lost := about["records_left_out"]:
        page.text(f"Records left out, for lying outside the region's sea or having no ocean field: {lost:,}.")
    page.figure(
        "study_area", "Records and spatial folds. Grey is not sea (paper's Figure 1).", figures.study_area(study)
    )
    page.figure("fleet", "The fleet by year (paper's Figure 2).", figures.fleet(tables["years"]))
    by_time = figures.catches(tables["years"], tables["months"])
    page.figure("catch", "Catch by year and by month (paper's Figure 3).", by_time)
    page.table("years", "Records by year.", tables["years"])
    page.table("months", "Records by month.", tables["months"])


def _features(page: Page, study: Study) -> None:
    screening = study.screening
    page.section("Features")
    page.text(
        "Each variable is read in the record's cell. A name that ends in 7d is the mean of the 7 days before the "
        "fishing day. Static fields such as depth are left out, as in the paper, and so are subsurface ones unless "
        "asked for or the region has no others."
    )
    sets = [{"set": name, "features": ", ".join(map(feature_label, names))} for name, names in study.data.sets.items()]
    page.table("feature_sets", "The feature sets (paper's Table 1).", sets)
    page.text(
        f"Pairs in E2 that correlate at {PEARSON_LIMIT} or more: {len(screening.correlated)}. Features in E1 with a "
        f"variance inflation factor of {VIF_LIMIT:g} or more: {sum(row['over_limit'] for row in screening.vif)}. All "
        "are kept, as in the paper. Trees bear such copies, but share the credit among them."
    )
    page.figure("correlations", "Correlations within E2 (paper's Figure 5).", figures.correlations(screening))
    page.figure("vif", "Collinearity within E1, and the limit (paper's Figure 6).", figures.inflation(screening.vif))
    page.table("vif", "Variance inflation factors.", screening.vif)
    page.table("correlated", "Pairs at or above the limit.", screening.correlated)


def _published(page: Page, study: Study) -> None:
    plan, tables = study.data.design.plan, study.tables
    page.section("As published")
    page.text(
        f"K-means puts the records' cells in {study.about['spatial_groups']} groups, and the groups in {plan.outer} "
        f"outer folds. Within each, {plan.inner} inner folds choose among {plan.candidates} random candidates by AUC, "
        f"and the winner is refitted and tested: {study.about['fits_published']:,} models in all. The folds share "
        "their dates, the threshold comes from all the records, and the features include the fishing day's own "
        "fields. So these scores are not those of a forecast."
    )
    tuned = where(tables["parameters"], protocol=PUBLISHED)
    winners = [max(where(tuned, learner=name), key=lambda row: row["inner_auc"] or 0) for name in GRIDS]
    shown = only(winners, "learner", "set", "inner_auc", "parameters")
    page.table("best_parameters", "Each learner's best candidate on inner folds (paper's Table 2).", shown)
    scores = [row for row in where(tables["scores"], protocol=PUBLISHED) if row["set"] != BASELINE]
    shown = only(scores, "learner", "set", *METRICS)
    page.table("published_scores", "Means over the outer folds. Calls are made at 0.5 (paper's Table 3).", shown)
    best = [max(where(shown, set=name), key=lambda row: row["auc"]) for name in study.data.sets]
    page.table("best_learners", "The highest AUC for each set, which luck flatters (paper's Table 4).", best)
    for metric, number in (("auc", 7), ("f1", 8)):
        caption = f"{metric.upper()} in each outer fold. Lines are means (paper's Figure {number})."
        page.figure(f"{metric}_by_fold", caption, figures.by_fold(tables["fold_scores"], metric))
    page.figure("deep_forest", "Deep Forest on each set (paper's Figure 9).", figures.deep_forest(tables["scores"]))


def _strict(page: Page, study: Study) -> None:
    about, tables = study.about, study.tables
    page.section("Strict tests")
    threshold = "parameters" if study.data.design.yearly_threshold else "threshold and parameters"
    page.text(
        f"In other places and times (space_time), each spatial fold is tested in {study.data.design.plan.periods} "
        f"periods, by models that saw nothing within {about['buffer_km']:.0f} km and nothing within "
        f"{about['gap_days']} days. Forward in time, models see only the past, up to {about['gap_days']} days before "
        f"their test. In both, features are those known the day before, and the {threshold} come from the training "
        "records. Fields that were reprocessed later still flatter them. Folds with under five high or low catches on "
        "either side are left out. Intervals resample whole weeks, the same ones for every model."
    )
    page.figure(
        "protocols", "Learners on E2 and simple rules, with 95% intervals.", figures.protocols(tables["scores"])
    )
    caption = "Paired differences with 95% intervals: sets averaged over the learners, and learners on E2."
    page.figure("differences", caption, figures.differences(tables["differences"]))
    for protocol in STRICT:
        keys = "learner", "set", "auc", "auc_low", "auc_high", "auc_within_day", "pr_auc", "brier_skill"
        rows = only(where(tables["scores"], protocol=protocol), *keys)
        page.table(f"{protocol}_scores", f"Scores in the {protocol} test.", rows)


def _lags(page: Page, study: Study) -> None:
    tables = study.tables
    page.section("Lags")
    if not tables["lags_strict"]:
        page.text("No variable varies among the records, so no lag can be measured.")
        return
    page.text(
        "A high catch is correlated with each variable 0 to 30 days earlier in the record's cell. The published test "
        f"counts every record as independent, and allows a false discovery rate (FDR) of {PUBLISHED_LEVEL:.0%}. The "
        "strict test first removes what is usual for the place, the time of year and the year. It then asks how often "
        f"the best of 31 lags is as strong when blocks of {study.about['lag_block_days']} days are permuted, and "
        f"allows an FDR of {STRICT_LEVEL:.0%}. A range of lags that starts at 0 shows no delay."
    )
    page.table("lags_published", "Best lags as published (paper's Table 5).", tables["lags_published"])
    best = figures.best_lags(tables["lags_published"])
    page.figure("best_lags", "Best lags as published, with 95% intervals (paper's Figure 10).", best)
    page.table("lags_strict", "Best lags of the anomalies, with each lag's 95% range.", tables["lags_strict"])
    curves = figures.lag_curves(tables["lag_curves"], tables["lags_strict"])
    page.figure(
        "lag_curves",
        "Every lag. A filled dot is a best lag that is still significant when all the variables are allowed for.",
        curves,
    )


def _attributions(page: Page, study: Study) -> None:
    page.section("SHAP")
    page.text(
        f"Shapley values share each prediction among its features. They are for {len(study.explanations[0].records)} "
        "records, each explained by the published fold that did not train on it. They are exact for the tree ensembles "
        "and sampled for Deep Forest, and always add up to the prediction. They show what a model uses, not causes."
    )
    variables, scales = study.tables["shap_by_variable"], study.tables["shap_by_time_scale"]
    totals = shap.shares(where(variables, set=PAPER_SET), where(scales, set=PAPER_SET))
    page.figure("shap_totals", "Totals on E2.", totals)
    page.table("shap_by_variable", "Each variable's share of the effects.", variables)
    page.table("shap_by_time_scale", "Each time scale's share of the effects.", scales)
    for learner, label in LEARNERS.items():
        own = {each.feature_set: each for each in study.explanations if each.learner == learner}
        caption = f"{label}: a dot for each record, strongest features first (paper's Figure 11)."
        page.figure(f"shap_{learner}", caption, shap.summaries(list(own.values())))
        for name in FEATURE_SETS if learner == PAPER_LEARNER else (PAPER_SET,):
            caption = f"{label} on {name}: its most confident hits and misses (paper's Figure 12)."
            page.figure(f"waterfalls_{learner}_{name}", caption, shap.waterfalls(own[name], study.data))


def _details(page: Page, study: Study) -> None:
    page.section("Details")
    captions = {
        "folds": "Each fold's size and share of high catches.",
        "scores": "Every score. Ece is the expected calibration error.",
        "fold_scores": "Scores in each fold.",
        "differences": "Paired differences in AUC, first less second, with 95% intervals.",
        "parameters": "The candidate chosen in each fold.",
        "lag_curves": "Every lag of every variable.",
        "shap_by_feature": "Each feature's share of the effects.",
    }
    for name, caption in captions.items():
        page.table(name, caption, study.tables[name])
