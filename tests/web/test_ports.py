"""Where the server listens."""

import pytest

from shoalcast.cli import setup
from shoalcast.core.errors import ShoalcastError
from shoalcast.web.server import listen


def test_the_demo_moves_to_a_free_port_only_when_none_was_named(monkeypatch):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(setup, "USUAL_PORT", port)
        with setup._listener(None) as moved:
            assert moved.getsockname()[0] == "127.0.0.1"
            assert moved.getsockname()[1] != port
        with pytest.raises(ShoalcastError, match=f"port {port}.*Choose another"):
            setup._listener(port)
