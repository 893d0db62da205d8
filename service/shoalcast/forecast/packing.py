"""Nested dataclasses as plain named arrays, and back."""

from collections.abc import Mapping
from dataclasses import MISSING, Field, dataclass, fields
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from shoalcast.learners.catalogue import Predictor, restore

Arrays = dict[str, np.ndarray]


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}.{key}": array for key, array in arrays.items()}


@dataclass(frozen=True)
class StoredNames:
    """What each class's fields are called in storage, in their order. So a field can be renamed, but not moved."""

    by_class: Mapping[type, str]

    def pack(self, value: Any, name: str) -> Arrays:
        if value is None:
            return {}
        if isinstance(value, Predictor | dict):
            return under(name, value if isinstance(value, dict) else value.to_arrays())
        if type(value) in self.by_class:
            parts = (self.pack(getattr(value, field.name), key) for field, key in self._keys(type(value), name))
            return {key: array for part in parts for key, array in part.items()}
        return {name: np.asarray(value, dtype=str if isinstance(value, tuple) else None)}

    def unpack(self, kind: Any, arrays: Mapping[str, np.ndarray], name: str) -> Any:
        """Led by type hints. A field that was added since the arrays were stored takes its default."""
        inside = {key.removeprefix(f"{name}."): arrays[key] for key in arrays if key.startswith(f"{name}.")}
        if kind == Predictor:
            return restore(inside)
        if kind == Arrays:
            return inside
        if isinstance(kind, UnionType):
            return self.unpack(get_args(kind)[0], arrays, name) if inside else None
        if kind in self.by_class:
            hints = get_type_hints(kind)
            stored = [pair for pair in self._keys(kind, name) if pair[0].default is MISSING or pair[1] in arrays]
            return kind(**{field.name: self.unpack(hints[field.name], arrays, key) for field, key in stored})
        if kind in (bool, int, float, str):
            return kind(arrays[name].item())
        return tuple(arrays[name].tolist()) if get_origin(kind) is tuple else arrays[name]

    def _keys(self, kind: type, name: str) -> list[tuple[Field[Any], str]]:
        keys = (f"{name}.{key}".removeprefix(".") for key in self.by_class[kind].split())
        return list(zip(fields(kind), keys, strict=True))
