"""What every request passes on its way in, and every answer on its way out."""

import hashlib

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shoalcast.web.errors import answer
from shoalcast.web.guards import PREFIX, admit

UPLOAD_PATH = "/logbooks"
MAX_BODY_BYTES = 64_000
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    # A browser may keep a copy but must ask before each use, because water can be closed at any moment.
    "cache-control": "private, no-cache, must-revalidate",
}


class Gate:
    """Under /v1 the token is checked before anything is routed or read, so no route can forget to."""

    def __init__(self, app: ASGIApp, upload_bytes: int) -> None:
        self._app, self._upload_bytes = app, upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, path = Request(scope), scope["path"]
        reply = _Reply(request, send)
        try:
            if path.startswith(PREFIX):
                await admit(request)
            most = self._upload_bytes if path.startswith(PREFIX) and path.endswith(UPLOAD_PATH) else MAX_BODY_BYTES
            _check_size(int(request.headers.get("content-length", 0)), most)
            await self._app(scope, _limited(receive, most), reply)
        except Exception as error:
            await answer(error)(scope, receive, reply)


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise HTTPException(413, f"This request may hold at most {most:,} bytes. Send it in parts.")


def _limited(receive: Receive, most: int) -> Receive:
    size = 0

    async def limited() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size, most)
        return message

    return limited


class _Reply:
    """Holds an answer until it is whole. Its ETag is a hash of its content, so it cannot outlive any change."""

    def __init__(self, request: Request, send: Send) -> None:
        self._request, self._send = request, send

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._start, self._parts = message, list[bytes]()
            return
        self._parts.append(message.get("body", b""))
        if message.get("more_body"):
            return
        headers, body = MutableHeaders(scope=self._start), b"".join(self._parts)
        headers.update(_HEADERS)
        if self._request.method == "GET" and self._start["status"] == 200:
            tag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
            headers["etag"] = f"W/{tag}"
            del headers["last-modified"]
            if tag in self._request.headers.get("if-none-match", ""):
                self._start["status"], body = 304, b""
                del headers["content-length"]
        await self._send(self._start)
        await self._send({"type": "http.response.body", "body": body})
