"""What a command or route answers with. One declaration serves the command line, the API and its schema."""

from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer


class Result(BaseModel):
    # Built at first use, so that a command pays only for the results that it gives.
    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)


class Sparse(Result):
    """A field that was never given is left out, so what an older release stored is shown as it was."""

    # A return type would replace the fields in the API's schema.
    @model_serializer(mode="wrap")
    def _given_fields(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        absent = type(self).model_fields.keys() - self.model_fields_set
        return {key: value for key, value in serialize(self).items() if key not in absent}


class DateSpan(Result):
    start: Annotated[date, Field(alias="from")]
    end: Annotated[date, Field(alias="to")]


def as_stored(result: Result) -> dict[str, Any]:
    """For a JSON column."""
    return result.model_dump(mode="json", by_alias=True)


def plain(result: Any) -> Any:
    """Results as dictionaries under their public names, wherever they lie in lists and dictionaries. Dates stay."""
    if isinstance(result, BaseModel):
        return result.model_dump(by_alias=True)
    if isinstance(result, dict):
        return {key: plain(value) for key, value in result.items()}
    return [plain(each) for each in result] if isinstance(result, list) else result
