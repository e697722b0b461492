"""Copies a live object into a recorded value, without consuming an iterator or calling the object's own code."""

import datetime
import numbers
import re
import sys
import types
from collections import abc, deque
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.worker.adapters import adapt
from grader.worker.model_summaries import fields_of_summary
from grader.worker.models import record_model

_LONG_LIST = 64  # From here on, a list of numbers travels as an array.
_LONG_COLUMN = 1 << 15
_CHARACTERS_PER_CELL = 8
_NOTHING = v.Nothing()
_DATES = (datetime.date, np.datetime64)
_SPANS = (datetime.timedelta, np.timedelta64)
_ATOMS = (datetime.time, pd.Interval, pd.Period, np.dtype, pd.api.extensions.ExtensionDtype, type, bytes, complex)
_SEQUENCES = (list, range, deque, abc.KeysView, abc.ValuesView, abc.ItemsView)
_COLLECTIONS = (list, set, dict, np.ndarray, pd.api.extensions.ExtensionArray)
_FUNCTIONS = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, np.ufunc, type(np.mean))
_SURROGATES = re.compile("[\ud800-\udfff]")


class _TooLarge(Exception):
    pass


def clean(text: str) -> str:
    """Text that can be encoded."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def capture(value: object, max_cells: int, record_plot: Callable[[object], Plot | None]) -> v.Value:
    try:
        return _scalar(value) or _Copier(max_cells, record_plot).copy(value, 1)
    except _TooLarge:
        shape = value.shape if isinstance(value, np.ndarray | pd.Series | pd.DataFrame) else ()
        return v.Opaque(type(value).__name__, shape)
    except Exception:  # An object that breaks when it is looked at, or a table of things other than data.
        return v.Opaque(type(value).__name__)


def _scalar(value: object) -> v.Scalar | None:
    if isinstance(value, float | np.floating):
        return v.Number(float(value))
    if isinstance(value, bool | np.bool_):
        return v.Flag(bool(value))
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        whole = int(value)
        return v.Number(whole) if -(2**63) <= whole < 2**63 else v.Atom("int", hex(whole)[:5000])
    if isinstance(value, str):
        return v.Text(clean(str.__str__(value)[:200_000]))
    if value is None:
        return _NOTHING
    if value is pd.NA or value is pd.NaT:
        return v.Number(float("nan"))
    return None


def _level(value: Any) -> v.Scalar | None:
    """A scalar, counting the rarer kinds too."""
    if (common := _scalar(value)) is not None:
        return common
    if isinstance(value, _DATES):
        return v.Atom("date", pd.Timestamp(value).isoformat())
    if isinstance(value, _SPANS):
        return v.Atom("duration", pd.Timedelta(value).isoformat())
    if isinstance(value, numbers.Real | Decimal):
        return v.Number(float(value))
    if isinstance(value, _ATOMS):
        return v.Atom(type(value).__name__, clean(str(value)[:1000]))
    return None


def _label(value: object) -> v.Scalar:
    """A label or a table's entry. Tuples, as a MultiIndex has, go by their text."""
    if isinstance(value, tuple):
        return v.Atom("tuple", clean(repr(tuple(getattr(_label(part), "value", None) or str(part) for part in value))))
    if (level := _level(value)) is None:
        raise TypeError("not plain data")
    return level


def _collection_text(cell: object) -> str:
    """A list, a set or a dict within a table's cell. Its numbers count to nine digits."""
    if isinstance(cell, dict):
        return "{" + ", ".join(sorted(_collection_text(pair) for pair in cell.items())) + "}"
    if isinstance(cell, set | frozenset):
        return "{" + ", ".join(sorted(map(_collection_text, cell))) + "}"
    if isinstance(cell, (tuple, *_COLLECTIONS)):
        return "[" + ", ".join(map(_collection_text, cell)) + "]"
    level = _label(cell)
    return f"{level.value:.9g}" if isinstance(level, v.Number) else repr(getattr(level, "value", str(cell)))


