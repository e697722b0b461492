"""Recorded values as ordinary objects again, for an author's predicate or for the solution's later steps."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.evidence import values as v


def numbers(vector: v.Vector) -> NDArray[Any]:
    """A vector's data, without copying."""
    return np.frombuffer(vector.data, np.float64 if vector.kind == "float" else f"i{vector.width}")


def codes(vector: v.Vector) -> NDArray[np.int64]:
    """Positions in `levels`, with -1 for a missing value and for any position that does not exist."""
    positions = numbers(vector).astype(np.int64)
    return np.where((positions >= 0) & (positions < len(vector.levels)), positions, -1)


def restore(value: v.Value) -> Any:
    """Models, plots, functions and opaque values stay as they were recorded."""
    match value:
        case v.Nothing():
            return None
        case v.Flag() | v.Number() | v.Text():
            return value.value
        case v.Atom():
            return value.text
        case v.Array("array"):
            return _restore_vector(value.values).reshape(value.shape)
        case v.Array():
            return _CONTAINERS[value.container](_restore_vector(value.values).tolist())
        case v.Items("set"):
            return {_restore_key(item) for item in value.items}
        case v.Items():
            return _CONTAINERS[value.container](map(restore, value.items))
        case v.Mapping():
            pairs = dict(zip(map(_restore_key, value.keys), map(restore, value.items), strict=True))
            return pairs if value.kind == "dict" else SimpleNamespace(**{str(k): item for k, item in pairs.items()})
        case v.Series() | v.Table():
            return _restore_labelled(value)
    return value


_CONTAINERS = {"list": list, "tuple": tuple}


def _restore_key(value: v.Value) -> object:
    if isinstance(value, v.Items):
        return tuple(map(_restore_key, value.items))
    return restore(value) if isinstance(value, v.Scalar) else repr(value)


def _restore_vector(vector: v.Vector) -> NDArray[Any]:
    if vector.kind == "levels":
        return np.array([*map(restore, vector.levels), None], dtype=object)[codes(vector)]
    return numbers(vector).astype(bool) if vector.kind == "bool" else numbers(vector).copy()


def _restore_labelled(value: v.Series | v.Table) -> Any:
    import pandas as pd

    levels = [_restore_vector(level) for level in value.index.levels]
    index: pd.Index[Any] = pd.RangeIndex(value.index.length)
    if levels:
        index = pd.Index(levels[0]) if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    if isinstance(value, v.Series):
        return pd.Series(_restore_vector(value.values), index, name=value.name or None)
    table = pd.DataFrame(dict(enumerate(map(_restore_vector, value.columns))), index)
    return table.set_axis([restore(name) for name in value.names], axis=1)
