"""`shoalcast study` and `hindcast --scheduler` as users run them, with real processes on loopback."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from datetime import timedelta

import pytest
from distributed import Client

from cases import TODAY, shoalcast, trained_project
from shoalcast.core.errors import ShoalcastError
from shoalcast.project import Project
from shoalcast.research.study.job import study_fishery

STUDY = ("study", "fish", "--quick", "--from", TODAY - timedelta(150))
PAPER_TABLES, PAPER_FIGURES = range(1, 6), (1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12)


def until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def start(folder, module, *arguments, **options):
    return subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], cwd=folder, text=True, **options)


def checkpoints(output):
    return {path.name: path.stat().st_mtime_ns for path in output.glob("checkpoints/*.npz")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return trained_project(tmp_path_factory.mktemp("study"), bbox=(148, 40, 152, 43)).folder


@pytest.fixture(scope="module")
def local(folder):
    """A study that was killed part of the way, and then run again."""
    output = folder / "local"
    with start(folder, "shoalcast", *STUDY, "--output", output) as first:
        until(lambda: len(checkpoints(output)) >= 20 or first.poll() is not None)
        first.kill()
    kept = checkpoints(output)
    return output, kept, shoalcast(folder, *STUDY, "--output", output, "--json")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address and two workers, which start in an empty folder and so have no database."""
    home, loopback = tmp_path_factory.mktemp("cluster"), ("--host", "127.0.0.1", "--no-dashboard")
    file = ("--scheduler-file", home / "scheduler.json", "--dashboard-address", "127.0.0.1:0")
    quiet = {"stderr": subprocess.DEVNULL, "env": os.environ | {"DASK_TEMPORARY_DIRECTORY": str(home)}}
    processes = [start(home, "dask", "scheduler", "--port", 0, *loopback, *file, **quiet)]
    processes += [start(home, "dask", "worker", "--no-nanny", "--nthreads", 1, *loopback, *file, **quiet) for _ in "12"]
    try:
        with Client(scheduler_file=str(file[1]), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_study_resumes_without_repeating_its_work(local):
    output, kept, _ = local
    assert 20 <= len(kept) < len(checkpoints(output))
    assert kept.items() <= checkpoints(output).items()


def test_the_report_stands_alone_and_answers_each_of_the_paper_s_tables_and_figures(local, folder):
    output, _, metrics = local
    page = (output / "report.html").read_text("utf-8").replace("&#39;", "'")

    assert metrics == json.loads((output / "metrics.json").read_text())
    assert page.index("SIMULATED") < page.index(metrics["findings"][0]) < page.index("<table")
    assert set(re.findall(r'(?:src|href)="(.)', page)) == {"d", "#"}
    assert all(f"paper's Table {number})" in page for number in PAPER_TABLES)
    assert all(f"paper's Figure {number})" in page for number in PAPER_FIGURES)
    assert page.count("<table") == len(list(output.glob("tables/*.csv"))) > len(PAPER_TABLES)
    assert page.count("<img") == len(list(output.glob("figures/*.png"))) > len(PAPER_FIGURES)
    with (output / "tables/published_scores.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 5 * 4
    assert (float(rows[0]["auc"]), rows[0]["data"]) == (metrics["scores"][0]["auc"], "simulated")
    assert metrics["from"] >= str(STUDY[-1])
    assert not (folder / "catboost_info").exists()


def test_a_hindcast_on_a_cluster_publishes_what_a_local_one_would(folder, cluster):
    days = ("hindcast", "fish", "--from", TODAY - timedelta(19), "--to", TODAY - timedelta(1), "--json")
    assert shoalcast(folder, *days, "--scheduler", cluster[0])["published"] == 19
    assert shoalcast(folder, *days)["unchanged"] == 19


def test_a_cluster_gives_the_same_numbers_even_when_a_worker_is_killed(folder, local, cluster):
    (address, workers), output = cluster, folder / "cluster"
    arguments = *STUDY, "--output", output, "--scheduler", address, "--json"
    with start(folder, "shoalcast", *arguments, stdout=subprocess.PIPE) as study:
        until(lambda: len(checkpoints(output)) >= 30 or study.poll() is not None)
        workers[0].kill()
        assert len(checkpoints(output)) < len(checkpoints(local[0]))
        assert json.loads(study.communicate(timeout=600)[0]) == local[2]


def test_mistakes_get_one_clear_message(folder):
    assert "Too few records" in shoalcast(folder, "study", "fish", "--output", "none", "--to", "2001-01-01", fails=True)
    with pytest.raises(ShoalcastError, match="is a file"):
        study_fishery(Project.open(folder / "shoalcast.toml"), "fish", folder / "shoalcast.toml")
    assert not (folder / "none").exists()