class _Copier:
    def __init__(self, max_cells: int, record_plot: Callable[[object], Plot | None]) -> None:
        self._room = max_cells
        self._record_plot = record_plot

    def copy(self, value: Any, depth: int) -> v.Value:
        self._spend(1)
        if isinstance(value, pd.Series):
            name = "" if value.name is None else clean(str(value.name))
            self._spend(len(value))
            return v.Series(self._labels(value.index), self._vector(value), name)
        if isinstance(value, pd.DataFrame):
            self._spend(value.size)
            columns = tuple(self._vector(column) for _, column in value.items())
            return v.Table(self._labels(value.index), tuple(map(_label, value.columns)), columns)
        if isinstance(value, np.ndarray):
            self._spend(value.size)
            if value.ndim == 0:
                return _label(value[()])
            return v.Array("array", value.shape, self._vector(np.asarray(value).ravel()))
        if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
            self._spend(len(value))
            return v.Array("array", (len(value),), self._vector(value))
        if isinstance(value, _FUNCTIONS):
            return _function(value)
        if (level := _level(value)) is not None:
            self._spend(len(level.value) // _CHARACTERS_PER_CELL if isinstance(level, v.Text) else 0)
            return level
        if depth > v.MAX_DEPTH:
            raise _TooLarge
        return self._container(value, depth) or self._object(value, depth)

    def _container(self, value: Any, depth: int) -> v.Value | None:
        if isinstance(value, dict):
            return self._mapping("dict", value, depth)
        if not isinstance(value, (*_SEQUENCES, tuple, set, frozenset)):
            return None
        if len(value) > self._room:
            raise _TooLarge
        if isinstance(value, set | frozenset):
            items = tuple(self.copy(item, depth + 1) for item in value)
            return v.Items("set", items, v.depth_of(items))
        container: Any = "tuple" if isinstance(value, tuple) else "list"
        if len(value) >= _LONG_LIST and set(map(type, value)) <= {int, float, np.float64, np.int64}:
            self._spend(len(value))
            return v.Array(container, (len(value),), self._vector(np.array(list(value))))
        items = tuple(self.copy(item, depth + 1) for item in value)
        fields = tuple(clean(str(name)) for name in getattr(type(value), "_fields", ()))
        return v.Items(container, items, v.depth_of(items), fields if len(fields) == len(items) else ())

    def _object(self, value: object, depth: int) -> v.Value:
        if (meaning := record_model(value) or self._record_plot(value)) is not None:
            return meaning
        kind = type(value)
        if fields := fields_of_summary(value):
            return self._mapping("summary", fields, depth)
        if (plain := adapt(value)) is not None:
            return self.copy(plain, depth)
        # The student's own classes are their fields. Dataclasses and SciPy's results are their public fields.
        if kind.__module__.startswith(("__main__", "scipy.stats", "types")) or hasattr(kind, "__dataclass_fields__"):
            slots = {name: getattr(value, name, None) for name in getattr(kind, "__slots__", ())}
            fields = slots | getattr(value, "__dict__", {})
            if kind.__module__ != "__main__":
                fields = {name: item for name, item in fields.items() if name[:1] != "_"}
            if fields:
                return self._mapping(kind.__name__, fields, depth)
        return v.Opaque(kind.__name__)

    def _mapping(self, kind: str, pairs: dict[Any, Any], depth: int) -> v.Mapping:
        keys = tuple(self.copy(key, depth + 1) for key in pairs)
        items = tuple(self.copy(item, depth + 1) for item in pairs.values())
        return v.Mapping(kind, keys, items, v.depth_of(keys + items))

    def _labels(self, index: "pd.Index[Any]") -> v.Labels:
        if isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (0, 1, None):
            return v.Labels(len(index))
        levels = tuple(self._vector(index.get_level_values(number)) for number in range(index.nlevels))
        names = tuple("" if name is None else clean(str(name)) for name in index.names)
        return v.Labels(len(index), levels, names if any(names) else ())

    def _vector(self, column: Any) -> v.Vector:
        kind = column.dtype.kind
        if kind in "fiub":
            if kind == "f" or not isinstance(column.dtype, np.dtype):  # Nullable types may hold missing values.
                floats = column if isinstance(column, np.ndarray) else column.to_numpy(float, na_value=np.nan)
                return v.Vector("float", floats.astype(np.float64, copy=False).tobytes())
            return v.Vector("bool" if kind == "b" else "int", np.asarray(column, np.int64).tobytes())
        try:
            positions, uniques = _factorize(column)
        except TypeError:  # Lists cannot be hashed.
            cells = (v.Atom("list", clean(_collection_text(c))) if isinstance(c, _COLLECTIONS) else c for c in column)
            positions, uniques = pd.factorize(np.fromiter(cells, object))
        levels = tuple(each if isinstance(each, v.Atom) else _label(each) for each in uniques)
        if levels and all(isinstance(level, v.Number) for level in levels):
            lookup = np.array([*(level.value for level in levels), np.nan], np.float64)  # type: ignore[union-attr]
            return v.Vector("float", lookup[positions].tobytes())
        return v.Vector.of_levels(positions, levels)

    def _spend(self, cells: int) -> None:
        self._room -= cells
        if self._room < 0:
            raise _TooLarge


def _factorize(column: Any) -> tuple[Any, Any]:
    """A long column of text is mostly the same few objects, which are far quicker to tell apart by their addresses."""
    if len(column) < _LONG_COLUMN or not (column.dtype == object or getattr(column.dtype, "storage", "") == "python"):
        return pd.factorize(column)
    objects = np.asarray(column)
    blocks = [objects[start : start + _LONG_COLUMN] for start in range(0, len(objects), _LONG_COLUMN)]
    coded = []
    for block in blocks:
        codes, addresses = pd.factorize(np.frombuffer(block.tobytes(), np.intp), size_hint=64)
        places = np.empty(len(addresses), np.intp)
        places[codes] = np.arange(len(block))
        coded.append((codes.astype(np.uint16), block[places]))
    positions, uniques = pd.factorize(np.concatenate([distinct for _, distinct in coded]))
    tables = np.split(positions.astype(np.int32), np.cumsum([len(distinct) for _, distinct in coded]))
    return np.concatenate([table.take(codes) for table, (codes, _) in zip(tables, coded, strict=False)]), uniques


def _function(value: Any) -> v.Function:
    own = isinstance(value, types.FunctionType) and value.__globals__ is vars(sys.modules["__main__"])
    parameters = (
        value.__code__.co_varnames[: value.__code__.co_argcount + value.__code__.co_kwonlyargcount] if own else ()
    )
    return v.Function(clean(value.__name__), not own, parameters)
