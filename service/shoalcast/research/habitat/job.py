"""Mapping habitats: read the labels and layers, analyse, register, and write the files."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import numpy as np

from shoalcast.config.settings import named
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.saving import save
from shoalcast.ocean.opening import open_ocean
from shoalcast.ocean.sources.choosing import source_of
from shoalcast.operations.tasks.executors import Progress, open_executor
from shoalcast.project import Project
from shoalcast.research.habitat.analysis import Species, analyse, friedman
from shoalcast.research.habitat.card import Comparison, RegisteredCard
from shoalcast.research.habitat.files import map_files
from shoalcast.research.habitat.inputs import Inputs, read_inputs, whole_ocean
from shoalcast.research.habitat.report.page import habitat_report
from shoalcast.research.habitat.store import publish
from shoalcast.research.reports.saving import save_report

AQUAMAPS_CREDIT = "Derived from AquaMaps (Kaschner et al., www.aquamaps.org), CC BY-NC 3.0: not for commercial use"


def map_habitats(
    project: Project,
    names: Sequence[str],
    output: Path,
    author: str,
    now: datetime,
    scheduler: str | None = None,
    progress: Progress = lambda label, share: None,
) -> RegisteredCard | Comparison:
    """Gives what `metrics.json` holds. With several names, each has a folder of its own inside `output`."""
    names = list(dict.fromkeys(names))
    if output.exists() and not output.is_dir():
        raise ShoalcastError(f"{output} is a file. Name a folder for --output.")
    habitats, cards, checkpoints = [], {}, output / ".checkpoints"
    prepared = prepare_habitats(project, names)
    with open_executor(scheduler, checkpoints=checkpoints, progress=progress) as executor:
        for name, (species, inputs) in prepared.items():
            habitats.append(habitat := analyse(species, inputs.basin, inputs.labels, executor))
            bands, trees = np.stack([habitat.probability, habitat.unfamiliar]), habitat.trees.to_arrays()
            version = publish(project.db, asdict(habitat.card), trees, habitat.grid, bands, author, now)
            cards[name] = RegisteredCard(**vars(habitat.card), version=version.version)
            folder = output / name if len(names) > 1 else output
            for file, content in map_files(habitat, version).items():
                save(folder / file, content)
            save_report(folder, habitat_report([habitat]), cards[name])
    result: RegisteredCard | Comparison = cards[names[0]]
    if len(names) > 1:
        result = Comparison(cards, friedman([card.predictors for card in cards.values()]))
        save_report(output, habitat_report(habitats, result.friedman), result)
    shutil.rmtree(checkpoints)
    return result


def prepare_habitats(project: Project, names: Sequence[str]) -> dict[str, tuple[Species, Inputs]]:
    """The job's first step: all that it reads from the project."""
    settings, regions = (
        {name: named("habitat", name, project.settings.habitat) for name in names},
        project.settings.region,
    )
    with project.db.read() as connection:

        def ocean_of(region: str) -> Ocean:
            return whole_ocean(connection, open_ocean(connection, project, region), region, regions[region])

        inputs = read_inputs(project.folder, settings, regions, ocean_of)
    prepared = {}
    for name, habitat in settings.items():
        variables, source = regions[habitat.region].variables.values(), inputs[name].occurrences
        credits = {source_of(project, variable).credit for variable in variables} | {AQUAMAPS_CREDIT * source.aquamaps}
        simulated, called = any(variable.simulated for variable in variables), habitat.species or source.species or name
        prepared[name] = Species(name, called, source.aquamaps, sorted(credits - {""}), simulated), inputs[name]
    return prepared
