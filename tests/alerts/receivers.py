"""A real mail server and a real webhook receiver on loopback, and projects that send to them."""

import asyncio
import base64
import email.policy
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP
from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
DESTINATIONS = """
[destination.boat]
kind = "webhook"
fisheries = ["fish"]
[destination.radio]
fisheries = ["fish"]
[destination.office]
kind = "webhook"
operations = true
"""


class Mailbox:
    def __init__(self):
        self.letters = []

    async def handle_DATA(self, server, session, envelope):
        self.letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def mail_server():
    box, loop = Mailbox(), asyncio.new_event_loop()
    opening = loop.create_server(lambda: SMTP(box, hostname="localhost", loop=loop), "127.0.0.1", 0)
    server = loop.run_until_complete(opening)
    box.url = f"mailto://127.0.0.1:{server.sockets[0].getsockname()[1]}?from=shoal@example.org&to=boat@example.org"
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield box
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = Webhook(SECRET).verify(self.rfile.read(int(self.headers["content-length"])), dict(self.headers))
        assert payload["data"]["id"] == self.headers["webhook-id"]
        self.server.posts.append({"path": self.path, "type": payload["type"], **payload["data"]})
        self.server.before_answering()
        self.send_response(self.server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """Keeps only what is rightly signed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts, self.status, self.before_answering = [], 204, lambda: None
        self.url = f"http://127.0.0.1:{self.server_port}/private-path"

    def take(self):
        posts, self.posts = self.posts, []
        return posts

    def handle_error(self, request, client_address):
        """A sender that was killed cannot be answered."""


@contextmanager
def webhook_receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
