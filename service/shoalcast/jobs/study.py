"""Running the study on a fishery's stored records, and saving its report."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.jobs.fields.ocean import open_ocean
from shoalcast.jobs.project import Project
from shoalcast.jobs.reporting import as_json, save_report
from shoalcast.jobs.tasks.executors import Progress, open_executor
from shoalcast.models.boosters import import_catboost
from shoalcast.models.learners import library_versions
from shoalcast.observations.store import read_records
from shoalcast.reports.study import study_page
from shoalcast.study.dataset import Dataset
from shoalcast.study.design import Design
from shoalcast.study.results import run_study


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
) -> dict[str, Any]:
    """`choices` are those of `study.design.Design`. Returns what `metrics.json` holds."""
    design = _design(project, fishery, choices)
    if output.exists() and not output.is_dir():
        raise ShoalcastError(f"{output} is a file. Name a folder for the report.")
    if scheduler is None:
        import_catboost()
    data = _read(project, fishery, start or date.min, end or date.max, design)
    output.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open_executor(scheduler, checkpoints=output / "checkpoints", progress=progress) as executor:
        study = run_study(data, executor)
    simulated = project.settings.is_simulated(fishery)
    page = study_page(study, fishery, simulated=simulated)
    about = {"fishery": fishery, "simulated": simulated, "findings": page.findings}
    metrics = as_json(about | study.metrics() | {"design": asdict(design), "libraries": library_versions()})
    save_report(output, page, metrics)
    return dict(metrics)


def _design(project: Project, fishery: str, choices: dict[str, Any]) -> Design:
    """The fishery's own threshold applies, unless the command asks for another kind."""
    settings, variables = project.settings.fishery_named(fishery), project.settings.region_of(fishery).variables
    chosen = {key: value for key, value in choices.items() if value is not None}
    if settings.threshold_kg and not any(chosen.get(key) for key in ("quantile", "yearly_threshold", "per_effort")):
        chosen["threshold"] = settings.threshold_kg
    if settings.quantile:
        chosen.setdefault("quantile", settings.quantile)
    return Design(**chosen, deep_variables=tuple(name for name, variable in variables.items() if variable.depths))


def _read(project: Project, fishery: str, start: date, end: date, design: Design) -> Dataset:
    if start > end:
        raise ShoalcastError(f"--from {start} is after --to {end}. Swap them.")
    with project.db.read() as connection:
        if not len(records := read_records(connection, fishery)):
            raise ShoalcastError(f"'{fishery}' has no catch records. Run `shoalcast catch import {fishery} FILE`.")
        ocean = open_ocean(connection, project, project.settings.fishery_named(fishery).region).ocean
        return Dataset.of(ocean, records[(day_number(start) <= records.day) & (records.day <= day_number(end))], design)
