"""What a route can ask for, as the annotation of a parameter.

| `Served`  | The project |
| `Now`     | The time |
| `Holder`  | The caller's token, or 401 |
| `Manager` | A manager's token, or 403 |
| `Fishery` | The `{fishery}` in the path if the token names it, or 404 |
"""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from shoalcast.access.granting import identify
from shoalcast.access.tokens import Role, Token
from shoalcast.core.errors import NotFoundError
from shoalcast.project import Project
from shoalcast.web.errors import documented

PREFIX = "/v1"


class _Bearer(HTTPBearer):
    async def __call__(self, request: HTTPConnection) -> Any:
        if not hasattr(request.state, "holder"):
            given, shared = await super().__call__(request), request.app.state
            # Looked up on every request, so that revoking takes effect at once.
            token = await run_in_threadpool(identify, shared.project, given.credentials) if given else None
            if token is None:
                message = "Send a token that is in use, as `Authorization: Bearer TOKEN`."
                raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
            shared.rate.spend(token.id)
            request.state.holder = token
        return request.state.holder


admit = _Bearer(scheme_name="token", description="From `shoalcast token create`.", auto_error=False)
Holder = Annotated[Token, Depends(admit)]


async def _project(request: Request) -> Project:
    return request.app.state.project


async def _now(request: Request) -> datetime:
    return request.app.state.clock()


async def _manager(holder: Holder) -> Token:
    if holder.role != Role.MANAGER:
        raise HTTPException(403, "This needs a manager's token.")
    return holder


async def _fishery(fishery: str, request: Request, holder: Holder) -> str:
    """Another's fishery is answered like one that does not exist."""
    if fishery not in holder.fisheries or fishery not in request.app.state.project.settings.fishery:
        raise NotFoundError(f"This token has no such fishery. {PREFIX}/fisheries lists those that it has.")
    return fishery


Served = Annotated[Project, Depends(_project)]
Now = Annotated[datetime, Depends(_now)]
Manager = Annotated[Token, Depends(_manager)]
Fishery = Annotated[str, Depends(_fishery)]


def data_router(tag: str, prefix: str = "/fisheries/{fishery}", *, managers_only: bool = False) -> APIRouter:
    """Routes under /v1, all of which need a token."""
    return APIRouter(
        prefix=PREFIX + prefix,
        tags=[tag],
        dependencies=[Depends(_manager if managers_only else admit)],
        responses=documented(400, 401, *[403] * managers_only, 404, 413, 422, 429, 503),
    )
