"""Routes for supervisors and for Prometheus, and the counting of requests."""

import os
import secrets
from time import perf_counter

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shoalcast.core.results import Result
from shoalcast.monitoring.prometheus import Requests
from shoalcast.operations.metrics import check_ready, scrape
from shoalcast.web.guards import Now, Served

TOKEN_VARIABLE = "SHOALCAST_METRICS_TOKEN"

router = APIRouter(include_in_schema=False)


class Health(Result):
    status: str


def add_health(app: FastAPI) -> None:
    """Call it after other middleware is added, so that the requests which those refuse are counted too."""
    app.state.requests = Requests()
    app.include_router(router)
    app.add_middleware(_Counting, requests=app.state.requests)


@router.get("/health")
async def health() -> Health:
    return Health(status="alive")


@router.get("/ready")
def ready(project: Served) -> Health:
    check_ready(project)
    return Health(status="ready")


@router.get("/metrics")
def metrics(request: Request, project: Served, now: Now) -> Response:
    """They name every fishery, so they have a token of their own, which works while the database does not."""
    if not (token := os.environ.get(TOKEN_VARIABLE)):
        raise HTTPException(404, f"Metrics are off. Set {TOKEN_VARIABLE} for the server.")
    if not secrets.compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
        raise HTTPException(401, f"Send {TOKEN_VARIABLE} as a bearer token.", {"WWW-Authenticate": "Bearer"})
    return Response(scrape(project, now) + request.app.state.requests.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Counting:
    def __init__(self, app: ASGIApp, requests: Requests) -> None:
        self._app, self._requests = app, requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The route's template, never the path, which a caller chooses.
                route = getattr(scope.get("route"), "path", None) or "other"
                self._requests.count(route, message["status"], perf_counter() - start)
            await send(message)

        await self._app(scope, receive, counted)
