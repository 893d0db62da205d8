"""What each page's examples take for granted, and the few examples that cannot be run."""

import shutil
from datetime import timedelta

import numpy as np
import pandas as pd

from alerts.receivers import SECRET, mail_server, webhook_receiver
from docs import props
from shoalcast.core.grid import Grid
from standin.service import PASSWORD, USERNAME, StandIn

NOT_RUN = {
    ("README.md", "make demo"): "It installs from the network. tests/web/test_map.py runs the demo itself.",
    ("docs/deployment.md", "cd deploy"): "It needs Docker.",
    ("docs/deployment.md", "docker compose run"): "It needs Docker.",
    ("docs/deployment.md", "python3 -m venv"): "It installs from the network, and adds a user.",
    ("docs/deployment.md", "runuser"): "It needs that user, and systemd.",
    ("docs/contributing.md", "make lint"): "It installs from the network, and runs these tests.",
    ("docs/installation.md", "Error:"): "It is a message, which tests/core/test_extras.py provokes.",
    ("docs/skill.md", "SHOALCAST_TEST_DATA="): "A benchmark on real data, which takes minutes.",
    (
        "docs/study.md",
        "dask scheduler",
    ): "It needs several machines. tests/research/study/test_executors.py has a local cluster.",
    ("docs/study.md", "shoalcast study squid --from"): "A full study takes minutes.",
}
"""By page and first words. Their commands and options are still checked."""
_RECENT = pd.date_range(props.TODAY - timedelta(5), periods=5)


def fishery(reader):
    shutil.copytree(reader.built, reader.folder, dirs_exist_ok=True)


def your_fishery(reader):
    props.write_shelf(reader.folder)
    reader.blanks["postgresql://shoalcast:PASSWORD@127.0.0.1/shoalcast"] = reader.postgis


def ocean_files(reader):
    _squid(reader)
    props.write_ocean(reader.folder / "oisst/2024.nc", props.SHELF, _RECENT, "sst", "degC", 18)
    props.write_ocean(reader.folder / "colour/2024/10.nc", props.SHELF, _RECENT, "chlor_a", "milligrammes", 1)
    props.write_model_output(reader.folder / "model.zarr")


def copernicus(reader):
    reader.configure("[region.pacific]\nbbox = [148, 38, 151, 41]\nresolution = 1")
    reader.stack.enter_context(StandIn(props.TODAY)).apply(reader.monkeypatch)
    reader.blanks |= {"your-name": lambda: USERNAME, "your-password": lambda: PASSWORD}


def logbooks(reader):
    reader.configure(props.FISHERY + '[fishery.cod]\nregion = "pacific"')
    props.write_logbook(reader.folder / "ers.csv", catch="Rundvekt", **{"Art FAO (kode)": ["COD", "HAD"]})
    with pd.ExcelWriter(reader.folder / "season.xlsx") as book:
        for day, sheet in enumerate(["Cod north", "Cod south", "Haddock"], 1):
            props.hauls(f"2024-09-0{day}").to_excel(book, sheet_name=sheet, index=False)


def rules(reader):
    fishery(reader)
    reserves = {"CA": (146, 40, 147, 41), "OR": (148, 40, 149, 41)}
    props.write_areas(reader.folder / "reserves.shp.zip", "ESRI Shapefile", "State", reserves)
    (reader.folder / "reserves.shp.zip").rename(reader.folder / "reserves.zip")
    props.write_areas(reader.folder / "spawning.kml", "KML", "Name", {"Spawning": (149, 42, 150, 43)})
    props.write_areas(reader.folder / "zones.gpkg", "GPKG", "Zone", {"A": (145, 39, 151, 44)})


def api(reader):
    fishery(reader)
    props.write_logbook(reader.folder / "log.csv")


def alerts(reader):
    fishery(reader)
    box = reader.stack.enter_context(mail_server())
    reader.blanks["mailtos://user:password@mail.example.org?"] = lambda: box.url.partition("to=boat")[0]
    reader.real_json = lambda: _a_cancellation(reader)


def _a_cancellation(reader):
    hook = reader.stack.enter_context(webhook_receiver())
    reader.configure('[destination.hook]\nkind = "webhook"\nfisheries = ["mackerel"]')
    reader.shell.run(f"""
        export SHOALCAST_ALERT_HOOK_URL={hook.url} SHOALCAST_ALERT_HOOK_SECRET={SECRET}
        shoalcast alert subscribe mackerel hook --probability 0.1
        shoalcast suspend mackerel --reason Storm
    """)
    posted = hook.take()[-1]
    return {"type": posted.pop("type"), "timestamp": props.NOW.isoformat(), "data": posted}


def archive(reader):
    fishery(reader)
    reader.before = f"export SHOALCAST_DATABASE_URL={reader.postgis()}; shoalcast db move"


def _squid(reader):
    props.write_shelf(reader.folder)
    reader.configure(props.SQUID)
    reader.before = "shoalcast ingest shelf; shoalcast catch import squid tows.csv --catch-column longfin_squid_kg"


def monitoring(reader):
    _squid(reader)
    reader.before += "; shoalcast train squid --until 2015-12-31 --recipe paper"


def study(reader):
    _squid(reader)
    X = np.random.default_rng(0).normal(size=(90, 3))
    reader.names = {"X": X, "y": X[:, 0] > 0, "groups": np.arange(90) % 9}


def habitat(reader):
    box = (4, 38, 9, 41)
    reader.configure(f"""
        region.med = {{ bbox = {list(box)}, resolution = 0.25, variables.depth.files = "depth.nc" }}
        habitat.pandora = {{ region = "med", occurrence = "aquamaps/Pagellus_erythrinus.csv" }}
    """)
    props.write_depth(reader.folder / "depth.nc", Grid.covering(box, 0.25))
    for name, degrees in (("Thunnus_thynnus", 5), ("Pagellus_erythrinus", 3.5)):
        props.write_occurrences(reader.folder / f"aquamaps/{name}.csv", Grid.covering(box, 0.5), degrees)


def contributing(reader):
    reader.names = {"monkeypatch": reader.monkeypatch}


SCENES = {
    "docs/your-fishery.md": your_fishery,
    "docs/ocean-files.md": ocean_files,
    "docs/copernicus.md": copernicus,
    "docs/logbooks.md": logbooks,
    "docs/rules.md": rules,
    "docs/api.md": api,
    "docs/alerts.md": alerts,
    "docs/archive.md": archive,
    "docs/monitoring.md": monitoring,
    "docs/study.md": study,
    "docs/habitat.md": habitat,
    "docs/contributing.md": contributing,
}
"""Any other page starts in the mackerel fishery."""
