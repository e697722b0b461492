"""One value in another's form: a list as an array, a dict as a Series, a table's column by itself."""

import hashlib
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from grader.compare import tables, vectors
from grader.evidence import values as v
from grader.evidence.restore import numbers

_OPAQUE_KINDS = {"DataFrame": "table", "Series": "series", "ndarray": "array", "list": "list", "tuple": "tuple"}


def describe(value: v.Value) -> str:
    """A value's kind, as the templates know it."""
    if isinstance(value, v.Array | v.Items):
        return value.container
    if isinstance(value, v.Opaque):
        return "groups" if value.kind.endswith("GroupBy") else _OPAQUE_KINDS.get(value.kind, "object")
    if isinstance(value, v.Mapping):
        return "dict" if value.kind == "dict" else "object"
    return type(value).__name__.lower()


def length_of(value: v.Value) -> int | None:
    """How many rows or items it has, if it is a container."""
    match value:
        case v.Series() | v.Table():
            return value.index.length
        case v.Array():
            return value.shape[0]
        case v.Items() | v.Mapping():
            return len(value.items)
    return None


def only_element(value: v.Value) -> v.Scalar | None:
    """The one value in an array, Series or table of one, as `predict` returns."""
    if isinstance(value, v.Table) and len(value.columns) == 1:
        value = v.Series(value.index, value.columns[0])
    is_array = isinstance(value, v.Series) or (isinstance(value, v.Array) and value.container == "array")
    return vectors.element(value.values, 0) if is_array and len(value.values) == 1 else None  # type: ignore[union-attr]


def as_array(value: v.Value) -> v.Array | None:
    """None when it is not a rectangle of plain values."""
    match value:
        case v.Array():
            return value
        case v.Series():
            return v.Array("array", (len(value.values),), value.values)
        case v.Table() if value.columns and all(map(vectors.is_numeric, value.columns)):
            grid = np.column_stack([numbers(column).astype(float) for column in value.columns])
            return v.Array("array", grid.shape, v.Vector("float", grid.tobytes()))
        case v.Items("list" | "tuple"):
            if (flat := vectors.from_scalars(value.items)) is not None:
                return v.Array("array", (len(flat),), flat)
            rows = [row for row in map(as_array, value.items) if row and vectors.is_numeric(row.values)]
            if len(rows) == len(value.items) and len({row.shape for row in rows}) == 1:
                joined = np.concatenate([numbers(row.values).astype(float) for row in rows])
                return v.Array("array", (len(rows), *rows[0].shape), v.Vector("float", joined.tobytes()))
    return None


def items_of(value: v.Value) -> tuple[v.Value, ...] | None:
    """What iterating over it gives."""
    if isinstance(value, v.Items):
        return value.items
    array = as_array(value)
    if array is None or (array.shape[0] and not len(array.values)):
        return None
    if len(array.shape) == 1:
        return tuple(vectors.element(array.values, position) for position in range(len(array.values)))
    size = len(array.values) // max(array.shape[0], 1)
    rows = (vectors.take(array.values, slice(row * size, (row + 1) * size)) for row in range(array.shape[0]))
    return tuple(v.Array("array", array.shape[1:], row) for row in rows)


def as_series(value: v.Value, like: v.Series) -> v.Series | None:
    """A summary by group may be a dict, a list of pairs, or a table with the groups in its index or elsewhere."""
    if isinstance(value, v.Series):
        return value
    if tables.is_row_numbers(like.index):
        return None
    if isinstance(value, v.Table) and len(value.columns) == 1:
        return v.Series(value.index, value.columns[0])
    if isinstance(value, v.Table) and value.index.length == 1 < len(like.values) == len(value.columns):
        value = v.Mapping("dict", value.names, tuple(vectors.element(column, 0) for column in value.columns))
    if (
        isinstance(value, v.Table)
        and tables.is_row_numbers(value.index)
        and len(value.columns) == len(like.index.levels) + 1
    ):
        names = tuple(name.value if isinstance(name, v.Text) else "" for name in value.names[:-1])
        names = names if set(names) == set(like.index.names) else like.index.names
        return v.Series(v.Labels(value.index.length, value.columns[:-1], names), value.columns[-1])
    pairs = [_row_of(item, ()) for item in value.items] if isinstance(value, v.Items) else []
    if pairs and all(len(pair) == 2 for pair in pairs):
        value = v.Mapping("dict", tuple(key for key, _ in pairs), tuple(item for _, item in pairs), v.MAX_DEPTH)
    if isinstance(value, v.Mapping) and value.kind == "dict":
        keys, items = vectors.from_scalars(value.keys), vectors.from_scalars(value.items)
        return v.Series(v.Labels(len(keys), (keys,)), items) if keys and items else None
    return None


