"""The ocean variables that Shoalcast knows by name."""

import math
from dataclasses import dataclass

DEPTH_DETAIL = "depth_detail"
"""Depth on a finer grid, kept beside `depth`. It gives the relief inside a cell, and the coast."""
DETAIL_FACTOR = 3


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    units: str = ""
    """What stored values are in. Empty for a user's own variable, which is stored as it comes."""
    low: float = -math.inf
    high: float = math.inf


BUILT_IN = {
    variable.name: variable
    for variable in (
        Variable("sst", "sea temperature", "degC", -3, 40),
        Variable("sss", "salinity", "1e-3", 0, 50),
        Variable("chl", "chlorophyll", "mg m-3", 0, 1000),
        Variable("sla", "sea level anomaly", "m", -3, 3),
        Variable("u", "eastward current", "m s-1", -6, 6),
        Variable("v", "northward current", "m s-1", -6, 6),
        Variable("o2", "dissolved oxygen", "mmol m-3", -1, 800),
        Variable("mld", "mixed layer depth", "m", 0, 6000),
        Variable("depth", "depth", "m", 0, 11100),
        Variable("temperature", "temperature", "degC", -3, 40),
        Variable("salinity", "salinity", "1e-3", 0, 50),
        Variable("no3", "nitrate", "mmol m-3", -1, 1000),
        Variable("po4", "phosphate", "mmol m-3", -1, 100),
        Variable("zeu", "euphotic depth", "m", 0, 400),
        Variable("secchi", "Secchi depth", "m", 0, 100),
        Variable("waves", "wave height", "m", 0, 30),
    )
}


def variable_named(name: str) -> Variable:
    return BUILT_IN.get(name) or Variable(name, name.replace("_", " "))
