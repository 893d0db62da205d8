import subprocess
import sys

import pytest

from cases import SIMULATED, TODAY, add_hauls, after, at, hauls_of, project_with, shoalcast
from shoalcast.ocean.ingest import ingest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return project_with(tmp_path_factory.mktemp("empty"), SIMULATED.format(bbox=[145, 39, 151, 44], more="")).folder


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("ingest see", "Did you mean 'sea'?"),
        ("ingest sea --from 05/10/2018", "2024-10-05"),
        ("ingest sea --from 2020-01-02 --to 2020-01-01", "is after"),
        ("grid sea sst --date 2020-01-01 --lat 10 --lon 10", "outside 'sea'"),
        ("catch import fish nowhere.csv", "nowhere.csv"),
        ("train fish", "catch import"),
        ("train fish --feature-set E1", "--recipe paper"),
        ("ingest sea --replace --same-data", "not both"),
        ("ingest sea --afresh sts", "Did you mean 'sst'"),
        ("status --config .", "is a folder"),
        ("run", "shoalcast train"),
        ("model rollback fish", "no earlier live model"),
        ("init", "already exists"),
        ("status --config other.toml", "shoalcast init"),
        ("--config other.toml status", "other.toml"),
    ],
)
def test_a_mistake_gets_one_message_that_says_what_to_do(folder, command, said):
    assert said in shoalcast(folder, *command.split(), fails=True)


def test_the_command_line_loads_no_heavy_library_before_it_must():
    script = "import sys, shoalcast.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "sqlalchemy", "pydantic"}.intersection(loaded)


@pytest.mark.parametrize(
    "command", ["closure list fish", "track-record fish", "grid sea sst --date 2024-09-01 --lat 41 --lon 149"]
)
def test_a_command_that_runs_no_compiled_loop_does_not_load_numba(project, command):
    traced = [sys.executable, "-X", "importtime", "-m", "shoalcast", *command.split()]
    loaded = subprocess.run(traced, cwd=project.folder, capture_output=True, text=True, check=True).stderr.split()
    assert "numpy" in loaded and "numba" not in loaded


def test_status_explains_a_changed_grid_until_the_model_is_retrained(project):
    assert shoalcast(project.folder, "status", "--json")["problems"] == {}
    coarser = project_with(project.folder, (project.folder / "shoalcast.toml").read_text().replace("0.5", "1"))
    assert "region sea: The bbox or resolution of 'sea' has changed" in shoalcast(project.folder, "status")
    ingest(coarser, "sea", at(TODAY), start=after(-2), on_change="replace")
    (problem,) = shoalcast(project.folder, "status", "--json")["problems"].values()
    assert problem.endswith("was loaded afresh. Run `shoalcast train fish`.")


def test_training_says_which_variables_it_used_and_how_many_records_it_could_not(project):
    add_hauls(project, hauls_of((after(-30), -41.5, 149, 5, "far away"), (after(-900), 41.5, 149, 5, "old")), at(TODAY))
    said = shoalcast(project.folder, "train", "fish", "--recipe", "paper", "--learner", "lightgbm")
    assert {"variables: chl, sst", "records_left_out: 1"} <= set(said.splitlines())
    assert f"dated from {after(-900)} to {after(-900)}, have no ocean fields" in said
