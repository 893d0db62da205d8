import os
from pathlib import Path
from random import Random

import pytest

from alerts.receivers import webhook_receiver
from faults.commands import FORKS
from faults.life import World
from faults.machine import Disk, own_server, postgres_programs


@pytest.fixture
def random(request):
    """A test's choices follow from the seed and its own name, so a failure can be run again alone."""
    return Random(f"{os.environ.get('SHOALCAST_TEST_SEED', 0)} {request.node.name}")


@pytest.fixture(scope="module")
def receiver():
    with webhook_receiver() as server, pytest.MonkeyPatch.context() as patch:
        # The parent of the forks starts here, and finds what it preloads only through the environment.
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        patch.delenv("SHOALCAST_DATABASE_URL", raising=False)
        patch.delenv("SHOALCAST_CONFIG", raising=False)
        (first := FORKS.Process()).start()
        first.join()
        yield server


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory, receiver):
    return World(tmp_path_factory.mktemp("sqlite"), receiver)


@pytest.fixture(scope="module")
def postgis(tmp_path_factory, receiver):
    if not postgres_programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's initdb is not installed")
    with own_server() as server:
        yield World(tmp_path_factory.mktemp("postgis"), receiver, server)


@pytest.fixture(params=["sqlite", "postgis"])
def world(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def disk(tmp_path):
    with Disk(tmp_path / "disk") as disk:
        if not disk.can_fill:
            pytest.skip("Mounting a tmpfs is not allowed here")
        yield disk
