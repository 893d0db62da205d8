"""What is sent to an Apprise address, and that no part of the address gets out."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from apprise.plugins.custom_json import NotifyJSON

from advised import NOW
from shoalcast.alerts.messages import Message
from shoalcast.alerts.sending import Destination
from shoalcast.core.errors import ShoalcastError

RADIO, URL = Destination("radio", "apprise"), "SHOALCAST_ALERT_RADIO_URL"
SEND_AND_LOG = """
from shoalcast.cli.logs import start_logging
from shoalcast.alerts.delivery import Destination, Message, try_sending
start_logging()
print(try_sending(Destination("radio", "apprise"), "msg_1", Message("test", "Subject", "Body"), None))
"""


@pytest.fixture
def chat():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.wfile.write(server.answer)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.answer = [], b"HTTP/1.0 200 OK\r\n\r\n"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_no_part_of_an_address_reaches_the_log_or_the_error(chat, monkeypatch):
    chat.answer = b"HTTP/1.0 403 No\r\nnot a header\r\n\r\n"
    host = f"127.0.0.1:{chat.server_port}"
    monkeypatch.setenv(URL, f"ntfy://{host}/hush-topic?mode=private mmost://{host}/hush-token")
    done = subprocess.run([sys.executable, "-c", SEND_AND_LOG], capture_output=True, text=True, check=True)
    assert len(chat.posts) == 2 and "403" in done.stdout and "alert_failed" in done.stderr
    assert "hush" not in done.stdout + done.stderr


def test_a_service_for_short_messages_gets_the_whole_of_a_long_one(chat, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", 160)
    monkeypatch.setenv(URL, f"json://127.0.0.1:{chat.server_port}/")
    lines = [f"G{number} 41 15.0N 146 15.0E (58 nm E) 80%" for number in range(15)]
    RADIO.send("msg_1", Message("bulletin", "Subject", "\n".join(lines)), NOW)
    parts = [post["message"] for post in chat.posts]
    assert max(map(len, parts)) <= 160 and all(any(line in part for part in parts) for line in lines)


def test_a_mail_password_is_not_sent_unencrypted_by_a_slip(monkeypatch):
    account = "ana:hush@mail.example.org?to=boat@example.org"
    for meant in (f"mailtos://{account}", f"mailto://{account}&mode=insecure", "mailto://ana@mail.example.org"):
        monkeypatch.setenv(URL, meant)
        RADIO.check()
    monkeypatch.setenv(URL, f"mailto://{account}")
    with pytest.raises(ShoalcastError, match="unencrypted"):
        RADIO.check()