def as_table(value: v.Value, like: v.Table) -> v.Table | None:
    """Rows may be a list of tuples or dicts, a named Series, a dict of two columns' values, or one row as a Series."""
    if isinstance(value, v.Table):
        return value
    rows: list[tuple[v.Value, ...]] = []
    if isinstance(value, v.Series) and not tables.is_row_numbers(value.index):
        labels = [vectors.element(value.index.levels[0], at) for at in range(min(len(value.values), 1000))]
        if like.index.length != 1 or set(labels) != set(like.names):
            return v.Table(value.index, (v.Text(value.name),), (value.values,)) if value.name else None
        rows = [tuple(vectors.element(value.values, labels.index(name)) for name in like.names)]
    elif isinstance(value, v.Mapping) and value.kind == "dict":
        rows = list(zip(value.keys, value.items, strict=True))
    elif isinstance(value, v.Items) and value.container == "list":
        rows = [_row_of(item, like.names) for item in value.items]
    if not rows or any(len(row) != len(like.names) for row in rows):
        return None
    columns = [column for column in map(vectors.from_scalars, zip(*rows, strict=True)) if column]
    if list(map(vectors.is_numeric, columns)) != list(map(vectors.is_numeric, like.columns)):
        columns.reverse()  # As in (points, team), which sorts by points.
    return v.Table(v.Labels(len(rows)), like.names, tuple(columns)) if len(columns) == len(like.names) else None


def _row_of(item: v.Value, names: tuple[v.Scalar, ...]) -> tuple[v.Value, ...]:
    if isinstance(item, v.Mapping):
        return tuple(item.items[item.keys.index(name)] for name in names if name in item.keys)
    return item.items if isinstance(item, v.Items) else ()


def part_of(value: v.Value, key: str | int) -> v.Value | None:
    """A column, an entry by key or label, or an item by its position from 1."""
    wanted = v.Text(key) if isinstance(key, str) else v.Number(key)
    if isinstance(value, v.Table):
        table = value if wanted in value.names else tables.index_as_columns(value)
        return v.Series(value.index, table.columns[table.names.index(wanted)]) if wanted in table.names else None
    if isinstance(value, v.Mapping):
        return value.items[value.keys.index(wanted)] if wanted in value.keys else None
    if isinstance(value, v.Series) and len(value.index.levels) == 1 and not tables.is_row_numbers(value.index):
        labels, (rank,) = vectors.ranks(value.index.levels[0], v.Vector.of_levels(np.arange(1), (wanted,)))
        if (found := np.flatnonzero(labels == rank)).size:
            return vectors.element(value.values, int(found[0]))
    items = items_of(value) if isinstance(key, int) else None
    return items[key - 1] if items and isinstance(key, int) and 1 <= key <= len(items) else None


def floats_in(value: v.Value) -> Iterator[NDArray[np.float64]]:
    """Its floating-point numbers, in runs."""
    match value:
        case v.Number(float() as number):
            yield np.array([number])
        case v.Array() | v.Series() | v.Table():
            columns = value.columns if isinstance(value, v.Table) else (value.values,)
            yield from (numbers(column) for column in columns if column.kind == "float")
        case v.Items() | v.Mapping():
            for item in value.items:
                yield from floats_in(item)


def has_gaps(value: v.Value) -> bool:
    """Whether any of its numbers is missing."""
    if isinstance(value, v.Number):
        return value.value != value.value
    return any(np.isnan(run).any() for run in floats_in(value))


def unrecorded(value: v.Value) -> v.Opaque | None:
    """The first part of it that cannot be compared."""
    if isinstance(value, v.Items | v.Mapping):
        return next(filter(None, map(unrecorded, value.items)), None)
    return value if isinstance(value, v.Opaque) else None


def fingerprint(value: v.Value) -> str:
    """Equal for values whose numbers agree to six digits. Of a long run, a sample is read."""
    runs = [" ".join(f"{number:.6g}" for number in run[:: len(run) // 50 + 1]) for run in floats_in(value)]
    return hashlib.sha256(msgspec.msgpack.encode(runs or value)).hexdigest()
