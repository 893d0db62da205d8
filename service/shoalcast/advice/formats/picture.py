"""One day's map as a PNG chart."""

from threading import Lock

from shoalcast.advice.formats.chart import Chart, Mark, draw_chart
from shoalcast.advice.grounds import SCOUTING
from shoalcast.advice.kilograms import catch_words
from shoalcast.advice.sheets import Layers, Sheet, why_no_grounds
from shoalcast.core.arrays import Bools
from shoalcast.core.ranking import shortlist
from shoalcast.core.shapes import as_geojson, degrees_and_minutes
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.forecast.layers import or_blank

_MOST_PIXELS = 800
_ONE_THREAD = Lock()  # Matplotlib is not thread-safe.


def as_png(sheet: Sheet) -> bytes:
    layers, marks = sheet.layers, []
    shown = [sheet.grounds[place] for place in shortlist([one.kind == SCOUTING for one in sheet.grounds])]
    width = max((len(ground.id) for ground in shown), default=0)
    for ground in shown:
        caption = f"{ground.id:{width}}  {degrees_and_minutes(ground.lat, ground.lon)} {ground.probability:4.0%}"
        scouting, catch = ground.kind == SCOUTING, catch_words(ground, None, "{mean}")
        caption = "  ".join(filter(None, [caption, catch, "scouting" * scouting]))
        rings = [ring for polygon in as_geojson(ground.outline).coordinates for ring in polygon]
        marks.append(Mark(ground.rank, ground.lat, ground.lon, caption, rings, scouting))
    title = f"{'SIMULATED  ' * ('simulated' in sheet.run.flags)}{sheet.title}"
    notes = [*([] if marks else [why_no_grounds(sheet.run, sheet.lead)]), *sheet.notes]
    maps = (
        layers.values["probability"][0],
        or_blank(layers.values, "unfamiliar")[0] > 0,
        layers.closed[0],
        _coast(layers),
    )
    per = sheet.run.expected_per
    heading = f"Best point, chance, and expected catch in kg per {per}" if per else "Best point and chance"
    with _ONE_THREAD:
        return draw_chart(Chart(sheet.run.grid, *maps, marks, title, notes, heading))


def _coast(layers: Layers) -> Bools:
    """Only the middle of each cell, where the cells alone outnumber the chart's pixels."""
    middles = slice(DETAIL_FACTOR // 2, None, DETAIL_FACTOR)
    return layers.water[middles, middles] if max(layers.closed[0].shape) > _MOST_PIXELS else layers.water
