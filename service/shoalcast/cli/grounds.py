"""Commands that read what was advised."""

from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shoalcast.advice.formats import FORMATS
from shoalcast.advice.kilograms import catch_words
from shoalcast.cli.options import Config, Fishery, Json, date_option, new_app, now, open_project
from shoalcast.cli.output import remark, report
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.text import amount

if TYPE_CHECKING:
    from shoalcast.advice.answers import Grounds
    from shoalcast.advice.grounds import AdvisedGround

app = new_app()

Issued = Annotated[date | None, date_option("--issued", "The run's issue date, a UTC day.")]
Lead = Annotated[int | None, typer.Option(min=0, max=9, help="Days after the issue date.")]
Revision = Annotated[int | None, typer.Option(min=1, help="The standing one if left out.")]


@app.command()
def grounds(
    fishery: Fishery,
    issued: Issued = None,
    lead: Lead = None,
    port: Annotated[str | None, typer.Option(help="Start from a port in the configuration.")] = None,
    lat: Annotated[float | None, typer.Option(help="Start from this latitude.")] = None,
    lon: Annotated[float | None, typer.Option(help="Start from this longitude.")] = None,
    speed: Annotated[float | None, typer.Option(help="Knots. Gives the grounds for the day of arrival.")] = None,
    range_nm: Annotated[float | None, typer.Option("--range", help="Nautical miles, one way.")] = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(parser=datetime.fromisoformat, metavar="MOMENT", help="As it stood then: 2024-10-05T06:00Z."),
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show the ranked grounds: tomorrow's, unless told."""
    from shoalcast.advice import answers

    project = open_project(config)
    boat = answers.boat_at(
        project.settings.fishery_named(fishery), port=port, lat=lat, lon=lon, speed=speed, range_nm=range_nm
    )
    found = answers.grounds(project, fishery, now(), answers.Asked(issued, lead, as_of=as_of), boat)
    report(found.model_dump(exclude_unset=True), as_json, brief_grounds(found))


def brief_grounds(found: "Grounds") -> dict[str, object]:
    from shoalcast.core.ranking import shortlist

    shown = [found.grounds[place] for place in shortlist([one.kind == "scouting" for one in found.grounds])]
    age, left_out = found.age_days, len(found.grounds) - len(shown)
    scouting = any(ground.kind == "scouting" for ground in shown)
    when = f"{age} day{'s' * (age > 1)} old" if age else "current"
    return {
        found.species: f"grounds for {found.valid_date}",
        "issued": f"{found.issue_date} ({when}), revision {found.revision}, model {found.model_version}",
        "chance": f"of catching at least {amount(found.threshold)} {found.threshold_unit} if one fishes there",
        "catch": "the mean, with the range that holds 8 in 10" if found.expected_per else "",
        "scouting": "only the model speaks for it; catches bear out a proven ground" if scouting else "",
        "flags": found.flags,
        "grounds": [_row(ground) for ground in shown] or found.message,
        "more": f"{left_out} more with --json" if left_out > 0 else "",
        "credit": found.credit,
    }


def _row(ground: "AdvisedGround") -> dict[str, object]:
    return {
        **{key: getattr(ground, key) for key in ("rank", "id", "position", "kind")},
        "chance": f"{ground.probability:.0%}",
        "usual": None if ground.usual is None else f"{ground.usual:.0%}",
        "catch": catch_words(ground, ground.expected_per) or None,
        "confidence": ground.confidence,
        "km2": round(ground.area_km2),
        **{key: getattr(ground, key) for key in ("distance_nm", "bearing", "hours")},
        "day": ground.valid_date if ground.hours is not None else None,
        "change": None if ground.change.status == "first" else ground.change.text,
        "why": ground.reasons,
    }


@app.command()
def export(
    fishery: Fishery,
    form: Annotated[str, typer.Option("--format", help=f"One of {', '.join(FORMATS)}.")],
    output: Annotated[Path, typer.Option(help="The file to write.")],
    issued: Issued = None,
    revision: Revision = None,
    lead: Lead = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Write a run to a file: the newest at lead 1, unless told. NetCDF holds every lead."""
    from shoalcast.advice import answers
    from shoalcast.core.saving import save

    project, moment = open_project(config), now()
    file = answers.export(project, fishery, form, moment, answers.Asked(issued, 1 if lead is None else lead, revision))
    save(output, file.content)
    if issued is None and lead is None and (warning := answers.not_tomorrows(project.settings, fishery, file, moment)):
        remark(warning)
    if output.is_file():
        report({"output": str(output), "bytes": len(file.content), **vars(file.about)}, as_json)


@app.command()
def replay(
    fishery: Fishery, issued: Issued = None, revision: Revision = None, config: Config = None, as_json: Json = False
) -> None:
    """Compute an archived run again from what it stored, and fail if the result differs."""
    from shoalcast.advice.replay import replay_run

    result = replay_run(open_project(config), fishery, issued, revision, now())
    report(result, as_json)
    if not result.matches:
        raise ShoalcastError(
            "The replay differs from the archive. Check the database against a backup, and the version of Shoalcast."
        )
