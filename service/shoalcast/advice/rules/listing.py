"""A fishery's rules, as readers are shown them."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import Row

from shoalcast.advice.rules.rulebook import Action, read_rulebook
from shoalcast.core.results import Result
from shoalcast.core.shapes import Outline, as_geojson
from shoalcast.project import Project


class Rule(Result):
    """Without its id: ids count on across fisheries, so gaps in them would tell of others."""

    action: Action
    name: str
    first_day: date | None
    last_day: date | None
    reason: str
    author: str
    recorded_at: datetime


class NumberedRule(Rule):
    id: int
    removes_id: int | None


class Rules(Result):
    """`areas` are those that have not been removed. The log is whole, oldest first."""

    season: list[int]
    suspension: Rule | None
    areas: Sequence[Rule]
    log: Sequence[Rule]


class NumberedRules(Rules):
    fishery: str
    suspension: NumberedRule | None
    areas: list[NumberedRule]
    log: list[NumberedRule]


class Area(Result):
    type: Literal["Feature"]
    geometry: Outline
    properties: Rule


class Areas(Result):
    type: Literal["FeatureCollection"]
    features: list[Area]


def numbered(rule: Row[Any]) -> NumberedRule:
    return NumberedRule(**rule._asdict())


def as_features(areas: Iterable[tuple[Row[Any], Outline]]) -> Areas:
    features = [Area(type="Feature", geometry=outline, properties=Rule(**area._asdict())) for area, outline in areas]
    return Areas(type="FeatureCollection", features=features)


def list_rules(project: Project, fishery: str) -> NumberedRules:
    season = list(project.settings.fishery_named(fishery).season)
    with project.db.read() as connection:
        rulebook = read_rulebook(connection, fishery)
    suspension = numbered(rule) if (rule := rulebook.suspension(date.max)) else None
    areas, log = ([numbered(rule) for rule in rules] for rules in (rulebook.areas, rulebook.log))
    return NumberedRules(fishery=fishery, season=season, suspension=suspension, areas=areas, log=log)


def areas_in_full(project: Project, fishery: str) -> Areas:
    with project.db.read() as connection:
        return as_features((area, as_geojson(area.outline)) for area in read_rulebook(connection, fishery).areas)
