import csv
import io
import json
import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import gpxpy
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
import xarray as xr
from compliance_checker.runner import CheckSuite, ComplianceChecker
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.image import imread
from rio_cogeo.cogeo import cog_validate
from typer.testing import CliRunner

from advised import DATE_LINE, NOW, PACIFIC, SIGNED, TOMORROW, add_area, bare_project, issue
from cases import TODAY
from shoalcast.advice.answers import Asked, export, point_outlook
from shoalcast.advice.formats import FORMATS
from shoalcast.advice.formats.chart import Chart, Mark, draw_chart
from shoalcast.cli.grounds import app
from shoalcast.core.grid import Grid
from shoalcast.core.spreadsheet import csv_bytes
from shoalcast.operations.amending import remove_areas


def written(project, form):
    file = export(project, "fish", form, NOW, Asked())
    (path := project.folder / file.name).write_bytes(file.content)
    return path


def shapes_in(path):
    return [
        shape
        for layer, _ in pyogrio.list_layers(path)
        for shape in shapely.from_wkb(pyogrio.raw.read(path, layer=layer)[2])
    ]


def rows_of(project):
    return list(csv.DictReader(io.StringIO(written(project, "csv").read_text())))


def advised_cells(project):
    """Longitudes and latitudes with a value in any layer, by format."""
    with xr.open_dataset(written(project, "netcdf")) as file:
        layers = file[["probability", "usual", "uncertainty", "unfamiliar"]].sel(lead=1).to_array()
        row, column = np.nonzero(layers.notnull().any("variable").values)
        yield file.lon.values[column], file.lat.values[row]
    with rasterio.open(written(project, "geotiff")) as file:
        yield file.transform * tuple(index + 0.5 for index in np.nonzero(np.isfinite(file.read()).any(axis=0))[::-1])
    yield tuple(np.array([float(row[key]) for row in rows_of(project) if row[key]]) for key in ("lon", "lat"))


@pytest.mark.parametrize(("bbox", "lon", "said"), [(PACIFIC, 148.25, "148 15.0E"), (DATE_LINE, -179.75, "179 45.0W")])
def test_outside_readers_find_the_marked_cell_in_every_format(tmp_path, bbox, lon, said):
    issue(project := bare_project(tmp_path, bbox=bbox), peak=(7, 6))
    lat, report = 42.75, tmp_path / "report.txt"
    CheckSuite.load_all_available_checkers()
    path = written(project, "netcdf")
    passed, crashed = ComplianceChecker.run_checker(str(path), ["cf:1.8"], 0, "normal", output_filename=str(report))
    assert passed and not crashed, report.read_text()
    with xr.open_dataset(path) as file:
        assert file.probability.sel(lead=1, lat=lat, lon=lon % 360) == file.probability.max()
        assert file.time.values[1] == np.datetime64(TOMORROW) and file.probability[:, 0, 0].isnull().all()
    path = written(project, "geotiff")
    assert cog_validate(path, strict=True)[0]
    with rasterio.open(path) as file:
        assert file.xy(*np.unravel_index(np.nanargmax(file.read(1)), file.shape)) == (lon % 360, lat)
    mark = gpxpy.parse(written(project, "gpx").read_text()).waypoints[0]
    assert (mark.latitude, mark.longitude) == (lat, lon)
    for form in ("geojson", "kml"):
        best = shapes_in(written(project, form))[0]
        assert best.intersects(shapely.Point(lon, lat)) and best.area < 3 and np.abs(best.bounds).max() <= 180
    best = max(rows_of(project), key=lambda row: float(row["probability"]))
    assert (float(best["lat"]), float(best["lon"])) == (lat, lon)
    assert f"1 G1 42 45.0N {said}" in written(project, "text").read_text()


def test_every_file_carries_its_dates_flags_and_credit(tmp_path):
    issue(project := bare_project(tmp_path))
    for form in FORMATS:
        content = written(project, form).read_bytes()
        for words in (str(TODAY), "model", "SIMULATED", "Legal limits were not checked", "Our buoys"):
            assert words.encode() in content, (form, words)
        assert form == "netcdf" or str(TOMORROW).encode() in content


@pytest.mark.parametrize(("age", "warning"), [(20, "does not reach it."), (3, "add --lead 4."), (0, "")])
def test_export_warns_when_its_default_day_is_not_tomorrow(tmp_path, monkeypatch, age, warning):
    monkeypatch.setattr("shoalcast.cli.grounds.now", lambda: NOW)
    monkeypatch.chdir(tmp_path)
    issue(bare_project(tmp_path), TODAY - timedelta(age))
    done = CliRunner().invoke(app, ["export", "fish", "--format", "gpx", "--output", "marks.gpx"])
    assert done.exit_code == 0 and done.stderr.strip().endswith(warning) and bool(done.stderr) == bool(warning)


def test_files_made_in_several_threads_at_once_are_whole(tmp_path):
    projects = [bare_project(tmp_path / name) for name in "ab"]
    for project in projects:
        issue(project)
    asked = [(project, "fish", form, NOW, Asked()) for project in projects for form in ("png", "netcdf")]
    with ThreadPoolExecutor(4) as pool:
        files = list(pool.map(lambda arguments: export(*arguments).content, asked))
    assert files[:2] == files[2:]


def test_a_file_is_made_once_for_each_day_and_again_when_its_run_is_superseded(tmp_path):
    issue(project := bare_project(tmp_path))

    def bulletin(**asked):
        return export(project, "fish", "text", NOW, Asked(TODAY, revision=1, **asked)).content

    assert bulletin() is bulletin()
    assert bulletin() != bulletin(lead=2)
    assert b"Replaced" not in bulletin()
    add_area(project, shapely.box(148, 41, 150, 43))
    assert b"Replaced by revision 2" in bulletin()


