"""Nested dataclasses as plain named arrays, and back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from shoalcast.models.learners import Predictor, restore


def pack(value: Any, name: str) -> dict[str, np.ndarray]:
    if value is None:
        return {}
    if isinstance(value, Predictor):
        return {f"{name}.{key}": array for key, array in value.to_arrays().items()}
    if is_dataclass(value):
        parts = (pack(getattr(value, field.name), f"{name}.{field.name}") for field in fields(value))
        return {key: array for part in parts for key, array in part.items()}
    return {name: np.asarray(value, dtype=str if isinstance(value, tuple) else None)}


def unpack(kind: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    """The reverse of `pack`, led by type hints. A tuple holds strings, and a union is a dataclass or None."""
    inside = [key for key in arrays if key.startswith(f"{name}.")]
    if kind == Predictor:
        return restore({key.removeprefix(f"{name}."): arrays[key] for key in inside})
    if isinstance(kind, UnionType):
        return unpack(get_args(kind)[0], arrays, name) if inside else None
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{key: unpack(hint, arrays, f"{name}.{key}") for key, hint in get_type_hints(kind).items()})
    if kind in (bool, int, float, str):
        return kind(arrays[name].item())
    return tuple(arrays[name].tolist()) if get_origin(kind) is tuple else arrays[name]
