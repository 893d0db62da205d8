"""Every route, each on a server of its own, so that its first request finds nothing imported or cached."""

import secrets
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import httpx

from interfaces.inputs import TODAY, Input, ago
from interfaces.measuring import Running, Shell
from shoalcast.access.granting import grant
from shoalcast.access.tokens import Role
from shoalcast.advice.formats import FORMATS
from shoalcast.project import Project
from shoalcast.web.app import create_app
from shoalcast.web.health import TOKEN_VARIABLE

FISHERY = "/v1/fisheries/{fishery}"
WARM_REQUESTS = 3
_SERVE = ("serve", "--port", "0")
_SERVERS_AT_ONCE = 4
"""They start together to save time, and all are idle before the first is asked anything."""


class Answered(NamedTuple):
    first_seconds: float
    warm_seconds: float
    peak_mb: float
    kilobytes: float


@dataclass(frozen=True)
class Request:
    route: str
    """A method and a path, as in the OpenAPI document."""
    query: str = ""
    remark: str = ""
    form: str = ""
    body: Callable[[int], dict[str, Any]] = lambda turn: {}

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.route.replace("{format}", self.form), self.remark]))


def route_names(project: Project) -> set[str]:
    paths = create_app(project, lambda: datetime.now(UTC)).openapi()["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def requests(shell: Shell, case: Input) -> list[Request]:
    def logbook(turn: int) -> dict[str, Any]:
        return {"files": {"file": ("day.csv", (shell.folder / f"day-{turn + 1}.csv").read_bytes())}}

    def subscription(turn: int) -> dict[str, Any]:
        return {"json": {"destination": "office", "bulletin_hour": turn}}

    place, year = "lat=40&lon=155", f"from={ago(364)}&to={TODAY}"
    box = "west={}&south={}&east={}&north={}".format(*case.bbox)
    plain = "layers layers/{variable} coast areas rules rules/areas runs runs/{issued} models models/{version}"
    return [
        *(Request(f"GET {path}") for path in ("/", "/health", "/ready", "/metrics", "/openapi.json", "/v1/me")),
        *(Request(f"GET {path}") for path in ("/v1/habitats", "/v1/habitats/{habitat}", "/v1/fisheries", FISHERY)),
        Request(f"GET {FISHERY}/grounds"),
        Request(f"GET {FISHERY}/point", place),
        Request(f"GET {FISHERY}/point", f"{place}&reasons=true", "with reasons"),
        *(Request(f"GET {FISHERY}/files/{{format}}", form=form) for form in FORMATS),
        *(Request(f"GET {FISHERY}/{path}") for path in (*plain.split(), "track-record", "drift")),
        Request(f"GET {FISHERY}/history/point", f"{place}&{year}", "a year"),
        Request(f"GET {FISHERY}/history/area", f"west=154&south=39&east=156&north=41&{year}", "a year of 2° by 2°"),
        Request(f"GET {FISHERY}/history/area", f"{box}&{year}", "a year of the whole region"),
        Request(f"GET {FISHERY}/catches", year, "a page of a year"),
        Request(f"POST {FISHERY}/logbooks", remark="one more day", body=logbook),
        Request(f"POST {FISHERY}/subscriptions", body=subscription),
        Request(f"GET {FISHERY}/subscriptions"),
        Request(f"DELETE {FISHERY}/subscriptions/{{number}}"),
    ]


def time_routes(shell: Shell, case: Input) -> dict[str, Answered]:
    name = secrets.token_hex(4)
    token = grant(shell.project, name, Role.MANAGER, ["fish"], "benchmark", datetime.now(UTC), ["office"]).token
    shell.environment[TOKEN_VARIABLE] = token
    with shell.start(*_SERVE) as server, _client(server, token):
        shell.keep("serve, to its first answer", server.so_far())
    answers, subscriptions, waiting = {}, list[int](), requests(shell, case)
    for first in range(0, len(waiting), _SERVERS_AT_ONCE):
        batch = waiting[first : first + _SERVERS_AT_ONCE]
        with ExitStack() as stack:
            servers = [stack.enter_context(shell.start(*_SERVE)) for _ in batch]
            clients = [stack.enter_context(_client(server, token)) for server in servers]
            for request, server, client in zip(batch, servers, clients, strict=True):
                answers[request.label] = _time_route(request, server, client, subscriptions)
    return answers


@contextmanager
def _client(server: Running, token: str) -> Iterator[httpx.Client]:
    """Once the server is ready."""
    address = next(line for line in server.process.stderr if line.startswith("Serving on")).split()[2].rstrip(".")
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client:
        # This touches neither a route nor the database.
        client.get("/static/index.html").raise_for_status()
        yield client


def _time_route(request: Request, server: Running, client: httpx.Client, subscriptions: list[int]) -> Answered:
    (method, template), seconds = request.route.split(), []
    names = {"fishery": "fish", "habitat": "shark", "variable": "sst", "issued": TODAY, "version": 1}
    for turn in range(1 + WARM_REQUESTS):
        number = subscriptions.pop() if method == "DELETE" else None
        address = f"{template.format(**names, format=request.form, number=number)}?{request.query}"
        body, started = request.body(turn), time.perf_counter()
        answer = client.request(method, address, **body)
        seconds.append(time.perf_counter() - started)
        if not answer.is_success:
            sys.exit(f"{method} {address} failed. {answer.text}")
        if answer.status_code == httpx.codes.CREATED:
            subscriptions.append(answer.json()["id"])
    first, warm, peak_mb = seconds[0], statistics.median(seconds[1:]), server.so_far().peak_mb
    print(f"{first:8.3f} s {warm:7.3f} s when warm {peak_mb:8.0f} MB  {request.label}", flush=True)
    return Answered(first, warm, peak_mb, answer.num_bytes_downloaded / 1e3)
