"""A season on a driven clock, through the real Copernicus client, with faults and restarts. Prints what came of it."""

import json
import os
import random
import resource
import sys
from datetime import timedelta
from pathlib import Path

from cases import TODAY, add_hauls, after, at, fleet_of, project_with
from shoalcast.advice.archive.runs import find_runs
from shoalcast.core.times import day_number
from shoalcast.ledger import entries as ledger
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.sources.copernicus.client import CHILD
from shoalcast.operations.daemon_steps import fetch_fields, update_fishery
from shoalcast.operations.training import train_version
from standin.service import Faults, StandIn

CONFIG = """
[region.sea]
bbox = [148, 38, 154, 43]
resolution = 1
history_from = 2024-04-01
[region.sea.variables]
sst = { copernicus = "global" }
[fishery.fish]
region = "sea"
"""
TROUBLES = {
    "none": Faults(),
    "late run": Faults(),
    "downtime": Faults(),
    "auth down": Faults(auth_status=503),
    "revision": Faults(),
    "denied": Faults(denied=lambda chunk: chunk.role == "forecast"),
    "short horizon": Faults(horizon=4),
    "updating": Faults(updating={"forecast": TODAY}),
}


def main(folder, days):
    troubles = [*TROUBLES, *random.Random(0).choices(list(TROUBLES), [8, 2, 2, 1, 1, 1, 1, 1], k=days)][: days - 1]
    memory = []
    with StandIn(TODAY, history_days=200) as service:
        environment = service.child_environment()
        os.environ.clear()
        os.environ.update(environment)
        project = project_with(folder, CONFIG)
        assert not ingest(project, "sea", at(TODAY, 0))["sst"].problems
        hauls = fleet_of(project, after(-120), after(days), records=5 * (120 + days))
        add_hauls(project, hauls[hauls.day < day_number(TODAY)], at(TODAY, 0))
        train_version(project, "fish", at(TODAY, 0), "test", learner="lightgbm")
        for day, trouble in enumerate([*troubles, "none"]):
            if trouble == "downtime":
                CHILD.stop_if_idle()
                project.db.engine.dispose()
                project = project_with(folder, CONFIG)
                continue
            add_hauls(project, hauls[hauls.day < day_number(after(day - day % 3))], at(after(day), 1))
            if trouble == "revision":
                service.revise(after(day) - timedelta(3), 0.5)
            for hour in (9, 15, 20):
                service.today = after(day - (trouble == "late run" and hour < 20))
                service.faults = TROUBLES[trouble]
                fetch_fields(project, "sea", at(after(day), hour))
                update_fishery(project, "fish", at(after(day), hour))
            memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        CHILD.stop_if_idle()
    with project.db.read() as connection:
        entries = ledger.entries(connection, "fish", TODAY, after(days))
        runs = [(str(run.issue_date), run.kind, run.digest) for run in find_runs(connection, "fish")]
    days = [(str(entry.issue_date), entry.state, entry.detail) for entry in entries]
    print(json.dumps({"troubles": troubles, "days": days, "runs": runs, "memory": memory}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
