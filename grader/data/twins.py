"""Altered copies of datasets: twins that expose typed-in answers, and each student's own data."""

import zlib
from collections.abc import Hashable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from grader.data.columns import Column, Role, describe
from grader.data.measures import move

_FEWEST_ROWS = 4  # Enough to fit a line and leave some error.
_FEWEST_IN_GROUP = 2  # Enough for a standard deviation.


def alter(
    frames: Mapping[str, pd.DataFrame],
    seed: int,
    *,
    drop_rows: bool,
    relabel: bool = False,
    codes: Mapping[str, Set[Hashable]] | None = None,
) -> dict[str, pd.DataFrame]:
    """Data that look like `frames` but have other statistics. The same arguments always give the same data.

    `drop_rows` also changes the number of rows, and `relabel` which group has which name. `codes` are each
    frame's columns that only look like numbers, and are kept.
    """
    altered = {}
    for name, columns in describe(frames).items():
        rng = np.random.default_rng([seed % 2**128, zlib.crc32(name.encode())])
        frame = frames[name]
        only_codes = all(column.role is not Role.MEASURE for column in columns)
        kept = _rows_to_keep(len(frame), columns, rng) if drop_rows else np.arange(len(frame))
        twin = frame.copy()
        for place, column in enumerate(columns):
            if column.role is Role.MEASURE:
                twin.isetitem(place, _measured_again(frame.iloc[:, place], column, rng))
            elif column.role is Role.CODE and only_codes and not column.is_key:
                twin.isetitem(place, _taken(frame.iloc[:, place], column, _redrawn(column, kept, rng)))
            elif column.role is Role.LABEL and relabel:
                twin.isetitem(place, _taken(frame.iloc[:, place], column, _rotated(column, seed)))
        for code in (codes or {}).get(name, ()):
            twin[code] = frame[code]
        if drop_rows:
            twin = twin.take(kept)
            if frame.index.name is None and frame.index.dtype.kind == "i":
                twin.index = pd.RangeIndex(len(twin))
        altered[name] = twin
    return altered


def _measured_again(series: "pd.Series[Any]", column: Column, rng: np.random.Generator) -> Any:
    dtype = column.values.dtype
    limits = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-np.inf, np.inf)
    # By way of text, a float32's 0.1 stays 0.1 and so keeps its one decimal.
    values = (column.values.astype(str) if dtype == np.float32 else column.values).astype(float)
    moved = move(values, column.positions[column.positions >= 0], rng, limits)
    distinct = pd.Series(np.where(moved == values, column.values, moved.astype(dtype)), dtype=series.dtype)
    return distinct.array.take(column.positions, allow_fill=True)


def _taken(series: "pd.Series[Any]", column: Column, positions: NDArray[np.intp]) -> Any:
    """The column with other positions among its own values, in its own dtype."""
    filled = column.positions >= 0
    rows = np.arange(len(series))
    examples = np.empty(len(column.values), dtype=np.intp)
    examples[column.positions[filled]] = rows[filled]
    rows[filled] = examples[positions[filled]]
    return series.take(rows).set_axis(series.index)


def _rotated(column: Column, seed: int) -> NDArray[np.intp]:
    """Every label becomes another. The turn depends on the labels alone, so datasets that share them agree."""
    count = len(column.values)
    if count < 2:
        return column.positions
    order = column.values.argsort()
    successor = np.roll(order, 1 + seed % (count - 1))[order.argsort()]
    return successor[column.positions]


def _redrawn(column: Column, kept: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """Where a table holds nothing but codes, such as ratings, some rows take another of the codes."""
    count = len(column.values)
    if count < 2:
        return column.positions
    chosen = (column.positions >= 0) & (rng.random(len(column.positions)) < max(0.15, 7 / len(column.positions)))
    chosen[kept[np.unique(column.positions[kept], return_index=True)[1]]] = False  # Every code stays in use.
    # Codes are favoured unevenly, or the changes would cancel out.
    drawn = rng.choice(count, len(chosen), p=rng.dirichlet(np.ones(count)))
    positions = np.where(chosen, drawn, column.positions)
    if chosen.any() and np.array_equal(np.sort(positions), np.sort(column.positions)):
        positions[chosen.argmax()] = (positions[chosen.argmax()] + 1) % count
    return positions


def _rows_to_keep(count: int, columns: list[Column], rng: np.random.Generator) -> NDArray[np.intp]:
    if count <= _FEWEST_ROWS:
        return np.arange(count)
    order = np.concatenate([[0], 1 + rng.permutation(count - 1)])  # The order in which rows are given up.
    needed = np.zeros(count, dtype=bool)
    groupings = []
    for column in columns:
        # In a column of names, each row is a group of its own; those may go, unless another dataset refers to them.
        if column.groups_rows and (column.is_key or len(column.values) < count):
            groups = column.positions[order] + 1
            needed |= _among_last(groups, _FEWEST_IN_GROUP)
            groupings.append(groups)
    spare = np.flatnonzero(~needed)
    share = max(1, round(count * rng.uniform(0.08, 0.12)))
    firsts = [spare[np.unique(groups[spare], return_index=True)[1]] for groups in groupings]
    one_of_each_group = np.unique(np.concatenate([spare[:1], *firsts]))
    most = min(max(share, count // 4), count - _FEWEST_ROWS)
    dropped = pd.unique(np.concatenate([one_of_each_group, spare]))[: min(max(share, len(one_of_each_group)), most)]
    return np.delete(np.arange(count), order[dropped])


def _among_last(groups: NDArray[np.intp], count: int) -> NDArray[np.bool_]:
    """Marks the last `count` rows of each group."""
    marked = np.zeros(len(groups), dtype=bool)
    for _ in range(count):
        last = np.full(groups.max() + 1, -1)
        np.maximum.at(last, groups[~marked], np.flatnonzero(~marked))
        marked[last[last >= 0]] = True
    return marked
