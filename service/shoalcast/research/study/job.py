"""Running the study on a fishery's stored records, and saving its report."""

from datetime import date
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from shoalcast.config.settings import FisherySettings, RegionSettings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Records
from shoalcast.core.times import day_number
from shoalcast.learners.boosters import import_catboost
from shoalcast.learners.catalogue import library_versions
from shoalcast.logbooks.store import read_records
from shoalcast.ocean.opening import open_ocean
from shoalcast.operations.tasks.executors import Progress, open_executor
from shoalcast.project import Project
from shoalcast.research.reports.saving import save_report
from shoalcast.research.study.analysis import run_study
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import Design
from shoalcast.research.study.report.findings import findings
from shoalcast.research.study.report.page import study_report
from shoalcast.research.study.results import Metrics


def study_fishery(
    project: Project,
    fishery: str,
    output: Path,
    *,
    start: date | None = None,
    end: date | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda label, share: None,
    **choices: Any,
) -> Metrics:
    """`choices` are those of `study.design.Design`."""
    settings = project.settings.fishery_named(fishery)
    design = _design(settings, project.settings.region_of(fishery), choices)
    if output.exists() and not output.is_dir():
        raise ShoalcastError(f"{output} is a file. Name a folder for the report.")
    if scheduler is None:
        import_catboost()
    with project.db.read() as connection:
        records = _records(connection, fishery, start or date.min, end or date.max)
        data = Dataset.of(open_ocean(connection, project, settings.region).ocean, records, design)
    output.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open_executor(scheduler, checkpoints=output / "checkpoints", progress=progress) as executor:
        study = run_study(data, executor)
    metrics = Metrics(
        **vars(study.results),
        fishery=fishery,
        simulated=project.settings.is_simulated(fishery),
        findings=list(findings(study.results)),
        design=design,
        libraries=library_versions(),
    )
    save_report(output, study_report(study, metrics), metrics)
    return metrics


def _design(settings: FisherySettings, region: RegionSettings, choices: dict[str, Any]) -> Design:
    """The fishery's own threshold applies, unless the command asks for another kind."""
    chosen = {key: value for key, value in choices.items() if value is not None}
    if settings.threshold_kg and not any(chosen.get(key) for key in ("quantile", "yearly_threshold", "per_effort")):
        chosen["threshold"] = settings.threshold_kg
    if settings.quantile:
        chosen.setdefault("quantile", settings.quantile)
    return Design(
        **chosen, deep_variables=tuple(name for name, variable in region.variables.items() if variable.depths)
    )


def _records(connection: Connection, fishery: str, start: date, end: date) -> Records:
    if start > end:
        raise ShoalcastError(f"--from {start} is after --to {end}. Swap them.")
    if not len(records := read_records(connection, fishery)):
        raise ShoalcastError(f"'{fishery}' has no catch records. Run `shoalcast catch import {fishery} FILE`.")
    return records[(day_number(start) <= records.day) & (records.day <= day_number(end))]
