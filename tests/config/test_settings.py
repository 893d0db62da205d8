from datetime import UTC, date, datetime

import pytest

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


def test_a_file_from_notepad_reads_the_same(tmp_path):
    assert load(tmp_path, GOOD.replace("\n", "\r\n"), "utf-8-sig") == load(tmp_path, GOOD)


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
