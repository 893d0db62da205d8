import numpy as np
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.units import convert
from shoalcast.core.variables import BUILT_IN, variable_named

CASES = [
    ("sst", 288.15, 15, ["K", "kelvin", "degrees_K", "Kelvin", None, ""]),
    ("sst", 59, 15, ["degF", "degrees Fahrenheit", "°F"]),
    ("sst", 15, 15, ["degrees_C", "degree_Celsius", "Deg C", "°C", "℃", "ºC", "degrees centigrade", None]),
    ("sss", 35, 35, ["psu", "PSU", "0.001", "1e-3", "1", "PSS-78", "g/kg", "parts per thousand", "per mil", "1.e-3"]),
    ("sla", 25, 0.25, ["cm", "centimeters"]),
    ("depth", 100, 182.88, ["fathoms"]),
    ("u", 50, 0.5, ["cm/s", "cm s-1", "centimeter/second", "cm.s^-1", "cm s**-1", "centimetres per second"]),
    ("chl", 2e-6, 2, ["kg m-3", "kg/m^3"]),
    ("chl", 2, 2, ["milligram m-3", "mg/m³", "µg/L", "mg m^-3", "mg Chl m-3", "milligrams per cubic meter"]),
    ("o2", 5, 223.3, ["ml/l", "mL L-1", "milliliters_per_liter"]),
    ("o2", 8, 250, ["mg/l"]),
    ("o2", 200, 205, ["µmol/kg", "micromoles_per_kilogram", "umol kg-1"]),
    ("no3", 0.01, 10, ["mol m-3"]),
    ("my_index", 300, 300, ["K", "furlongs", None]),
]


@pytest.mark.parametrize(("name", "value", "expected", "spellings"), CASES)
def test_units_as_people_spell_them_are_converted(name, value, expected, spellings):
    for units in spellings:
        result = convert(np.array([value, np.nan], "f4"), units, variable_named(name))
        assert result.dtype == np.float32
        np.testing.assert_allclose(result, [expected, np.nan], rtol=1e-4, err_msg=str(units))


def test_every_variable_accepts_its_own_units():
    for variable in BUILT_IN.values():
        assert convert(np.array([3.0]), variable.units, variable) == 3


@pytest.mark.parametrize(("name", "units"), [("sst", "psu"), ("chl", "log10(mg m-3)"), ("no3", "ml/l"), ("o2", "%")])
def test_foreign_units_are_refused(name, units):
    with pytest.raises(ShoalcastError, match=r"Cannot convert .* set `units`"):
        convert(np.ones(1), units, variable_named(name))
