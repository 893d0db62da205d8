"""Listening, and serving until stopped."""

import socket

import uvicorn
from fastapi import FastAPI

from shoalcast.core.errors import ShoalcastError

_STOP_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ShoalcastError(f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another.") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: FastAPI) -> uvicorn.Server:
    # No access log: a query holds a boat's position.
    options = {"log_config": None, "access_log": False, "server_header": False, "ws": "none"}
    return uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=_STOP_SECONDS, **options))  # type: ignore[arg-type]
