"""What a command or route answers with. One declaration serves the command line, the API and its schema."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    # Built at first use, so that a command pays only for the results that it gives.
    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)


def plain(result: Any) -> Any:
    """Results as dictionaries under their public names, wherever they lie in lists and dictionaries. Dates stay."""
    if isinstance(result, BaseModel):
        return result.model_dump(by_alias=True)
    if isinstance(result, dict):
        return {key: plain(value) for key, value in result.items()}
    return [plain(each) for each in result] if isinstance(result, list) else result
