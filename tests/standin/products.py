"""The datasets on offer, under their real ids, and the simulated values in them."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

LEVELS = np.array([0.494, 10, 50, 100, 200, 300, 500], np.float32)
COOLING = 0.01
"""Degrees a metre. The other variables are the same at every depth."""
SWELL = 0.01
"""Metres an hour, through each day."""

UNITS = {"thetao": "degrees_C", "so": "1e-3", "uo": "m s-1", "vo": "m s-1", "chl": "mg m-3"}
UNITS |= dict.fromkeys(("o2", "no3", "po4"), "mmol m-3")
FLAT = {"zos", "mlotst", "deptho", "mdt", "ZSD", "zeu", "VHM0"}
UNITS |= dict.fromkeys(FLAT, "m")
FROM_CHLOROPHYLL = {"no3": 8, "po4": 0.5, "ZSD": 3, "zeu": 12, "VHM0": 0.5}
SIMULATED = {"thetao": "sst", "so": "sss", "uo": "u", "vo": "v", "zos": "sla", "mlotst": "mld", "deptho": "depth"}

FORECAST_OFFSETS = {"thetao": 0.4, "so": -0.15, "uo": 0.02, "vo": -0.01, "zos": 0.11, "o2": 6.0}
FORECAST_FACTORS = {"chl": 1.3, "mlotst": 1.2, "no3": 0.8, "po4": 0.9}
"""How the forecast products differ from the reanalyses, which hold the simulated ocean as it is."""


@dataclass
class Dataset:
    id: str
    version: str
    product: str
    doi: str
    role: str
    """history, forecast or static."""
    names: tuple[str, ...]
    part: str = ""
    offset: float = 0.0
    retires: date | None = None
    frozen_on: date | None = None

    @property
    def hours(self):
        """Between fields."""
        return 3 if "_PT3H" in self.id else 24

    @property
    def monthly(self):
        return "_P1M" in self.id

    @property
    def folder(self):
        return f"{self.id}_{self.version}" + (f"--ext--{self.part}" if self.part else "")


_PHYSICS = {"sal": "so", "cur": "uo vo", "mld": "mlotst", "ssh": "zos"}
_CHEMISTRY = {"bio": "o2", "nut": "no3 po4"}
_PRODUCTS = [
    (
        ("GLOBAL_MULTIYEAR_PHY_001_030", "moi-00021", "202311", "glo_phy{}_my_0.083deg"),
        {"": "thetao so uo vo zos mlotst"},
    ),
    (
        ("GLOBAL_ANALYSISFORECAST_PHY_001_024", "moi-00016", "202406", "glo_phy{}_anfc_0.083deg"),
        {"thetao": "thetao", "so": "so", "cur": "uo vo", "": "zos mlotst"},
    ),
    (("GLOBAL_MULTIYEAR_BGC_001_029", "moi-00019", "202406", "glo_bgc{}_my_0.25deg"), {"": "chl o2 no3 po4"}),
    (
        ("GLOBAL_ANALYSISFORECAST_BGC_001_028", "moi-00015", "202311", "glo_bgc{}_anfc_0.25deg"),
        _CHEMISTRY | {"pft": "chl"},
    ),
    (("MEDSEA_MULTIYEAR_PHY_006_004", "mds-00375", "202511", "med_phy{}_my_4.2km"), _PHYSICS | {"temp": "thetao"}),
    (
        ("MEDSEA_ANALYSISFORECAST_PHY_006_013", "mds-00359", "202511", "med_phy{}_anfc_4.2km"),
        _PHYSICS | {"tem": "thetao"},
    ),
    (("MEDSEA_MULTIYEAR_BGC_006_008", "mds-00374", "202511", "med_bgc{}_my_4.2km"), _CHEMISTRY | {"plankton": "chl"}),
    (
        ("MEDSEA_ANALYSISFORECAST_BGC_006_014", "mds-00358", "202511", "med_bgc{}_anfc_4.2km"),
        _CHEMISTRY | {"pft": "chl"},
    ),
]


_OTHERS = [
    ("cmems_obs-oc_glo_bgc-transp_my_l4-multi-4km_P1M", "202603", "OCEANCOLOUR_GLO_BGC_L4_MY_009_104", "00281", "ZSD"),
    ("cmems_mod_glo_bgc_my_0.083deg-lmtl_P1D-i", "202511", "GLOBAL_MULTIYEAR_BGC_001_033", "00020", "zeu"),
    ("cmems_mod_glo_wav_my_0.2deg_PT3H-i", "202411", "GLOBAL_MULTIYEAR_WAV_001_032", "00022", "VHM0"),
]


def catalogue():
    datasets = [Dataset(*ids, f"10.48670/moi-{doi}", "history", (name,)) for *ids, doi, name in _OTHERS]
    for (product, doi, version, pattern), groups in _PRODUCTS:
        common = version, product, f"10.48670/{doi}"
        role = "forecast" if "anfc" in pattern else "history"
        for group, names in groups.items():
            dataset_id = f"cmems_mod_{pattern.format(group and f'-{group}')}_P1D-m"
            datasets.append(Dataset(dataset_id, *common, role, tuple(names.split())))
            if role == "history":
                datasets.append(replace(datasets[-1], id=dataset_id.replace("_P1D", "_P1M")))
        parts = {"bathy": "deptho", "mdt": "mdt"} if "phy" in pattern else {"bathy": "deptho"}
        for part, name in parts.items():
            datasets.append(Dataset(f"cmems_mod_{pattern.format('')}_static", *common, "static", (name,), part))
    return datasets


def lattice(dataset, resolution):
    """Latitudes and longitudes. Like the real ones, points lie on whole multiples of the step."""
    south, north, west, east = (30, 46, -6, 37) if "_med_" in dataset.id else (-80, 90, -180, 180)
    return tuple(np.arange(low, high - 1e-6, resolution) for low, high in ((south, north), (west, east)))


def surface(ocean, dataset, name, lats, lons, days, issued):
    """Shaped (days, lats, lons). From `issued` on, if it is given, days are that day's forecast."""
    forecast_system = "anfc" in dataset.id
    mean_level = (0.02 * (40 - lats[:, None]) + forecast_system * 0.1 * np.sin(lons)) * np.ones(lons.size)
    if name == "mdt":
        return mean_level + 0 * ocean.values("depth", lats, lons, days)
    if name in FROM_CHLOROPHYLL:
        values = ocean.values("chl", lats, lons, days, issued) * FROM_CHLOROPHYLL[name]
    else:
        values = ocean.values(SIMULATED.get(name, name), lats, lons, days, issued)
    if dataset.role == "forecast":
        values = values * FORECAST_FACTORS.get(name, 1) + FORECAST_OFFSETS.get(name, 0)
    return values + dataset.offset + (mean_level if name == "zos" else 0)
