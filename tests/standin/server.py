"""HTTP for the stand-in. It answers as a server and as a proxy, and never opens a connection itself."""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme

from standin.documents import STORE_HOST

AUTH_HOST = "auth.marine.copernicus.eu"


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer, certificate_path):
        """`answer(path, form)` gives a status and a body: bytes, or anything that JSON can hold."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.address = answer, f"http://127.0.0.1:{self.server_port}"
        authority, self.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(AUTH_HOST).configure_cert(self.tls)
        authority.cert_pem.write_to_path(certificate_path)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients are killed in mid-request on purpose.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.close_connection = True
        if self.path != f"{AUTH_HOST}:443":
            self._reply(403, b"")
            return
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)

    def do_GET(self):
        url = urlsplit(self.path)
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        ours = url.netloc in ("", STORE_HOST, urlsplit(self.server.address).netloc)
        self._reply(*(self.server.answer(url.path, form) if ours else (403, b"")))

    do_POST = do_GET

    def _reply(self, status, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
