"""tsfresh, with its long table ready-made and every core."""

import json
import os
from typing import Any

import numpy as np
import pandas as pd
from tsfresh import extract_features

from sides import Work


def features(values: np.ndarray, calculators: list[tuple[str, dict[str, Any] | None]]) -> Work:
    cells, months = values.shape
    table = pd.DataFrame({"cell": np.repeat(np.arange(cells), months), "x": values.ravel().astype(float)})
    wanted: dict[str, Any] = {}
    for calculator, parameters in calculators:
        wanted[calculator] = parameters and [*wanted.get(calculator, []), parameters]
    how = {"default_fc_parameters": wanted, "n_jobs": len(os.sched_getaffinity(0)), "disable_progressbar": True}
    columns = [_column(*entry) for entry in calculators]
    return lambda number: extract_features(table, column_id="cell", **how)[columns].to_numpy()


def _column(calculator: str, parameters: dict[str, Any] | None) -> str:
    return "__".join(["x", calculator, *(f"{key}_{json.dumps(value)}" for key, value in (parameters or {}).items())])
