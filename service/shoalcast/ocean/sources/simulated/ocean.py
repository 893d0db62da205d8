"""A simulated north-west Pacific: every value is a pure function of seed, position and day."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import NotFoundError, suggest
from shoalcast.core.grid import KM_PER_DEGREE
from shoalcast.core.variables import BUILT_IN
from shoalcast.ocean.sources.simulated import seabed
from shoalcast.ocean.sources.simulated.noise import Pattern

VARIABLES = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld", "depth")
YEAR = 365.2425

_EDDIES = Pattern("eddies", degrees=0.95, days=55, drift=-0.03, horizon=90)
_SMALL_EDDIES = Pattern("small eddies", degrees=0.42, days=12, drift=-0.015, horizon=22)
_KUROSHIO_MEANDERS = Pattern("Kuroshio", degrees=1.3, days=32, drift=-0.02, horizon=70)
_OYASHIO_MEANDERS = Pattern("Oyashio", degrees=1.1, days=26, drift=0.02, horizon=60)
_STORMS = Pattern("storms", degrees=5, days=2.5, drift=2.5, horizon=11)
_WARM_SPELLS = Pattern("warm spells", degrees=4.5, days=16, drift=0.1, horizon=35)
_BLOOMS = Pattern("blooms", degrees=0.9, days=7, drift=0.04, horizon=16)
_RAIN = Pattern("rain", degrees=2.2, days=22, drift=0.05, horizon=45)
_AERATION = Pattern("aeration", degrees=1.8, days=9, horizon=25)
_WARM_YEARS = Pattern("warm years", degrees=17, days=260)
_FRONT_YEARS = Pattern("front years", degrees=13, days=420)
_BLOOM_YEARS = Pattern("bloom years", degrees=11, days=200)

# January to December, south and north of the fronts.
_SUBTROPICAL_CHL = (0.24, 0.28, 0.42, 0.55, 0.32, 0.16, 0.10, 0.09, 0.10, 0.15, 0.22, 0.25)
_SUBARCTIC_CHL = (0.25, 0.22, 0.28, 0.60, 1.25, 0.80, 0.48, 0.46, 0.62, 0.72, 0.50, 0.32)
_SUBTROPICAL_MLD = (125, 165, 170, 80, 30, 17, 14, 17, 27, 43, 64, 92)
_SUBARCTIC_MLD = (88, 105, 112, 85, 38, 19, 13, 14, 21, 33, 50, 70)

_GRAVITY, _EARTH_SPIN = 9.81, 7.292e-5
_SLOPE_STEP = 0.05
_POINTS_AT_ONCE = 2**17


@dataclass(frozen=True)
class SimulatedOcean:
    seed: int = 0

    def values(self, variable: str, lats: ArrayLike, lons: ArrayLike, days: Ints, issued: int | None = None) -> Floats:
        """float32, shaped (days, lats, lons), NaN on land. With `issued`, days from then on are that day's forecast."""
        if variable not in VARIABLES:
            raise NotFoundError(f"The simulated ocean has no variable '{variable}'. {suggest(variable, VARIABLES)}")
        lats, lons = np.asarray(lats, np.float64), np.round(np.asarray(lons, np.float64) % 360, 9)
        days = np.asarray(days, np.int64)
        offshore = seabed.km_offshore(lats[:, None], lons)
        values = np.empty((len(days), *offshore.shape), np.float32)
        step = max(1, _POINTS_AT_ONCE // offshore.size)
        for first in range(0, len(days), step):
            scene = _Scene(self.seed, lats, lons, days[first : first + step], issued, offshore)
            values[first : first + step] = getattr(scene, variable)
        values[:, offshore < 0] = np.nan
        return values.clip(BUILT_IN[variable].low, BUILT_IN[variable].high, out=values)


def yearly_wave(days: Ints, peak: float) -> Floats:
    """1 on the day of the year `peak`, and -1 half a year later."""
    return np.cos(2 * np.pi * (days - peak) / YEAR)


@dataclass(frozen=True)
class _Scene:
    """The ocean on some days. Every array broadcasts to (days, lats, lons)."""

    seed: int
    lats: Floats
    lons: Floats
    days: Ints
    issued: int | None
    offshore: Floats

    @property
    def depth(self) -> Floats:
        return seabed.depth(self.lats, self.lons)

    @cached_property
    def sst(self) -> Floats:
        mean = self._by_latitude({0: 24.6, 15: 24, 25: 21, 35: 17.6, 45: 11.6, 55: 8, 70: 3})
        swing = self._by_latitude({0: 0.3, 20: 2, 35: 5, 41: 6.6, 45: 6, 55: 4, 75: 1})
        summer = self._wave(236) + 0.13 * self._wave(228, per_year=2)
        fronts = 4.3 - 3.6 * self._past_kuroshio - 5 * self._past_oyashio
        weather = 0.5 * self._noise(_WARM_SPELLS) - (0.2 + 0.1 * summer) * self._storms
        water = mean + swing * summer + fronts + 0.7 * self._stirring
        return np.maximum(water + weather + 0.55 * self._noise(_WARM_YEARS), -1.8)

    @property
    def sss(self) -> Floats:
        fronts = 34.65 - 0.4 * self._past_kuroshio - 1.2 * self._past_oyashio + 0.09 * self._stirring
        return fronts - 0.18 * self._wave(245) + 0.09 * self._noise(_RAIN) - 0.4 * self._coastal

    @cached_property
    def chl(self) -> Floats:
        years = self._noise(_BLOOM_YEARS)
        usual = self._log_by_month(_SUBTROPICAL_CHL, _SUBARCTIC_CHL)
        front = 4 * self._past_oyashio * (1 - self._past_oyashio)
        nutrients = 0.25 * front - 0.2 * self._stirring + 0.7 * self._coastal
        patchiness = 0.3 + 0.09 * self._wave(130)
        return np.exp(usual + nutrients + 0.13 * years + patchiness * self._noise(_BLOOMS))

    @cached_property
    def mld(self) -> Floats:
        usual = self._log_by_month(_SUBTROPICAL_MLD, _SUBARCTIC_MLD)
        weather = 0.2 * self._storms - 0.1 * self._noise(_WARM_SPELLS)
        layer = np.exp(usual + weather + (0.2 + 0.1 * self._wave(50)) * self._stirring)
        return np.minimum(np.hypot(layer, 6), self.depth)

    @property
    def o2(self) -> Floats:
        solubility = 358 * np.exp(self.sst * (0.0002 * self.sst - 0.0262))
        saturation = 1.035 + 0.022 * np.log(self.chl / 0.35) - 0.0004 * self.mld + 0.009 * self._noise(_AERATION)
        return solubility * saturation

    @property
    def sla(self) -> Floats:
        # The mean of a wandering jet is a wider jet.
        return self._sea_level - _jets(self._from_kuroshio / 1.25, self._from_oyashio / 1.3)

    @property
    def u(self) -> Floats:
        north, south = (replace(self, lats=self.lats + side * _SLOPE_STEP)._sea_level for side in (1, -1))
        return self._geostrophic(south - north)

    @property
    def v(self) -> Floats:
        east, west = (replace(self, lons=self.lons + side * _SLOPE_STEP)._sea_level for side in (1, -1))
        return self._geostrophic(east - west) / np.cos(np.radians(self.lats.clip(-85, 85)))[:, None]

    def _geostrophic(self, rise: Floats) -> Floats:
        coriolis = 2 * _EARTH_SPIN * np.sin(np.radians(self.lats))[:, None]
        # The balance fails at the equator, so the current fades there.
        inverse = coriolis / (coriolis**2 + 1e-10)
        return rise * (_GRAVITY * inverse / (2000 * _SLOPE_STEP * KM_PER_DEGREE)).astype(np.float32)

    @property
    def _sea_level(self) -> Floats:
        jets = _jets(self._beyond_kuroshio / 0.6, self._beyond_oyashio / 0.8)
        energy = self._by_latitude({0: 0.04, 25: 0.09, 35: 0.18, 38: 0.16, 42: 0.09, 46: 0.05, 60: 0.03})
        eddies = energy * (self._eddies + 0.12 * self._noise(_SMALL_EDDIES))
        return jets + eddies + 0.06 * self._wave(262) + 0.02 * self._noise(_WARM_YEARS)

    @cached_property
    def _eddies(self) -> Floats:
        """Positive in warm, clockwise eddies. Stretching the peaks makes a few of them strong rings."""
        eddies = self._noise(_EDDIES)
        return eddies * (0.7 + 0.2 * np.abs(eddies))

    @cached_property
    def _stirring(self) -> Floats:
        """How far eddies have carried the water poleward, in degrees."""
        return 0.65 * self._eddies + 0.25 * self._noise(_SMALL_EDDIES)

    @cached_property
    def _storms(self) -> Floats:
        return self._noise(_STORMS)

    @property
    def _from_kuroshio(self) -> Floats:
        """Degrees poleward of the jet's mean path."""
        return self._from_path({140: 35.6, 145: 35.8, 148: 35.2, 151: 35.7, 156: 35.2, 165: 35, 200: 36})

    @property
    def _from_oyashio(self) -> Floats:
        return self._from_path({140: 39, 145: 39.8, 150: 40.8, 155: 42.2, 160: 42.4, 170: 42.8, 200: 43})

    @property
    def _beyond_kuroshio(self) -> Floats:
        """Degrees poleward of the day's path."""
        return self._from_kuroshio - 0.75 * self._path(_KUROSHIO_MEANDERS) - 0.3 * self._path(_FRONT_YEARS)

    @property
    def _beyond_oyashio(self) -> Floats:
        shift = 0.55 * self._path(_OYASHIO_MEANDERS) + 0.45 * self._path(_FRONT_YEARS) + 0.45 * self._wave(270)
        return self._from_oyashio - shift

    @cached_property
    def _past_kuroshio(self) -> Floats:
        """From 0 in subtropical water to 1 beyond the front."""
        return 0.5 + 0.5 * np.tanh((self._beyond_kuroshio - self._stirring) / 0.6)

    @cached_property
    def _past_oyashio(self) -> Floats:
        return 0.5 + 0.5 * np.tanh((self._beyond_oyashio - 1.3 * self._stirring) / 0.8)

    @property
    def _coastal(self) -> Floats:
        return np.exp(-self.offshore.clip(0) / 70).astype(np.float32)

    def _noise(self, pattern: Pattern) -> Floats:
        return pattern.at(self.seed, self.lats, self.lons, self.days, self.issued)

    def _path(self, pattern: Pattern) -> Floats:
        return pattern.at(self.seed, np.zeros(1), self.lons, self.days, self.issued)

    def _from_path(self, path: dict[int, float]) -> Floats:
        # Averaged along the path, to soften its corners.
        stretch = (np.interp(self.lons + east, list(path), list(path.values()), period=360) for east in (-1, 0, 1))
        return (np.abs(self.lats)[:, None] - sum(stretch) / 3).astype(np.float32)

    def _by_latitude(self, table: dict[int, float]) -> Floats:
        return np.interp(np.abs(self.lats), list(table), list(table.values())).astype(np.float32)[:, None]

    @cached_property
    def _season_days(self) -> Ints:
        """The southern hemisphere is half a year behind."""
        return self.days[:, None, None] + 183 * (self.lats[:, None] < 0)

    def _wave(self, peak: float, per_year: int = 1) -> Floats:
        return yearly_wave(per_year * self._season_days, per_year * peak).astype(np.float32)

    def _log_by_month(self, subtropical: tuple[float, ...], subarctic: tuple[float, ...]) -> Floats:
        """The logarithm of the usual value in this water. Seasons come a week or so early or late."""
        late = 7 * _BLOOM_YEARS.at(self.seed, np.zeros(1), np.zeros(1), self.days)
        month = (self._season_days - late) * (12 / YEAR) - 0.5
        south, north = (
            np.interp(month, np.arange(12), np.log(table), period=12).astype(np.float32)
            for table in (subtropical, subarctic)
        )
        return south + (north - south) * (self._past_kuroshio + self._past_oyashio) / 2


def _jets(beyond_kuroshio: Floats, beyond_oyashio: Floats) -> Floats:
    """The fall in sea level across both fronts, in metres, at distances counted in jet widths."""
    return -0.5 * np.tanh(beyond_kuroshio) - 0.12 * np.tanh(beyond_oyashio)
