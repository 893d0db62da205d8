import socket
import sys

import numpy as np
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.operations.tasks import checkpoints, cluster
from shoalcast.operations.tasks.executors import open_executor

CALLS = []


def product(shared, task):
    CALLS.append(task)
    if task < 0:
        raise ShoalcastError("Negative.")
    return {"value": shared * task}


def total(shared, task):
    return {"value": shared + task}


def run(folder, tasks, shared=(1, 2), work=product, **options):
    CALLS.clear()
    with open_executor(checkpoints=folder, **options) as executor:
        return [result["value"].tolist() for result in executor.map("Work", work, np.array(shared), tasks)]


def test_results_are_kept_for_the_same_inputs_and_no_others(tmp_path):
    assert run(tmp_path, [1, 2]) == [[1, 2], [2, 4]]
    assert (run(tmp_path, [3, 2, 1]), CALLS) == ([[3, 6], [2, 4], [1, 2]], [3])
    assert run(tmp_path, [1], shared=(1, 5)) == [[1, 5]]
    assert run(tmp_path, [1], work=total) == [[2, 3]]


def test_results_of_other_library_versions_are_not_reused(tmp_path, monkeypatch):
    run(tmp_path, [1])
    monkeypatch.setattr(checkpoints, "library_versions", lambda: {"numpy": "99"})
    assert (run(tmp_path, [1]), CALLS) == ([[1, 2]], [1])


@pytest.mark.parametrize("length", [0, 3, -9])
def test_a_damaged_result_is_made_again(tmp_path, length):
    run(tmp_path, [2])
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:length])
    assert (run(tmp_path, [2]), CALLS) == ([[2, 4]], [2])


def test_progress_counts_the_work_that_was_left(tmp_path):
    run(tmp_path, [1, 2])
    shares = []
    run(tmp_path, [1, 2, 3, 4], progress=lambda label, share: shares.append(share))
    assert shares == [0, 0.5, 1]


def test_a_task_s_error_reaches_the_caller():
    with pytest.raises(ShoalcastError, match="Negative"):
        run(None, [1, -1, 2])


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ShoalcastError, match="No Dask scheduler answers"):
            run(None, [1], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ShoalcastError, match=r"'cluster' extra.* install .*distributed$"):
        run(None, [1], scheduler="unused")
