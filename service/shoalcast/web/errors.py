"""Every failure as a status and one sentence, with nothing of the server's insides."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.db.database import DatabaseError
from shoalcast.logbooks.importing import DoubtfulLogbookError

log = logging.getLogger(__name__)

# The first match counts. An error that has a sentence here shows it in place of its own, which is only logged.
_STATUSES: tuple[tuple[type[Exception], int, str | None], ...] = (
    (DatabaseError, 503, "The database is unavailable. Try again shortly."),
    (PoolTimeoutError, 503, "The server is busy. Try again shortly."),
    (NotFoundError, 404, None),
    (DoubtfulLogbookError, 409, None),
    (ShoalcastError, 422, None),
    (Exception, 500, "The server failed. Its log says why."),
)


class Problem(BaseModel):
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem} for status in statuses}


def answer(error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors()[:5])
        error = ShoalcastError(" ".join(faults))
    status, sentence = next((status, sentence) for kind, status, sentence in _STATUSES if isinstance(error, kind))
    if sentence:
        log.error("A request failed", exc_info=error, extra={"action": "request_failed"})
    return JSONResponse({"detail": sentence or str(error).encode(errors="replace").decode()}, status)


def handle_errors(app: FastAPI) -> None:
    async def handler(_: Request, error: Exception) -> JSONResponse:
        return answer(error)

    for kind in (HTTPException, RequestValidationError, ShoalcastError):
        app.add_exception_handler(kind, handler)
