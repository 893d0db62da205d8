"""Mapping habitats: read the labels and layers, analyse, register, and write the files."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from shoalcast.config.settings import named
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.tasks import Executor
from shoalcast.habitat.analysis import analyse, friedman
from shoalcast.habitat.result import AQUAMAPS_CREDIT, Habitat
from shoalcast.jobs.habitat.files import map_files
from shoalcast.jobs.habitat.inputs import Inputs, read_inputs
from shoalcast.jobs.habitat.maps import publish
from shoalcast.jobs.project import Project
from shoalcast.jobs.reporting import save_report
from shoalcast.jobs.tasks.executors import Progress, open_executor
from shoalcast.products.saving import save
from shoalcast.reports.habitat import comparison_page, species_page


def map_habitats(
    project: Project,
    names: Sequence[str],
    output: Path,
    author: str,
    now: datetime,
    scheduler: str | None = None,
    progress: Progress = lambda label, share: None,
) -> dict[str, Any]:
    """Gives what `metrics.json` holds. With several names, each has a folder of its own inside `output`."""
    names = list(dict.fromkeys(names))
    if output.exists() and not output.is_dir():
        raise ShoalcastError(f"{output} is a file. Name a folder for --output.")
    inputs = read_inputs(project, {name: named("habitat", name, project.settings.habitat) for name in names})
    habitats, cards, checkpoints = [], {}, output / ".checkpoints"
    with open_executor(scheduler, checkpoints=checkpoints, progress=progress) as executor:
        for name in names:
            habitats.append(habitat := _analysed(project, name, inputs[name], executor))
            analysis, folder = habitat.analysis, output / name if len(names) > 1 else output
            bands = np.stack([analysis.probability, analysis.unfamiliar])
            version = publish(project, habitat.card, analysis.trees.to_arrays(), analysis.grid, bands, author, now)
            cards[name] = {"version": version.version} | habitat.card
            for file, content in map_files(habitat, version).items():
                save(folder / file, content)
            save_report(folder, species_page(habitat), cards[name])
    result: dict[str, Any] = cards[names[0]]
    if len(names) > 1:
        result = {"habitats": cards, "friedman": friedman(cards)}
        save_report(output, comparison_page(habitats, result["friedman"]), result)
    shutil.rmtree(checkpoints)
    return result


def _analysed(project: Project, name: str, inputs: Inputs, executor: Executor) -> Habitat:
    settings, gathered, source = project.settings.habitat[name], inputs.gathered, inputs.occurrences
    variables = project.settings.region[settings.region].variables.values()
    credits = {project.source(variable).credit for variable in variables} | {AQUAMAPS_CREDIT * source.aquamaps}
    return Habitat(
        name=name,
        species=settings.species or source.species or name,
        basin=gathered.basin,
        land=gathered.land,
        layers=gathered.inventory,
        analysis=analyse(gathered.waters, inputs.labels, executor),
        aquamaps=source.aquamaps,
        credits=sorted(credits - {""}),
        simulated=any(variable.simulated for variable in variables),
    )
