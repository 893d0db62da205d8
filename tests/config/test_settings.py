from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.config.loading import load_settings
from shoalcast.config.presets import preset_text
from shoalcast.core.errors import ShoalcastError

GOOD = """
[region.sea]
bbox = [145, 35, 163, 45]
resolution = 0.5
[region.sea.variables]
sst = { files = "*.nc" }
[fishery.fish]
region = "sea"
"""


def load(folder, text, encoding="utf-8"):
    (folder / "shoalcast.toml").write_text(text, encoding)
    return load_settings(folder / "shoalcast.toml")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("resolution", "resolutoin", "unknown key 'resolutoin'. Did you mean 'resolution'?"),
        ("files", "file", "Did you mean 'files'?"),
        ("[fishery.", "[fisheries.", "Did you mean 'fishery'?"),
        ('region = "sea"', 'region = "see"', "Did you mean 'sea'?"),
        ("145, 35, 163, 45", "35, 145, 45, 163", "west, south, east, north"),
        ("145, 35, 163, 45", "163, 35, 145, 45", "swapped"),
        ("0.5", "0.001", "cells"),
        ('"*.nc"', '"*.nc", copernicus = "global"', "exactly one source"),
        ('files = "*.nc"', 'copernicus = "global", forecast = true', "only with 'files'"),
        ('"sea"\n', '"sea"\nseason = [13]', "season"),
        ('"sea"\n', '"sea"\ntimezone = "Mars/Olympus"', "timezone"),
        ("fishery.fish", 'fishery."../fish"', "../fish"),
        ("0.5", "0,5", "line 4"),
        ("0.5", "0,5", "decimal point"),
        ('"sea"', "“sea”", "straight quotation marks"),
        ('"sea"', "sea", "in quotation marks"),
        ("bbox =", "bbox\xa0=", "non-breaking"),
        ("*.nc", r"C:\ocean\*.nc", "paths with /"),
        ("*.nc", r"ocean\new.nc", "Write it with /"),
        ("0.5", "0.5\nResolution = 1", "only in letter case"),
        ("0.5", "0.5\nhistory_from = 0201-01-01", "from 1900 on"),
        ("163, 45", "163", "region.sea.bbox: give [west, south, east, north]"),
        ('{ files = "*.nc" }', '"*.nc"', 'as in sst = { files = "'),
        ('"sea"\n', '"sea"\nseason = "4-12"', "a list of months"),
        ('"sea"\n', '"sea"\ntimezone = "JST"', "Asia/Tokyo"),
        ("fishery.fish", 'fishery."chub mackerel"', "letters, digits"),
        ('"sea"\n', '"sea"\n[daemon]\ndeadline = 14', "such as 14:00:00"),
        ('"sea"\n', '"sea"\ninbox = "."', "also the folder of the configuration"),
        ('"sea"\n', '"sea"\ninbox = "a"\noutput = "a/"', "also the output folder of 'fish'"),
        ('"sea"\n', '"sea"\ninbox = "a"\n[fishery.b]\nregion = "sea"\ninbox = "./a"', "also the inbox of 'fish'"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, said):
    with pytest.raises(ShoalcastError) as refusal:
        load(tmp_path, GOOD.replace(old, new))
    assert said in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_from_notepad_reads_the_same(tmp_path, encoding):
    assert load(tmp_path, GOOD.replace("\n", "\r\n"), encoding) == load(tmp_path, GOOD)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r"),
        ("sst = {", "SST = {"),
        ("[region.sea]\nbbox", "[Region.sea]\nBBox"),
        ("0.5", '"0.5"'),
        ('"ocean/new/*.nc"', r"'ocean\new\*.nc'"),
        ('"global"', '"Global"'),
    ],
)
def test_settings_are_the_same_however_they_are_typed(tmp_path, clean, typed):
    text = GOOD.replace('"*.nc" }', '"ocean/new/*.nc" }\nchl = { copernicus = "global" }')
    changed = text.replace(clean, typed).replace(
        "[region.sea.", "[Region.sea." if "Region" in typed else "[region.sea."
    )
    assert changed != text
    assert load(tmp_path, changed) == load(tmp_path, text)


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert load(tmp_path, GOOD + 'inbox = "~/logbooks"').fishery["fish"].inbox == tmp_path / "logbooks"


def test_a_global_quarter_degree_grid_is_allowed(tmp_path):
    text = GOOD.replace("145, 35, 163, 45", "-180, -90, 180, 90").replace("0.5", "0.25")
    assert load(tmp_path, text).region["sea"].grid.size == 1_036_800


KEYS = {
    "region.sea": "bbox resolution history_from variables",
    "region.sea.variables.sst": "files copernicus depths latency_days history_ids",
    "fishery.fish": "region season timezone inbox output ports retraining quantile",
    "habitat.fish": "occurrence basin years absences",
    "daemon": "deadline poll_minutes",
}
LITERALS = r"""0 -1 1e308 1e-320 nan true "" "." "/" "../x" "Asia" "~x" "\u0000" {} 9999-12-31 23:59:59"""
scalars = st.sampled_from([*LITERALS.split(), "9" * 30, f'"{"x" * 300}"']) | st.floats(-400, 400).map(repr)
values = scalars | st.lists(scalars, max_size=4).map(lambda items: f"[{', '.join(items)}]")


@given(st.sampled_from([f"{table}.{key}" for table, keys in KEYS.items() for key in keys.split()]), values)
def test_any_value_of_a_setting_is_usable_or_refused(tmp_path_factory, key, value):
    settings = {
        "region.sea.bbox": "[145, 35, 163, 45]",
        "region.sea.resolution": "0.5",
        "fishery.fish.region": '"sea"',
        "habitat.fish.region": '"sea"',
        "habitat.fish.occurrence": '"a.csv"',
        key: value,
    }
    with suppress(ShoalcastError):
        loaded = load(tmp_path_factory.getbasetemp(), "\n".join(map(" = ".join, settings.items())))
        assert loaded.region["sea"].grid.size > 0
        assert loaded.fishing_day("fish", datetime(2024, 6, 15, tzinfo=UTC)).month == 6


@pytest.mark.parametrize("preset", ["files", "nwp-chub-mackerel", "mediterranean", "demo"])
def test_presets_are_valid(tmp_path, preset):
    assert load(tmp_path, preset_text(preset)).fishery


@pytest.mark.parametrize(
    ("more", "day"), [("", 2), ("day_starts = 12", 1), ('timezone = "America/Los_Angeles"', 1), ("day_starts = 2", 2)]
)
def test_the_fishing_day_follows_longitude_unless_told(tmp_path, more, day):
    moment = datetime(2024, 6, 1, 17, tzinfo=UTC)
    assert load(tmp_path, GOOD + more).fishing_day("fish", moment) == date(2024, 6, day)


def test_the_daemon_leaves_alone_a_region_that_only_habitats_use(tmp_path):
    settings = load(tmp_path, preset_text("mediterranean"))
    assert (list(settings.region), settings.daily_regions()) == (["med", "med_habitat"], ["med"])
