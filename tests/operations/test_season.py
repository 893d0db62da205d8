import json
import os
import subprocess
import sys
from pathlib import Path

from cases import after

DAYS = int(os.environ.get("SHOALCAST_TEST_SEASON_DAYS", 9))


def test_every_day_is_published_or_explained_once_in_any_time_zone(tmp_path):
    def season(zone):
        command = [sys.executable, Path(__file__).with_name("season.py"), tmp_path / zone, str(DAYS)]
        environment = os.environ | {"TZ": zone, "PYTHONPATH": str(Path(__file__).parents[1])}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    here, tokyo = season("UTC"), season("Asia/Tokyo")
    assert (here["days"], here["runs"]) == (tokyo["days"], tokyo["runs"])
    assert [day for day, _, _ in here["days"]] == [str(after(day)) for day in range(DAYS)]
    assert len(set(map(tuple, here["runs"]))) == len(here["runs"])
    for trouble, (day, state, detail) in zip(here["troubles"], here["days"], strict=False):
        kinds = [kind for issued, kind, _ in here["runs"] if issued == day]
        if trouble == "downtime":
            assert kinds == ["late"] or (state == "withheld" and detail)
        elif trouble in ("none", "revision", "late run"):
            assert (state, len(kinds)) == ("published", 1 + (trouble == "late run")), (day, trouble, detail)
        else:
            assert (state, kinds, bool(detail)) == ("degraded", ["issued"], True), (day, trouble)
    memory = here["memory"]
    assert memory[-1] < 1.1 * memory[len(memory) // 4]
