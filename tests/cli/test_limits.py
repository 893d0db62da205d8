"""The real commands, on input past each limit, with little memory and processor time."""

import io
import resource
import subprocess
import sys
import zipfile

import netCDF4
import numpy as np
import pytest
import shapely

from cases import SIMULATED, project_with
from typed_logbooks import HAUL, HEADER, workbook

CONFIG = SIMULATED.format(bbox=[145, 39, 151, 44], more="")
CAPS = {resource.RLIMIT_AS: 1_200_000_000, resource.RLIMIT_CPU: 20}
ROW = b"2021-09-13,41,150,1\n"


def with_a_stray_cell(place):
    def fill(book):
        book["Log"][place] = 1

    return workbook(fill, Log=[HEADER, HAUL])


def expanding(name, megabytes, beside=b""):
    with (
        zipfile.ZipFile(saved := io.BytesIO(beside), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as member,
    ):
        for _ in range(megabytes):
            member.write(bytes(1_000_000))
    return saved.getvalue()


def scribble():
    return shapely.to_geojson(shapely.Polygon(np.random.default_rng(0).uniform(40, 44, (50_000, 2)))).encode()


def long_edges():
    """Each ring gains thousands of points on its way into degrees."""
    rings = shapely.to_geojson(shapely.MultiPolygon([shapely.box(-5e6, -5e6, 5e6, 5e6)] * 200))
    return f'{{"crs": {{"properties": {{"name": "EPSG:3857"}}}}, {rings[1:]}'.encode()


FILES = {
    "huge.csv": (None, "100,000,000 bytes"),
    "long.csv": (lambda: ROW * 1_000_001, "1,000,000 lines"),
    "wide.csv": (lambda: b"a," * 20_000, "16,384 columns"),
    "ragged.csv": (lambda: b"," * 16_000 + b"\n" + ROW * 2000, "20,000,000 cells"),
    "pages.csv": (lambda: (b"date,lat,lon,catch\n" + ROW) * 20_001, "20,000 headers"),
    "corner.xlsx": (lambda: with_a_stray_cell("XFD1048576"), "20,000,000 cells"),
    "stray.xlsx": (lambda: with_a_stray_cell("CA1048576"), "20,000,000 cells"),
    "expanding.xlsx": (lambda: expanding("xl/more.xml", 401, workbook(Log=[HEADER])), "400,000,000 bytes"),
    "huge.geojson": (None, "100,000,000 bytes"),
    "expanding.kmz": (lambda: expanding("doc.kml", 101), "100,000,000 bytes when unpacked"),
    "expanding.zip": (lambda: expanding("areas.shp", 101), "100,000,000 bytes when unpacked"),
    "nested.geojson": (lambda: b"[" * 100_000, "nested too deeply"),
    "nested.kml": (lambda: b"<Folder>" * 1_000_000, "100 levels"),
    "points.geojson": (lambda: b"[" + b"[0,0]," * 15_000_000, "points"),
    "features.kml": (lambda: b"<kml>" + b"<Placemark/>" * 50_001 + b"</kml>", "50,000 features"),
    "scribble.geojson": (scribble, "crosses itself"),
    "edges.geojson": (long_edges, "3,000,000 points"),
    "huge.toml": (None, "200,000 bytes"),
    "nested.toml": (lambda: b"a = " + b"[\n" * 50_000, "nested too deeply"),
    "dotted.toml": (lambda: b"a." * 50_000 + b"a = 1", "10,000 in a line"),
    "grid.toml": (lambda: CONFIG.replace("0.5", "0.001").encode(), "limit is 4,000,000"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return project_with(tmp_path_factory.mktemp("limits"), CONFIG).folder


def refusal(folder, *arguments):
    def cap():
        for kind, most in CAPS.items():
            resource.setrlimit(kind, (most, most))

    command = [sys.executable, "-m", "shoalcast", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=cap, check=False)
    assert done.returncode in (1, 2)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(folder, name):
    content, said = FILES[name]
    with (path := folder / name).open("wb") as file:
        if content:
            file.write(content())
        else:
            file.truncate(5_000_000_000)
    commands = {".csv": "catch import fish", ".xlsx": "catch import fish", ".toml": "status --config"}
    assert said in refusal(folder, *commands.get(path.suffix, "closure import fish").split(), name)
    path.unlink()


def empty_ocean(folder, times=1, rows=10, columns=10, chunk=500):
    """Chunks that were never written take no room, so the file is tiny."""
    config = '[region.sea]\nbbox = [0, 0, 10, 10]\nresolution = 0.25\nvariables.sst = { files = "a.nc" }'
    (folder / "shoalcast.toml").write_text(config)
    with netCDF4.Dataset(folder / "a.nc", "w") as file:
        sizes = {"time": times, "lat": rows, "lon": columns}
        for name, size in sizes.items():
            axis = file.createVariable(name, "f8", file.createDimension(name, size), chunksizes=[min(size, 1000)])
            if size <= 100_000:
                axis[:] = (np.arange(size) + 0.5) * 10 / size
        file["time"].units = "days since 2020-01-01"
        file.createVariable("sst", "f4", tuple(sizes), zlib=True, chunksizes=[min(n, chunk) for n in sizes.values()])


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        ({"times": 2 * 10**9}, "'time' has 2,000,000,000 values, and the limit is 1,000,000"),
        ({"rows": 2 * 10**9}, "'lat' has 2,000,000,000 values, and the limit is 1,000,000"),
        ({"rows": 70_000, "columns": 70_000}, "limit is 4,000,000,000"),
        ({"rows": 20_000, "columns": 20_000, "chunk": 20_000}, "1,600,000,000 bytes in a chunk"),
        # Within the limits, and larger than the memory: it is read to its end.
        ({"rows": 18_000, "columns": 18_000}, "has no values in the region"),
    ],
)
def test_an_ocean_file_never_runs_out_of_memory(tmp_path, shape, said):
    empty_ocean(tmp_path, **shape)
    assert said in refusal(tmp_path, "ingest", "sea")


def test_an_occurrence_table_past_the_limit_is_not_read_whole(tmp_path):
    (tmp_path / "shoalcast.toml").write_text(f'{CONFIG}[habitat.tuna]\nregion = "sea"\noccurrence = "huge.csv"')
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(5_000_000_000)
    assert "100,000,000 bytes" in refusal(tmp_path, "habitat", "tuna", "--output", "out")


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("ingest sea --from 0001-01-01", "from 1900 to 2199"),
        ("hindcast fish --from 1900-01-01 --to 2020-01-01", "18,300 days"),
    ],
)
def test_a_span_past_its_limit_is_refused(folder, command, said):
    assert said in refusal(folder, *command.split())
