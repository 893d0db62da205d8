"""Which datasets serve each built-in variable."""

from dataclasses import dataclass
from typing import Literal

from shoalcast.core.variables import DEPTH_DETAIL

Area = Literal["global", "mediterranean"]

SEA_LEVEL, MEAN_SEA_LEVEL, SEABED = "zos", "mdt", "deptho"


@dataclass(frozen=True)
class Datasets:
    """Candidate ids in order of preference. `id@version` pins a version."""

    name: str
    """The variable's name in the datasets."""
    history: tuple[str, ...]
    forecast: tuple[str, ...] = ()


def _global_physics(name: str, group: str = "") -> Datasets:
    return Datasets(name, ("cmems_mod_glo_phy_my_0.083deg_P1D-m",), (f"cmems_mod_glo_phy{group}_anfc_0.083deg_P1D-m",))


def _global_chemistry(name: str, group: str) -> Datasets:
    return Datasets(name, ("cmems_mod_glo_bgc_my_0.25deg_P1D-m",), (f"cmems_mod_glo_bgc-{group}_anfc_0.25deg_P1D-m",))


def _mediterranean(name: str, history: str, *forecast: str) -> Datasets:
    return Datasets(
        name,
        (f"cmems_mod_med_{history}_my_4.2km_P1D-m",),
        tuple(f"cmems_mod_med_{group}_anfc_4.2km_P1D-m" for group in forecast or (history,)),
    )


BUILT_IN: dict[Area, dict[str, Datasets]] = {
    "global": {
        "sst": _global_physics("thetao", "-thetao"),
        "sss": _global_physics("so", "-so"),
        "u": _global_physics("uo", "-cur"),
        "v": _global_physics("vo", "-cur"),
        "sla": _global_physics(SEA_LEVEL),
        "mld": _global_physics("mlotst"),
        "chl": _global_chemistry("chl", "pft"),
        "o2": _global_chemistry("o2", "bio"),
        "no3": _global_chemistry("no3", "nut"),
        "po4": _global_chemistry("po4", "nut"),
        "depth": Datasets(SEABED, ("cmems_mod_glo_phy_my_0.083deg_static", "cmems_mod_glo_phy_anfc_0.083deg_static")),
    },
    "mediterranean": {
        "sst": _mediterranean("thetao", "phy-temp", "phy-temp", "phy-tem"),
        "sss": _mediterranean("so", "phy-sal"),
        "u": _mediterranean("uo", "phy-cur"),
        "v": _mediterranean("vo", "phy-cur"),
        "sla": _mediterranean(SEA_LEVEL, "phy-ssh"),
        "mld": _mediterranean("mlotst", "phy-mld"),
        "chl": _mediterranean("chl", "bgc-plankton", "bgc-pft"),
        "o2": _mediterranean("o2", "bgc-bio"),
        "no3": _mediterranean("no3", "bgc-nut"),
        "po4": _mediterranean("po4", "bgc-nut"),
        "depth": Datasets(SEABED, ("cmems_mod_med_phy_my_4.2km_static", "cmems_mod_med_phy_anfc_4.2km_static")),
    },
}

_MONTHLY_ONLY = {
    "secchi": Datasets("ZSD", ("cmems_obs-oc_glo_bgc-transp_my_l4-multi-4km_P1M",)),
    "zeu": Datasets("zeu", ("cmems_mod_glo_bgc_my_0.083deg-lmtl_P1D-i",)),
    # The Mediterranean's own waves are hourly, and seventy times the download.
    "waves": Datasets("VHM0", ("cmems_mod_glo_wav_my_0.2deg_PT3H-i",)),
}
MONTHLY: dict[Area, dict[str, Datasets]] = {
    area: {
        variable: Datasets(daily.name, tuple(history.replace("_P1D-m", "_P1M-m") for history in daily.history))
        for variable, daily in variables.items()
    }
    | _MONTHLY_ONLY
    for area, variables in BUILT_IN.items()
}

DEEP = "_deep"
"""Added to a built-in name, so that a region can hold a variable both at the surface and below it."""
SAME_DATASETS = {"temperature": "sst", "salinity": "sss", DEPTH_DETAIL: "depth"}

STATIC_OF_PRODUCT = {
    "GLOBAL_MULTIYEAR_PHY_001_030": "cmems_mod_glo_phy_my_0.083deg_static",
    "GLOBAL_ANALYSISFORECAST_PHY_001_024": "cmems_mod_glo_phy_anfc_0.083deg_static",
    "GLOBAL_MULTIYEAR_BGC_001_029": "cmems_mod_glo_bgc_my_0.25deg_static",
    "GLOBAL_ANALYSISFORECAST_BGC_001_028": "cmems_mod_glo_bgc_anfc_0.25deg_static",
    "MEDSEA_MULTIYEAR_PHY_006_004": "cmems_mod_med_phy_my_4.2km_static",
    "MEDSEA_ANALYSISFORECAST_PHY_006_013": "cmems_mod_med_phy_anfc_4.2km_static",
    "MEDSEA_MULTIYEAR_BGC_006_008": "cmems_mod_med_bgc_my_4.2km_static",
    "MEDSEA_ANALYSISFORECAST_BGC_006_014": "cmems_mod_med_bgc_anfc_4.2km_static",
}
"""Each model has its own seabed and mean sea level."""
