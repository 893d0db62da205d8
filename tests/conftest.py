import os
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import create_engine, make_url

from cases import copy_of, trained_project
from shoalcast.db.database import open_database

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


@pytest.fixture(autouse=True)
def _no_settings_from_the_shell(monkeypatch):
    for name in ("SHOALCAST_DATABASE_URL", "SHOALCAST_CONFIG"):
        monkeypatch.delenv(name, raising=False)


@contextmanager
def new_postgis(template="template0"):
    """The URL of a database that is dropped afterwards."""
    url = make_url(setting("SHOALCAST_TEST_POSTGIS")).set(drivername="postgresql+psycopg2")
    server, name = create_engine(url, isolation_level="AUTOCOMMIT"), f"shoalcast_test_{uuid.uuid4().hex}"
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield url.set(database=name).render_as_string(hide_password=False)
    finally:
        with server.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
        server.dispose()


@pytest.fixture(scope="session")
def _postgis_template(tmp_path_factory):
    with new_postgis() as url:
        open_database(tmp_path_factory.mktemp("template"), url).engine.dispose()
        yield make_url(url).database


@pytest.fixture
def postgis_url(_postgis_template):
    with new_postgis(_postgis_template) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgis"])
def database_url(request):
    """Runs a test on both databases. None stands for SQLite."""
    return request.getfixturevalue("postgis_url") if request.param == "postgis" else None


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Built once. Tests that write take `project`, which is a copy of it."""
    return trained_project(tmp_path_factory.mktemp("trained"))


@pytest.fixture
def project(trained, tmp_path):
    return copy_of(trained, tmp_path)
