import pytest

from alerts.receivers import SECRET, mail_server, webhook_receiver


def _receiver(name, monkeypatch):
    with webhook_receiver() as server:
        monkeypatch.setenv(f"SHOALCAST_ALERT_{name}_URL", server.url)
        monkeypatch.setenv(f"SHOALCAST_ALERT_{name}_SECRET", SECRET)
        yield server


@pytest.fixture
def boat(monkeypatch):
    yield from _receiver("BOAT", monkeypatch)


@pytest.fixture
def office(monkeypatch):
    yield from _receiver("OFFICE", monkeypatch)


@pytest.fixture
def radio(monkeypatch):
    with mail_server() as box:
        monkeypatch.setenv("SHOALCAST_ALERT_RADIO_URL", box.url)
        yield box
