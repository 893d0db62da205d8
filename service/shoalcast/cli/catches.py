"""Commands for logbooks."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from shoalcast.cli.options import Config, Fishery, Json, new_app, now, open_project
from shoalcast.cli.output import remark, report
from shoalcast.core.errors import ShoalcastError

app = new_app()
catch = new_app("Import and export catch records, and undo an import.")
app.add_typer(catch, name="catch")

Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="The heading, if it is not a usual one.")]


@catch.command("import")
def import_(
    fishery: Fishery,
    file: Annotated[Path, typer.Argument(help="A logbook: CSV, XLSX, XLS or ODS.")],
    date_column: Column = None,
    time_column: Column = None,
    lat_column: Column = None,
    lon_column: Column = None,
    catch_column: Column = None,
    vessel_column: Column = None,
    effort_column: Column = None,
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Keep only these rows.")] = None,
    sheet: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Read only these sheets.")] = None,
    one_species: Annotated[bool, typer.Option("--one-species", help="All sheets and tables count together.")] = False,
    encoding: Annotated[str | None, typer.Option(help="A text file's code page, such as cp1251.")] = None,
    catch_unit: Annotated[
        str | None, typer.Option(help="kg, t, lb or g, where the file does not say, or to confirm it.")
    ] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="For dates such as 03/04/2021.")] = None,
    decimal_mark: Annotated[Literal[".", ","] | None, typer.Option(help="For numbers such as 1.234.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Add a logbook. Rows already held add nothing, and changed catches are corrections."""
    from shoalcast.logbooks.importing import import_logbook, logbook_bytes, name_of
    from shoalcast.logbooks.readers.options import ImportOptions

    options = ImportOptions(
        date_column=date_column,
        time_column=time_column,
        lat_column=lat_column,
        lon_column=lon_column,
        catch_column=catch_column,
        vessel_column=vessel_column,
        effort_column=effort_column,
        where=tuple(where or ()),
        sheet=tuple(sheet or ()),
        one_species=one_species,
        encoding=encoding,
        catch_unit=catch_unit,
        date_order=date_order,
        decimal_mark=decimal_mark,
    )
    result = import_logbook(open_project(config), fishery, name_of(file), logbook_bytes(file), options, now())
    report(result, as_json)
    if not result.imported + result.duplicates + result.corrected:
        raise ShoalcastError(f"No row of {file} could be imported.")


@catch.command("list")
def list_(fishery: Fishery, config: Config = None, as_json: Json = False) -> None:
    """Show the imports, oldest first."""
    from shoalcast.logbooks.importing import list_imports

    imports = list_imports(open_project(config), fishery)
    report(imports, as_json, imports or f"Nothing has been imported for '{fishery}'.")


@catch.command()
def undo(
    fishery: Fishery,
    number: Annotated[int, typer.Argument(metavar="IMPORT", help="Its number in `catch list`.")],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Withdraw an import's records, and restore those that it corrected. Published runs stay as they were."""
    from shoalcast.operations.undoing import undo_import

    result = undo_import(open_project(config), fishery, number, now())
    report(result, as_json)
    if result.import_again:
        remark("Later files repeated some of its records, which are now missing. Import those again, in that order.")
    if result.models_trained_since:
        remark(f"Models trained since then have learned from it. Run `shoalcast train {fishery}`.")


@catch.command()
def export(fishery: Fishery, config: Config = None) -> None:
    """Write the current records to standard output as CSV."""
    from shoalcast.core.spreadsheet import haul_columns, write_csv
    from shoalcast.logbooks.importing import current_records

    project = open_project(config)
    records = current_records(project, fishery)
    columns = haul_columns(records) | {"vessel": records.vessel, "effort": records.effort}
    write_csv(sys.stdout, columns, simulated=project.settings.is_simulated(fishery))
