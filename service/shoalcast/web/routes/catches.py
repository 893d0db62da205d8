"""Catch records. Uploading is for managers too: its counts and refusals tell what is held, and it can correct it."""

from dataclasses import fields
from typing import Annotated, Any

from fastapi import Query, UploadFile
from pydantic import Field, create_model

from shoalcast.advice import history
from shoalcast.advice.history import Catches
from shoalcast.logbooks import importing
from shoalcast.logbooks.importing import Imported
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.web.errors import documented
from shoalcast.web.gate import UPLOAD_PATH
from shoalcast.web.guards import Fishery, Now, Served, data_router
from shoalcast.web.questions import Question, Span

router = data_router("catches", managers_only=True)
MAX_PAGE = 10_000
_MAX_NAME = 200


class CatchPage(Span):
    offset: int = Field(0, ge=0, le=10**9, description="The `next` of the page before.")
    limit: int = Field(1000, ge=1, le=MAX_PAGE)


_OPTIONS: dict[str, Any] = {option.name: (option.type, option.default) for option in fields(ImportOptions)}
Reading = create_model("Reading", __base__=Question, __cls_kwargs__={"str_max_length": _MAX_NAME}, **_OPTIONS)


@router.get("/catches")
def catch_records(project: Served, fishery: Fishery, query: Annotated[CatchPage, Query()]) -> Catches:
    return history.catches_between(project, fishery, query.start, query.end, query.offset, query.limit)


@router.post(UPLOAD_PATH, responses=documented(409))
def upload_logbook(
    project: Served,
    fishery: Fishery,
    now: Now,
    file: UploadFile,
    query: Annotated[Reading, Query()],  # type: ignore[valid-type]
) -> Imported:
    """CSV or a workbook. Given no option, it is read like the last import. One that looks wrong is refused with 409."""
    options = ImportOptions(**vars(query))
    if options == ImportOptions():
        options = importing.saved_options(project, fishery)
    name = "".join(filter(str.isprintable, file.filename or "upload"))[:_MAX_NAME]
    return importing.import_logbook(project, fishery, name, file.file.read(), options, now, hold_doubtful=True)
