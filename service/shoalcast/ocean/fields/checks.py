"""What a field must pass before it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoalcast.core.field import Field, Period
from shoalcast.core.variables import Variable

_STRAY_SHARE = 0.01
"""Up to this share of impossible values is noise, and becomes missing. More means wrong units or a broken field."""


@dataclass(frozen=True)
class Checked:
    passed: list[Field]
    refusals: list[str]
    sea_cells: int


def check_fields(fields: Sequence[Field], variable: Variable, sea_cells: int, min_coverage: float) -> Checked:
    """Coverage is counted over the sea, which is as many cells as the fullest field so far has had."""
    refusals, plausible = [], []
    stack = np.array([field.values for field in fields], np.float32, ndmin=3)
    good = np.isfinite(stack) & (stack >= variable.low) & (stack <= variable.high)
    presents, counts = (mask.sum(axis=(1, 2), dtype=np.int32).tolist() for mask in (stack == stack, good))
    for field, is_good, present, count in zip(fields, good, presents, counts, strict=False):
        if present - count > _STRAY_SHARE * present:
            refusals.append(
                f"{_name(field)} runs from {np.nanmin(field.values):.4g} to {np.nanmax(field.values):.4g}, but "
                f"{variable.label} lies from {variable.low:g} to {variable.high:g} {variable.units}. Check its units."
            )
        elif present == count and field.values.dtype == np.float32:
            plausible.append((field, count))
        else:
            plausible.append((replace(field, values=np.where(is_good, field.values, np.nan).astype(np.float32)), count))
    sea_cells = max([sea_cells, *(count for _, count in plausible)])
    passed = []
    for field, count in plausible:
        if not count:
            refusals.append(f"{_name(field)} has no values in the region.")
        elif count < min_coverage * sea_cells:
            refusals.append(
                f"{_name(field)} covers {count / sea_cells:.0%} of the sea; min_coverage is {min_coverage:.0%}."
            )
        else:
            passed.append(field)
    return Checked(passed, refusals, sea_cells)


def _name(field: Field) -> str:
    return field.origin if field.period is Period.STATIC else f"{field.day} in {field.origin}"