def test_markup_and_formulas_stay_text(tmp_path):
    issue(project := bare_project(tmp_path), species="=SUM(1)<b>&$\\x$\x01")
    assert rows_of(project)[0]["species"].startswith("'=SUM")
    assert "=SUM(1)<b>&" in gpxpy.parse(written(project, "gpx").read_text()).waypoints[0].description
    assert "&amp;lt;b&amp;gt;" in written(project, "kml").read_text() and shapes_in(written(project, "kml"))
    assert written(project, "png").read_bytes().startswith(b"\x89PNG")


def test_the_bulletin_is_ascii_and_under_two_kilobytes(tmp_path):
    issue(project := bare_project(tmp_path), species="Sgombro è 鯖", flags={f"f{n}": "é" * 900 for n in range(8)})
    text = written(project, "text").read_text("ascii")
    assert len(text.replace("\n", "\r\n")) <= 2000
    assert all(str(TOMORROW + timedelta(day)) in text for day in range(3)) and text.count("\n1 G1 ") == 3


@pytest.fixture(scope="module")
def across_180(tmp_path_factory):
    issue(project := bare_project(tmp_path_factory.mktemp("line"), bbox=DATE_LINE), peak=(5, 6))
    return project


@settings(max_examples=20)
@given(st.floats(178, 182), st.floats(40, 43), st.floats(0.01, 2.5), st.integers(1, 3), st.booleans())
@example(180, 41.5, 1.4, 3, True)
@example(180, 41.5, 0.1, 3, True)
def test_no_output_advises_closed_water(across_180, x, y, radius, corners, licence):
    project, area = across_180, shapely.Point(x, y).buffer(radius, corners)
    closed = shapely.box(170, 30, 190, 50) - area.buffer(1e-6) if licence else area
    as_saved = shapely.transform(area, lambda points: np.where(points > 180, points - 360, points))
    added = add_area(project, as_saved, licence=licence)
    lats, lons = project.settings.region_of("fish").grid.centres(np.arange(1, 120))  # Cell 0 is land.
    cells = shapely.box(lons % 360 - 0.25, lats - 0.25, lons % 360 + 0.25, lats + 0.25)
    # A cell that all but touches the boundary may go either way.
    is_clear, is_closed = ~shapely.dwithin(closed, cells, 1e-5), closed.intersects(cells)
    clear, shut = (set(zip(lons[which] % 360, lats[which], strict=True)) for which in (is_clear, is_closed))
    for lon, lat in advised_cells(project):
        advised = set(zip(lon % 360, lat, strict=True))
        assert clear <= advised and not shut & advised
    marks = gpxpy.parse(written(project, "gpx").read_text()).waypoints
    assert marks or not clear
    shapes = [shapely.Point(mark.longitude, mark.latitude) for mark in marks]
    for form in ("geojson", "kml") if marks else ():
        shapes += (outlines := shapes_in(written(project, form)))
        assert len(outlines) == len(marks)
    assert len(json.loads(written(project, "geojson").read_text())["features"]) == len(marks)
    for part in shapely.get_parts(shapely.get_parts(shapes)):
        assert not closed.intersects(shapely.affinity.translate(part, 360 * (part.centroid.x < 0)))
    for which, state in ((is_clear, "open"), (is_closed, "closed")):
        for lat, lon in zip(lats[which][:1], lons[which][:1], strict=True):
            day = point_outlook(project, "fish", lat, lon, NOW, Asked()).days[1]
            assert (day.state, day.probability is None) == (state, state == "closed")
    remove_areas(project, "fish", [added["rules"][0]["id"]], SIGNED)


@settings(max_examples=8)
@given(st.lists(st.floats(width=32, allow_infinity=False), min_size=1, max_size=9))
def test_a_long_table_keeps_every_number_on_its_own_row(numbers):
    column = np.resize(np.float32(numbers), 20_003)
    _, *rows = csv.reader(io.StringIO(csv_bytes({"row": np.arange(len(column)), "x": column, "tag": "é"}).decode()))
    assert [(int(row), tag) for row, _, tag in rows] == [(row, "é") for row in range(len(column))]
    np.testing.assert_array_equal(np.float32([x or "nan" for _, x, _ in rows]), column)


def test_a_disc_shows_its_grounds_rank_and_the_best_lies_over_any_other():
    grid, sea = Grid(145, 39, 0.5, 4, 4), np.ones((4, 4), bool)

    def map_with(ranks):
        marks = [Mark(rank, 40, 146, "", []) for rank in ranks]
        picture = imread(io.BytesIO(draw_chart(Chart(grid, sea / 2, ~sea, ~sea, sea, marks, "", []))))
        return picture[:, : picture.shape[1] * 6 // 10]

    # The discs' smoothed edges add up, but no other digit shows.
    one, three, other = ((map_with(ranks)[..., :3] < 0.4).all(axis=2) for ranks in ([1], [1, 2, 3], [7]))
    np.testing.assert_array_equal(one, three)
    assert (one != other).any()


def test_no_room_to_draft_a_netcdf_file_gets_one_message(tmp_path):
    issue(project := bare_project(tmp_path))
    export_it = f"export fish --issued {TODAY} --format netcdf --output a.nc".split()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (20_000, 20_000))
    with project.db.read():  # Keeps SQLite's own files in place, since they too are past the limit.
        command = [sys.executable, "-m", "shoalcast", *export_it]
        done = subprocess.run(command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and re.fullmatch(r"Error: A NetCDF file .+ TMPDIR.\n", done.stderr), done.stderr
