"""The application: routes, the map's files, and what stands in front of them."""

import json
from collections.abc import Callable
from datetime import datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware
from xstatic.pkg import leaflet

from shoalcast.advice.formats import FORMATS
from shoalcast.project import Project
from shoalcast.web import routes
from shoalcast.web.errors import handle_errors
from shoalcast.web.gate import Gate
from shoalcast.web.health import add_health
from shoalcast.web.rate import RateLimit

_STATIC = Path(__file__).parent / "static"
_DOWNLOADS = f"export const FORMATS = {json.dumps({name: form.label for name, form in FORMATS.items()})};"


def create_app(project: Project, clock: Callable[[], datetime]) -> FastAPI:
    """Serves the `router` of every module in `routes`."""
    app = FastAPI(
        title="Shoalcast",
        version=version("shoalcast"),
        description="Tomorrow's high-catch fishing grounds, and the archive of what was advised.",
        # These pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    limits = project.settings.web
    app.state.project, app.state.clock, app.state.rate = project, clock, RateLimit(limits.requests_per_minute)
    for module in iter_modules(routes.__path__):
        app.include_router(import_module(f"{routes.__name__}.{module.name}").router)
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    app.add_route(
        "/static/formats.js", lambda _: Response(_DOWNLOADS, media_type="text/javascript"), include_in_schema=False
    )
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/leaflet", StaticFiles(directory=leaflet.BASE_DIR))
    handle_errors(app)
    app.add_middleware(Gate, upload_bytes=round(limits.upload_mb * 1e6))
    app.add_middleware(GZipMiddleware, compresslevel=4)
    add_health(app)
    return app
