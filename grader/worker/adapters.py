"""Other libraries' values as plain ones, which are compared like any other. docs/running.md shows how to add one."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Adapter = Callable[[Any], object]  # Gives None for a value that it does not know.

_ENTRY_POINTS = "statgrader.adapters"
_NEVER_ADAPTED = ("builtins", "__main__", "numpy", "pandas", "matplotlib", "seaborn", "grader")
_TRACE_FIELDS = ("x", "y", "z", "values", "labels", "lat", "lon", "locations")
_DENSE_CELLS = 10_000


def adapt(value: object) -> object:
    """The plain form of a value, by the library that defines its class or a base of it. None when there is none."""
    for library in dict.fromkeys(str(kind.__module__).partition(".")[0] for kind in type(value).__mro__):
        adapter = None if library in _NEVER_ADAPTED else _OURS.get(library) or _installed(library)
        if adapter and (plain := adapter(value)) is not None:
            return plain
    return None


def like(old: Any, new: Any) -> Any:
    """A recorded table or column in the kind of container that `old` is, for code that goes on from it."""
    library = str(type(old).__module__).partition(".")[0]
    if library == "datascience" and isinstance(new, pd.DataFrame):
        return type(old).from_df(new)
    if library == "polars" and isinstance(new, pd.DataFrame):
        return type(old)(new.to_dict("list"))
    return type(old)(old.name, list(new)) if library == "polars" and isinstance(new, pd.Series) else new


@functools.cache
def _installed(library: str) -> Adapter | None:
    from importlib.metadata import entry_points

    return next((each.load() for each in entry_points(group=_ENTRY_POINTS, name=library)), None)


def _polars(value: Any) -> object:
    match type(value).__name__:
        case "DataFrame":
            return pd.DataFrame({column.name: _polars(column) for column in value.get_columns()})
        case "Series":
            return pd.Series(value.to_numpy() if value.dtype.is_numeric() else value.to_list(), name=value.name)
    return None


def _datascience(value: Any) -> object:
    if not hasattr(type(value), "labels"):
        return None
    columns = (column if column.ndim == 1 else list(column) for column in value.columns)
    return pd.DataFrame(dict(zip(value.labels, columns, strict=True)))


def _sparse(value: Any) -> object:
    """A small matrix equals its dense form. A large one is its shape and its cells that are not zero."""
    if not hasattr(value, "tocsr"):
        return None
    if np.prod(value.shape, dtype=float) <= _DENSE_CELLS:
        return value.toarray()
    matrix = value.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    cells = matrix.tocoo()
    return {"shape": matrix.shape, "rows": cells.row, "columns": cells.col, "values": cells.data}


def _plotly(value: Any) -> object:
    """What a figure draws, without its styling."""
    if not hasattr(value, "add_trace"):
        return None
    return [
        {"kind": trace.type.removesuffix("gl")}
        | {name: np.asarray(trace[name]) for name in _TRACE_FIELDS if name in trace and trace[name] is not None}
        for trace in value.data
    ]


_OURS: dict[str, Adapter] = {"polars": _polars, "datascience": _datascience, "scipy": _sparse, "plotly": _plotly}
