"""One day's grounds as GeoJSON, GPX and KML."""

import html
import json
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shoalcast.advice.grounds import PROVEN, SCOUTING, AdvisedGround
from shoalcast.advice.kilograms import catch_words
from shoalcast.advice.sheets import Sheet, why_no_grounds
from shoalcast.core.text import printable

_KINDS = {PROVEN: " Proven: catches bear it out.", SCOUTING: " Scouting: only the model speaks for it.", None: ""}


def as_geojson(sheet: Sheet) -> bytes:
    tags, features = sheet.tags(), []
    for ground in _described(sheet):
        said = ground.model_dump(mode="json", exclude_unset=True)
        said |= {"reasons": "; ".join(ground.reasons), "change": ground.change.text}
        said["ground_kind"] = said.pop("kind")  # In a file, `kind` is the run's.
        features.append({"type": "Feature", "geometry": said.pop("outline"), "properties": said | tags})
    return json.dumps({"type": "FeatureCollection", "forecast": tags, "features": features}, allow_nan=False).encode()


def as_gpx(sheet: Sheet) -> bytes:
    spaces = {"xmlns": "http://www.topografix.com/GPX/1/1", "xmlns:opencpn": "http://www.opencpn.org"}
    root = Element("gpx", spaces, version="1.1", creator="Shoalcast")
    _add(root, "metadata", name=sheet.title, desc=_preface(sheet), time=f"{sheet.run.published_at:%Y-%m-%dT%H:%M:%SZ}")
    for ground in _described(sheet):
        mark = _add(root, "wpt", name=_name(sheet, ground), desc=_story(sheet, ground), sym="Fishing Area")
        # GPX has no longitude of +180.
        mark.attrib = {"lat": f"{ground.lat:.5f}", "lon": f"{(ground.lon + 180) % 360 - 180:.5f}"}
        _add(mark, "extensions", **{"opencpn:guid": ground.mark_id})
    return _serialised(root)


def as_kml(sheet: Sheet) -> bytes:
    """Viewers take descriptions for HTML, so those are escaped for it too."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    title = f"{sheet.run.fishery} {sheet.valid_date}"
    document = _add(root, "Document", name=title, description=html.escape(f"{sheet.title}. {_preface(sheet)}"))
    for name, width, fill in (("ground", "2", "55009fe6"), (SCOUTING, "1", "11009fe6")):
        style = SubElement(document, "Style", id=name)
        _add(style, "LineStyle", color="ff005ed5", width=width)
        _add(style, "PolyStyle", color=fill)
    for ground in _described(sheet):
        story, look = html.escape(_story(sheet, ground)), SCOUTING if ground.kind == SCOUTING else "ground"
        mark = _add(document, "Placemark", name=_name(sheet, ground), description=story, styleUrl=f"#{look}")
        shapes = _add(mark, "MultiGeometry")
        _add(shapes, "Point", coordinates=_coordinates([(ground.lon, ground.lat)]))
        for rings in ground.outline.coordinates:
            polygon = _add(shapes, "Polygon")
            for is_hole, ring in enumerate(rings):
                side = _add(polygon, "innerBoundaryIs" if is_hole else "outerBoundaryIs")
                _add(side, "LinearRing", coordinates=_coordinates(ring))
    return _serialised(root)


def _described(sheet: Sheet) -> list[AdvisedGround]:
    return [ground.describe(sheet.run) for ground in sheet.grounds]


def _preface(sheet: Sheet) -> str:
    return " ".join([*([] if sheet.grounds else [why_no_grounds(sheet.run, sheet.lead)]), *sheet.notes])


def _name(sheet: Sheet, ground: AdvisedGround) -> str:
    name = f"{'SIM ' * ('simulated' in sheet.run.flags)}{ground.id} {ground.valid_date}"
    return name + " scouting" * (ground.kind == SCOUTING)


def _story(sheet: Sheet, ground: AdvisedGround) -> str:
    """A plotter shows a mark without the file's heading, so each mark repeats the flags."""
    usual = "" if ground.usual is None else f" (usually {ground.usual:.0%})"
    chance = f"{ground.probability:.0%}{usual}, {ground.confidence} confidence"
    why = f" Why: {', '.join(ground.reasons)}." if ground.reasons else ""
    parts = (chance, catch_words(ground, ground.expected_per), ground.change.text)
    told = f"Rank {ground.rank} for {ground.species}: {'; '.join(filter(None, parts))}."
    return " ".join([told + _KINDS[ground.kind] + why, sheet.origin, *sheet.run.flags.values()])


def _coordinates(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{lon},{lat}" for lon, lat in points)


def _add(parent: Element, tag: str, /, **children: str) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        # XML cannot hold control characters, even escaped.
        SubElement(element, name).text = printable(text)
    return element


def _serialised(root: Element) -> bytes:
    indent(root)
    return tostring(root, "UTF-8", xml_declaration=True)
