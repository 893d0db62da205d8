"""Commands that say where and when a fishery may fish."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shoalcast.cli.options import Config, Fishery, Json, Reason, author, date_option, new_app, now, open_project
from shoalcast.cli.output import remark, report

if TYPE_CHECKING:
    from shoalcast.operations.amending import Amendment

_COLUMNS = ("id", "action", "name", "first_day", "last_day", "removes_id", "reason", "author", "recorded_at")

app = new_app()
closure = new_app("Closed areas and licence areas.")
app.add_typer(closure, name="closure")


@closure.command("import")
def import_(
    fishery: Fishery,
    file: Annotated[Path, typer.Argument(help="GeoJSON, KML, KMZ, GeoPackage or a shapefile, zipped or not.")],
    first_day: Annotated[date | None, date_option("--from", "The first fishing day. No start if left out.")] = None,
    last_day: Annotated[date | None, date_option("--to", "The last fishing day. No end if left out.")] = None,
    licence: Annotated[bool, typer.Option("--licence", help="Fishing is allowed only inside such areas.")] = False,
    where: Annotated[list[str] | None, typer.Option(metavar="ATTRIBUTE=VALUE", help="Only these features.")] = None,
    name_from: Annotated[str | None, typer.Option(metavar="ATTRIBUTE", help="What names each area.")] = None,
    reason: Reason = "",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Add closed areas, or licence areas, and revise the current advice."""
    from shoalcast.operations.amending import Signature, import_areas

    project, signed = open_project(config), Signature(author(), now(), reason)
    days = {"first_day": first_day, "last_day": last_day}
    result = import_areas(
        project, fishery, file, signed, licence=licence, where=where or (), name_from=name_from, **days
    )
    report(result, as_json, {"imported": len(result.rules), "duplicates": result.duplicates, **_revised(result)})
    if result.outside_region:
        remark(f"Areas that lie wholly outside the region: {result.outside_region}.")


@closure.command("list")
def list_(
    fishery: Fishery,
    log: Annotated[bool, typer.Option("--log", help="Show every change, with removals and suspensions.")] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show a fishery's areas, with who added them and when."""
    from shoalcast.advice.rules.listing import list_rules

    result = list_rules(open_project(config), fishery)
    shown, rules = ("log", result.log) if log else ("areas", result.areas)
    rows = [{key: getattr(rule, key) for key in _COLUMNS} for rule in rules]
    brief = {"suspended": result.suspension.reason} if result.suspension else {}
    report(result, as_json, brief | {shown: rows or "none, so legal limits are not checked"})


@closure.command()
def remove(
    fishery: Fishery,
    ids: Annotated[list[int], typer.Argument(help="As `closure list` shows them.")],
    reason: Reason = "",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Withdraw areas, and revise the current advice. The log keeps them."""
    from shoalcast.operations.amending import Signature, remove_areas

    result = remove_areas(open_project(config), fishery, ids, Signature(author(), now(), reason))
    report(result, as_json, {"removed": [rule.name for rule in result.rules], **_revised(result)})


@app.command()
def suspend(
    fishery: Fishery,
    reason: Annotated[str, typer.Option(help="Why. Every output shows it.")],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Close all of a fishery's water, from today until it is resumed."""
    _switch(fishery, True, reason, config, as_json)


@app.command()
def resume(fishery: Fishery, reason: Reason = "", config: Config = None, as_json: Json = False) -> None:
    """End a suspension, from today."""
    _switch(fishery, False, reason, config, as_json)


def _switch(fishery: str, suspended: bool, reason: str, config: Path | None, as_json: bool) -> None:
    from shoalcast.operations.amending import Signature, set_suspended

    result = set_suspended(open_project(config), fishery, suspended, Signature(author(), now(), reason))
    report(result, as_json, {"suspended": suspended, "changed": bool(result.rules), **_revised(result)})


def _revised(result: "Amendment") -> dict[str, int]:
    return {"runs revised": len(result.revised)}
