"""Monthly means from Copernicus, through the real client."""

# ruff: noqa: F401, F811
from datetime import date

import numpy as np
import pytest

from cases import at, project_with
from shoalcast.config.presets import preset_text
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.times import day_number
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.opening import open_ocean
from shoalcast.ocean.sources.copernicus.datasets import MONTHLY
from shoalcast.ocean.sources.copernicus.source import CopernicusSource
from shoalcast.research.habitat.layers import LayerOptions, gather_layers
from standin import products
from standin.fixtures import running, service
from standin.keeper import TODAY, Keeper

SMALL = Grid.covering((150.5, 30.5, 156.5, 34.5), 1)
JANUARY, FEBRUARY, MARCH = (date(2024, month, 1) for month in (1, 2, 3))


def monthly(variable, start=JANUARY):
    return Keeper(variable, CopernicusSource("global", monthly=True), SMALL, start)


def test_a_monthly_dataset_gives_each_finished_month_once(service):
    keeper = monthly("temperature").fetch()
    assert list(keeper.fields) == [JANUARY, FEBRUARY, MARCH, date(2024, 4, 1)] and not keeper.problems
    assert keeper.is_right("sst") and {field.period for field in keeper.fields.values()} == {Period.MONTH}
    service.requests.clear()
    assert not keeper.fetch().fields and set(service.requests) == {"catalogue"}
    assert "No temperature for 1 month(s) from 2024-05" in keeper.fetch(end=date(2024, 5, 31)).problems[0]


@pytest.mark.parametrize(("variable", "name", "hour"), [("zeu", "zeu", 0), ("waves", "VHM0", 10.5)])
def test_days_and_hours_are_averaged_over_the_calendar_month(service, variable, name, hour):
    (field,) = monthly(variable, FEBRUARY).fetch(end=FEBRUARY).fields.values()
    days = np.arange(day_number(FEBRUARY), day_number(MARCH))
    truth = service.ocean.values("chl", SMALL.lats, SMALL.lons, days).mean(axis=0) * products.FROM_CHLOROPHYLL[name]
    assert field.values == pytest.approx(truth + products.SWELL * hour, rel=1e-4) and field.note == "mean of 29 days"


def test_a_month_with_holes_is_reported_and_fetched_next_time(service):
    service.faults.empty_days = {date(2024, 2, day) for day in range(1, 10)} | {JANUARY}
    keeper = monthly("zeu").fetch(end=FEBRUARY)
    assert list(keeper.fields) == [JANUARY] and "2024-02" in keeper.problems[0]
    service.reset()
    assert list(keeper.fetch(end=FEBRUARY).fields) == [FEBRUARY] and not keeper.problems


def test_a_new_version_replaces_the_months_held_so_that_two_do_not_mix(service):
    keeper = monthly("temperature").fetch()
    service.release(MONTHLY["global"]["sst"].history[0], "202611", offset=0.5)
    news = [told for batch in keeper.batches() for told in batch.news]
    assert {version for _, version in keeper.held.values()} == {"202611"} and keeper.is_right("sst", shift=0.5)
    assert "now comes from" in news[0] and not keeper.fetch().fields


def test_mistakes_name_the_setting_that_is_missing(service):
    hourly = CopernicusSource("global", MONTHLY["global"]["waves"].history, name="VHM0")
    for keeper, said in [
        (Keeper("waves"), "monthly"),
        (Keeper("waves", hourly), "monthly"),
        (monthly("o2_deep"), "depths"),
    ]:
        with pytest.raises(ShoalcastError, match=said):
            keeper.fetch()


def test_the_preset_ingests_the_papers_eighteen_series(service, tmp_path):
    project = project_with(
        tmp_path, preset_text("mediterranean").replace("0.0625", "1").replace("-6, 30, 36.5, 46", "15, 33, 20, 38")
    )
    outcomes = ingest(project, "med_habitat", at(TODAY), start=date(2017, 12, 1), end=date(2017, 12, 31))
    assert [(outcome.counts["stored"], outcome.problems) for outcome in outcomes.values()] == [(1, [])] * 19
    variables = project.settings.region["med_habitat"].variables
    depths = {name: variable.depths for name, variable in variables.items() if variable.depths}
    with project.db.read() as connection:
        ocean = open_ocean(connection, project, "med_habitat").ocean
        layers = gather_layers(ocean, LayerOptions(300, years=range(2008, 2018), depths=depths)).stack.layers
    assert len({layers[name].predictor for name in ocean.timelines}) == 11
    cooler = layers["temperature"].values - layers["temperature_deep"].values
    assert np.nanmax(cooler) == pytest.approx(200 * products.COOLING, abs=0.05)
    assert len(project.settings.habitat) == 8


def test_every_monthly_id_is_in_the_real_catalogue(real_data):
    listed = (real_data / "copernicus-catalogue/dataset-versions-2026-11-16.csv").read_text()
    wanted = {
        one for area in MONTHLY.values() for name, sets in area.items() if name != "depth" for one in sets.history
    }
    assert "cmems_mod_glo_phy_my_0.083deg_P1M-m" in wanted
    assert [one for one in wanted if f",{one}_2" not in listed] == []
