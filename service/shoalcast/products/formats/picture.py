"""One day's map as a PNG chart."""

from threading import Lock

from shoalcast.core.arrays import Bools
from shoalcast.core.outlook import or_blank
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.products.shapes import as_geojson, degrees_and_minutes
from shoalcast.products.sheets import Layers, Sheet, why_no_grounds
from shoalcast.reports.chart import Chart, Mark, draw_chart

_MOST_MARKS = 10
_MOST_PIXELS = 800
_ONE_THREAD = Lock()  # Matplotlib is not thread-safe.


def as_png(sheet: Sheet) -> bytes:
    layers, marks = sheet.layers, []
    width = max((len(ground.id) for ground in sheet.grounds[:_MOST_MARKS]), default=0)
    for ground in sheet.grounds[:_MOST_MARKS]:
        caption = f"{ground.id:{width}}  {degrees_and_minutes(ground.lat, ground.lon)}  {ground.probability:.0%}"
        rings = [ring for polygon in as_geojson(ground.outline)["coordinates"] for ring in polygon]
        marks.append(Mark(ground.lat, ground.lon, caption, rings))
    title = f"{'SIMULATED  ' * ('simulated' in sheet.run.flags)}{sheet.title}"
    notes = [*([] if marks else [why_no_grounds(sheet.run, sheet.lead)]), *sheet.notes]
    maps = (
        layers.values["probability"][0],
        or_blank(layers.values, "unfamiliar")[0] > 0,
        layers.closed[0],
        _coast(layers),
    )
    with _ONE_THREAD:
        return draw_chart(Chart(sheet.run.grid, *maps, marks, title, notes))


def _coast(layers: Layers) -> Bools:
    """Only the middle of each cell, where the cells alone outnumber the chart's pixels."""
    middles = slice(DETAIL_FACTOR // 2, None, DETAIL_FACTOR)
    return layers.water[middles, middles] if max(layers.closed[0].shape) > _MOST_PIXELS else layers.water
