"""Telling which of a file's fields holds a variable."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shoalcast.core.errors import ShoalcastError
from shoalcast.ocean.sources.cf.arrays import Array


@dataclass(frozen=True)
class _Quantity:
    standard_names: str
    """A regular expression, as are `words` and `unlike`."""
    usual_names: str
    """Best first."""
    words: str
    """What a description of it says."""
    unlike: str = r"bottom|floor|seabed|anom|gradient|\b(bed|tob|sob|sbt|ssta)\b"
    """What a description of a related but different quantity says."""


_TEMPERATURE = _Quantity(
    "sea_surface_(foundation_|subskin_|skin_)?temperature|sea_water_(potential_|conservative_)?temperature",
    "sst analysed_sst sea_surface_temperature surface_temperature tos thetao temperature temp water_temp votemper to",
    r"temp|\bsst",
)
_SALINITY = _Quantity(
    "sea_surface_salinity|sea_water_(practical_)?salinity",
    "sss sos sea_surface_salinity surface_salinity so salinity salt sal psal vosaline",
    "salin",
)
_QUANTITIES = {
    "sst": _TEMPERATURE,
    "temperature": _TEMPERATURE,
    "sss": _SALINITY,
    "salinity": _SALINITY,
    "chl": _Quantity(
        "mass_concentration_(of_)?chlorophyll\\w*|mass_concentration_of_phytoplankton_expressed_as_chlorophyll\\w*",
        "chl chlor_a chla chl_a chlorophyll chlorophyll_a",
        "chl",
    ),
    "sla": _Quantity(
        "sea_surface_height_above_(mean_)?sea_level",
        "sla ssha sea_level_anomaly",
        "(level|height) anomal",
        r"\b(adt|mdt|zos)\b|geoid|dynamic topo"
        r"|^(?!.*(anomal|\bsla\b|\bssha\b|sea level)).*(\bssh\b|surf(ace)? (height|el))",
    ),
    "u": _Quantity(
        "(surface_)?(geostrophic_)?eastward_sea_water_velocity",
        "u uo ugos water_u u_current ucur vozocrtx",
        "eastward|zonal",
    ),
    "v": _Quantity(
        "(surface_)?(geostrophic_)?northward_sea_water_velocity",
        "v vo vgos water_v v_current vcur vomecrty",
        "northward|meridional",
    ),
    "o2": _Quantity(
        "(mole|mass)_concentration_of_(dissolved_molecular_)?oxygen_in_sea_water|moles_of_oxygen_per_unit_mass\\w*",
        "o2 oxygen dissolved_oxygen doxy dox o_an",
        "oxygen",
    ),
    "mld": _Quantity("ocean_mixed_layer_thickness\\w*", "mld mlotst mixed_layer_depth somxl010", "mixed layer"),
    "depth": _Quantity(
        "sea_floor_depth\\w*|height_above_mean_sea_level|(bedrock_|surface_)?altitude|height",
        "depth deptho bathymetry bathy elevation altitude topo z rose mean_depth",
        "bathym|elevation|floor depth",
        "sea surface|mixed layer|secchi|euphotic",
    ),
    "no3": _Quantity("mole_concentration_of_nitrate_in_sea_water|moles_of_nitrate_per\\w*", "no3 nitrate", "nitrate"),
    "po4": _Quantity(
        "mole_concentration_of_phosphate_in_sea_water|moles_of_phosphate_per\\w*", "po4 phosphate", "phosphate"
    ),
    "zeu": _Quantity("euphotic_zone_depth", "zeu euphotic_depth", "euphotic"),
    "secchi": _Quantity("secchi_depth_of_sea_water", "secchi zsd secchi_depth", "secchi"),
    "waves": _Quantity("sea_surface_wave_significant_height", "waves vhm0 swh hs", "wave"),
}
_SEA_HEIGHT = _Quantity("sea_surface_height\\w*", "adt zos ssh mdt", "surface height|dynamic topo")
_BY_PRODUCT = r"\b(err|error|uncertainty|std|stdev|sd|mask|flags?|quality|count|air|wind|ice|[uv]10|t2m)\b"


def recognise(fields: Sequence[Array], variable: str) -> Array | None:
    """The field with the variable's standard name or one of its usual names."""
    if not (quantity := _QUANTITIES.get(variable)):
        return named(fields, variable)
    usual = quantity.usual_names.split()
    ranks = {}
    for field in fields:
        standard = bool(re.fullmatch(quantity.standard_names, field.text("standard_name")))
        place = usual.index(field.name.lower()) if field.name.lower() in usual else len(usual)
        if (standard or place < len(usual)) and not _contradicts(field, quantity):
            ranks[field.path] = (not standard, place)
    return _best(fields, ranks, variable)


def named(fields: Sequence[Array], name: str) -> Array | None:
    """`name` may start with the field's group."""
    path = name.lstrip("/")
    alike = (field for field in fields if path.lower() in (field.path.lower(), field.name.lower()))
    return _best(fields, {field.path: (field.path != path, field.name != path) for field in alike}, name)


def _best(fields: Sequence[Array], ranks: Mapping[str, tuple[int, int]], sought: str) -> Array | None:
    best = [field for field in fields if field.path in ranks and ranks[field.path] == min(ranks.values())]
    if len(best) > 1:
        paths = " and ".join(field.path for field in best)
        raise ShoalcastError(f"{paths} could each be {sought}. Set `name` for the variable to one of them.")
    return best[0] if best else None


def could_be(field: Array, variable: str) -> bool:
    """Whether nothing about an unrecognised field says that it is something else."""
    if not (quantity := _QUANTITIES.get(variable)):
        return True
    if _contradicts(field, quantity) or field.text("standard_name").count("_") > 1:
        return False
    description = _words(field.name, field.text("long_name"))
    return bool(re.search(quantity.words, description)) or not any(
        re.search(other.words, description) or field.name.lower() in other.usual_names.split()
        for other in _others(quantity)
    )


def _contradicts(field: Array, quantity: _Quantity) -> bool:
    standard = field.text("standard_name")
    if re.search(quantity.unlike, _words(field.name, standard, field.text("long_name"))):
        return True
    if re.search(_BY_PRODUCT, _words(field.name, standard)):
        return True
    return not re.fullmatch(quantity.standard_names, standard) and any(
        re.fullmatch(other.standard_names, standard) for other in _QUANTITIES.values() if other is not quantity
    )


def _others(quantity: _Quantity) -> list[_Quantity]:
    return [other for other in (*_QUANTITIES.values(), _SEA_HEIGHT) if other is not quantity]


def _words(*texts: str) -> str:
    return " ".join(texts).lower().replace("_", " ")
