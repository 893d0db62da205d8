import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def setting(name):
    """A test resource that is optional on a laptop and required in CI."""
    if value := os.environ.get(name):
        return value
    if os.environ.get("CI"):
        pytest.fail(f"{name} must be set in CI")
    pytest.skip(f"{name} is not set")


@pytest.fixture(scope="session")
def real_data():
    return Path(setting("SHOALCAST_TEST_DATA")).resolve()
