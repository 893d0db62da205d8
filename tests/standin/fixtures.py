"""One stand-in for each module of tests, since a new one means starting the client again."""

from copy import deepcopy

import pytest

from shoalcast.ocean.sources.copernicus.client import CHILD
from standin.keeper import TODAY, Keeper, day
from standin.service import StandIn


@pytest.fixture(scope="module")
def running():
    with StandIn(TODAY) as service, pytest.MonkeyPatch.context() as patch:
        service.apply(patch)
        yield service
        CHILD.stop_if_idle()


@pytest.fixture
def service(running):
    running.reset()
    return running


@pytest.fixture(scope="module")
def filled(running):
    running.reset()
    return Keeper().fetch()


@pytest.fixture
def keeper(filled, service):
    """Up to date as of TODAY, with the next day's run just landed."""
    service.reset()
    service.today = day(1)
    return deepcopy(filled)
