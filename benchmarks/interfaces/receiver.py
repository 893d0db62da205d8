"""A webhook on loopback that accepts every alert."""

import base64
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


class _Accepting(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(204)
        self.end_headers()


@contextmanager
def office() -> Iterator[dict[str, str]]:
    """Gives the environment for the destination `office`."""
    with HTTPServer(("127.0.0.1", 0), _Accepting) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "SHOALCAST_ALERT_OFFICE_URL": f"http://127.0.0.1:{server.server_port}/",
            "SHOALCAST_ALERT_OFFICE_SECRET": base64.b64encode(secrets.token_bytes(32)).decode(),
        }
        server.shutdown()
