"""The application, with a clock that tests can set, and tokens for it."""

import threading
import uuid
from contextlib import contextmanager

from fastapi.testclient import TestClient

from advised import NOW
from shoalcast.access.granting import grant
from shoalcast.access.tokens import Role
from shoalcast.web.app import create_app
from shoalcast.web.server import address_of, listen, server_for

FISH = "/v1/fisheries/fish"


def token(project, role="operator", fisheries=("fish",), name=None):
    return grant(project, name or uuid.uuid4().hex, Role(role), fisheries, "test", NOW).token


def client(project, role="operator", clock=lambda: NOW, **terms):
    headers = {"Authorization": f"Bearer {token(project, role, **terms)}"} if role else {}
    return TestClient(create_app(project, clock), headers=headers)


@contextmanager
def running(project, clock=lambda: NOW):
    """The address of a real server on loopback."""
    listener, server = listen("127.0.0.1", 0), server_for(create_app(project, clock))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield address_of(listener)
    finally:
        server.should_exit = True
        thread.join()
