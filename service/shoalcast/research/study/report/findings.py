"""The study's findings, in plain words."""

from collections.abc import Iterator, Mapping

from shoalcast.core.variables import variable_named
from shoalcast.core.windows import LONG
from shoalcast.forecast.features.currents import CURRENTS
from shoalcast.forecast.features.table import measure, subject
from shoalcast.research.study.design import FORWARD, PAPER_LEARNER, PAPER_SET, PUBLISHED, SPACE_TIME
from shoalcast.research.study.feature_sets import SEASON
from shoalcast.research.study.results import PublishedLag, Results, StrictLag, Verdict, where
from shoalcast.research.study.verdicts import REVERSED, SURVIVES, UNCONFIRMED, UNTESTED

LEARNERS = {
    "deep_forest": "Deep Forest",
    "random_forest": "Random forest",
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
}
PROTOCOLS = {PUBLISHED: "as published", SPACE_TIME: "in other places and times", FORWARD: "forward in time"}
BASELINES = {
    "base_rate": "the base rate",
    "month_only": "the month alone",
    "climatology": "the cell's usual month",
    "recent_catches": "recent catches nearby",
}
CLAIMS = {
    "better_than_chance": "The paper's model tells high catches from low ones",
    "rolling_means_help": "Rolling means help (E2 over E1)",
    "week_helps": "The 7-day mean helps (E3 over E1)",
    "month_helps": "The 30-day mean helps (E4 over E1)",
    "week_beats_month": "The 7-day mean is the more useful (E3 over E4)",
    "both_beat_week": "Both means beat the 7-day one alone (E2 over E3)",
    "deep_forest_is_best": "Deep Forest beats each other learner",
    "beats_baselines": "The paper's model beats each simple rule",
    "ranks_within_a_day": "The paper's model ranks the places of one day",
}
_ANSWERS = {
    SURVIVES: "Yes, in both strict tests.",
    REVERSED: "No: the opposite holds in both strict tests.",
    UNCONFIRMED: "Not shown by the strict tests.",
    UNTESTED: "The records are too few or too short for both strict tests.",
}


def variable_label(name: str) -> str:
    return "current speed" if name == CURRENTS else variable_named(name).label


def feature_label(name: str) -> str:
    if subject(name) == SEASON:
        return measure(name).replace("_", " ")
    return subject(name) if measure(name) == "value" else f"{subject(name)} {measure(name).removeprefix('mean_')}"


def findings(results: Results) -> Iterator[str]:
    verdicts = {row.claim: row for row in results.verdicts}
    said = {claim: _ANSWERS[row.verdict] for claim, row in verdicts.items()}

    def answer(question: str, claim: str, figure: str) -> str:
        return f"{question} {said[claim]} {figure} {_by_protocol(vars(verdicts[claim]), '+.3f')}."

    ours = {row.protocol: row for row in where(results.scores, learner=PAPER_LEARNER, set=PAPER_SET)}
    auc, within = ({name: getattr(row, key) for name, row in ours.items()} for key in ("auc", "auc_within_day"))
    yield (
        f"Do the ocean and the month tell high catches from low ones? {said['better_than_chance']} "
        f"The paper's model, Deep Forest with 7-day and 30-day means, has an AUC of {_by_protocol(auc, '.2f')}. "
        "AUC is the chance that a high catch is ranked above a low one, so a coin gets 0.50."
    )
    yield answer(
        "Do 7-day and 30-day means help?", "rolling_means_help", "Averaged over the learners, they change AUC by"
    )
    yield answer("Is the 7-day mean more useful than the 30-day one?", "week_beats_month", "The difference in AUC is")
    yield answer("Is Deep Forest the best learner?", "deep_forest_is_best", "Its AUC less its best rival's is")
    rules = "Does the model beat simple rules, such as going where this month is usually good?"
    yield answer(rules, "beats_baselines", "Its AUC less the best rule's is")
    yield (
        f"Can it choose between places on one day, as a skipper must? {said['ranks_within_a_day']} "
        f"Its AUC within a day is {_by_protocol(within, '.2f')}."
    )
    yield _lags(results.lags_published, results.lags_strict)
    if len(ranked := [variable_label(name) for name in results.variable_ranking]) > 1:
        yield f"The models lean most on {ranked[0]} and least on {ranked[-1]}. That shows use, not cause."
    for claim, row in verdicts.items():
        if claim not in CLAIMS:
            yield _further(claim, row)


def _further(claim: str, row: Verdict) -> str:
    figures = f"The change in AUC is {_by_protocol(vars(row), '+.3f')}."
    first, _, second = claim.partition(" beats ")
    if lost := first.partition(" without ")[2]:
        turned = {SURVIVES: REVERSED, REVERSED: SURVIVES}.get(row.verdict, row.verdict)
        return f"Does it hurt to leave out {variable_label(lost)}? {_ANSWERS[turned]} {figures}"
    return f"Is {first} better than {second}? {_ANSWERS[row.verdict]} {figures}"


def _lags(published: list[PublishedLag], strict: list[StrictLag]) -> str:
    passed = ", ".join(variable_label(row.variable) for row in published if row.significant)
    tally = f"The published test, which is easy to pass, finds {f'a lag for {passed}' if passed else 'none'}."
    if not (found := sorted((row for row in strict if row.significant), key=lambda row: -abs(row.rho))):
        return f"Do catches follow the ocean after a delay? No lag is significant in the strict test. {tally}"
    delayed = any(row.lag_low for row in found)
    answer = "Yes. The strict test finds" if delayed else "No delay is shown, but the strict test links them to"
    return f"Do catches follow the ocean after a delay? {answer} {'; '.join(map(_lag, found))}. {tally}"


def _lag(row: StrictLag) -> str:
    when = "on the day" if row.lag == 0 else f"{row.lag} day{'s' * (row.lag > 1)} earlier"
    span = "" if row.lag_low is None else f"{row.lag_low} to {row.lag_high} days, "
    edge = ", at the edge of the lags tried" if row.lag == LONG else ""
    return f"{variable_label(row.variable)} {when} ({span}ρ = {row.rho:+.2f}{edge})"


def _by_protocol(figures: Mapping[str, float | None], style: str) -> str:
    parts = [f"{figures[name]:{style}} {words}" for name, words in PROTOCOLS.items() if figures.get(name) is not None]
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:]))) or "undefined"
