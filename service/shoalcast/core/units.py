"""Converting values into a variable's own units."""

import re
import unicodedata

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.variables import Variable

_ZERO_CELSIUS = 273.15
_SEA_WATER_KG_PER_LITRE = 1.025
_UNSTATED = {"", "none", "unknown", "na", "n/a", "-"}

_WORDS = {
    r"°|\bdegrees?|\bdeg": "deg",
    r"\bper\b(?! ?mil)": "/",
    "μ|micro": "u",
    "milli": "m",
    r"centi(?!grade)": "c",
    "kilo": "k",
    r"met(er|re)s?": "m",
    r"lit(er|re)s?|dm\^?3": "l",
    r"gram(me)?s?": "g",
    r"moles?": "mol",
    r"sec(ond)?s?": "s",
    r"cubic m": "m3",
    r"chl-?a?|\bo2\b": "",
    r"[\s^*()]|(?<=[a-z])\.|·": "",
}

# For each stored unit, or variable: spellings after `_canonical`, with the scale and offset that convert them.
_CONVERSIONS: dict[str, dict[str, tuple[float, float]]] = {
    "degC": {
        "degc c celsius degcelsius celcius degcelcius centigrade degcentigrade": (1, 0),
        "k degk kelvin kelvins degkelvin": (1, -_ZERO_CELSIUS),
        "f degf fahrenheit degfahrenheit": (5 / 9, -160 / 9),
    },
    "1e-3": {
        "1e-3 1e-03 1.e-3 1.0e-3 10-3 0.001 .001 1 psu pss pss-78 pss78 ppt ‰ permil permille gkg-1": (1, 0),
        "practicalsalinityunit practicalsalinityunits partsthousand-1": (1, 0),
        "dimensionless unitless": (1, 0),
        "kgkg-1": (1000, 0),
    },
    "m": {
        "m": (1, 0),
        "cm": (0.01, 0),
        "mm": (0.001, 0),
        "km": (1000, 0),
        "ft foot feet": (0.3048, 0),
        "fathom fathoms": (1.8288, 0),
    },
    "m s-1": {"ms-1": (1, 0), "cms-1": (0.01, 0), "mms-1": (0.001, 0), "kt kn kts knot knots": (1852 / 3600, 0)},
    "mg m-3": {"mgm-3 ugl-1": (1, 0), "gm-3 mgl-1": (1e3, 0), "kgm-3": (1e6, 0)},
    "mmol m-3": {
        "mmolm-3 umoll-1 um": (1, 0),
        "molm-3 mmoll-1": (1e3, 0),
        "umolkg-1": (_SEA_WATER_KG_PER_LITRE, 0),
        "molkg-1": (1e6 * _SEA_WATER_KG_PER_LITRE, 0),
    },
    "o2": {"mll-1": (44.661, 0), "mgl-1 gm-3": (1000 / 31.998, 0)},
}


def convert(values: Floats, units: str | None, variable: Variable) -> Floats:
    """`values`, which are in `units`, in the variable's own units. Unstated units are taken to be those."""
    if not variable.units:
        return values
    if units is None or units.strip().lower() in _UNSTATED:
        units = "K" if variable.units == "degC" and _can_only_be_kelvin(values) else variable.units
    scale, offset = _conversion(units, variable)
    if (scale, offset) == (1, 0):
        return values
    return (values.astype(np.float64) * scale + offset).astype(np.result_type(values, np.float32))


def _can_only_be_kelvin(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return bool(known.size and 250 < np.median(known) < 330)


def _conversion(units: str, variable: Variable) -> tuple[float, float]:
    spelling = _canonical(units)
    for spellings, conversion in (_CONVERSIONS[variable.units] | _CONVERSIONS.get(variable.name, {})).items():
        if spelling in spellings.split():
            return conversion
    raise ShoalcastError(
        f"Cannot convert '{units}' to {variable.units}, the units of {variable.label}. Check that this is the right "
        "field. If it is and its label is wrong, set `units` for the variable."
    )


def _canonical(units: str) -> str:
    text = unicodedata.normalize("NFKC", units.replace("º", "°")).lower().replace("−", "-").replace("_", " ").strip()
    for pattern, replacement in _WORDS.items():
        text = re.sub(pattern, replacement, text)
    return re.sub(r"/([a-z]+)(\d?)$", lambda match: f"{match[1]}-{match[2] or 1}", text)
