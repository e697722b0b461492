"""A small labelled value of any container, as one grid of numbers with a label for each row and column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from grader.compare import tables, vectors
from grader.compare.shapes import as_array
from grader.evidence import values as v
from grader.evidence.floats import Floats, unpack
from grader.evidence.models import Model
from grader.evidence.restore import numbers, restore

MAX_LABELS = 200
Label = tuple[str, ...]  # One part for each level, as in ("Adelie", "Biscoe"). Empty where there is only a position.


@dataclass(frozen=True)
class Grid:
    rows: list[Label]
    columns: list[Label]
    cells: Floats

    def transposed(self) -> "Grid":
        return Grid(self.columns, self.rows, self.cells.T)


def grids_of(value: v.Value) -> Iterator[Grid]:
    """Each way to read a value as a grid, the plainest first. There is none for a large value, or one of no numbers."""
    for grid in _plain_grids(value):
        if 0 < len(grid.rows) <= MAX_LABELS and 0 < len(grid.columns) <= MAX_LABELS:
            yield grid
            if len(grid.columns) == 1 and all(len(label) == 2 for label in grid.rows):
                yield _unstacked(grid)


def _plain_grids(value: v.Value) -> Iterator[Grid]:
    match value:
        case v.Series() if value.index.length <= MAX_LABELS:
            yield from _plain_grids(v.Table(value.index, (v.Text(value.name),), (value.values,)))
        case v.Table() if value.index.length <= MAX_LABELS:
            yield _of_table(value)
        case v.Mapping():
            yield from _of_pairs([_text(key) for key in value.keys], value.items)
        case v.Items(fields=fields) if fields:
            yield from _of_pairs(fields, value.items)
        case Model(coefficients=coefficients) if coefficients:
            yield Grid([(name,) for name in value.columns], [("estimate",)], unpack(coefficients).reshape(-1, 1))
        case v.Array() | v.Items():
            array = as_array(value)
            if array and len(array.shape) <= 2 and vectors.is_numeric(array.values) and 0 < len(array.values) < 10_000:
                cells = numbers(array.values).astype(float).reshape(array.shape[0], -1)
                yield Grid([()] * cells.shape[0], [()] * cells.shape[1], cells)


def _of_table(table: v.Table) -> Grid:
    """Columns of text name the rows, as an index does."""
    named = list(zip(table.names, table.columns, strict=True))
    levels = [] if tables.is_row_numbers(table.index) else list(table.index.levels)
    levels += [column for _, column in named if not vectors.is_numeric(column)]
    rows = [tuple(_text(vectors.element(level, row)) for level in levels) for row in range(table.index.length)]
    kept = [(name, numbers(column).astype(float)) for name, column in named if vectors.is_numeric(column)]
    are_positions = list(table.names) == [v.Number(place) for place in range(len(named))]
    columns: list[Label] = [() if are_positions or not _text(name) else (_text(name),) for name, _ in kept]
    return Grid(rows, columns, np.array([column for _, column in kept]).reshape(len(kept), len(rows)).T)


def _of_pairs(keys: Sequence[str], items: Sequence[v.Value]) -> Iterator[Grid]:
    """The numbers of a dict or a test's result; then a dict of dicts; then each table that it holds."""
    scalars = [(key, item.value) for key, item in zip(keys, items, strict=True) if isinstance(item, v.Number)]
    yield Grid([(key,) for key, _ in scalars], [()], np.array([[number] for _, number in scalars], float))
    inner = [next(grids_of(item), None) for item in items[:MAX_LABELS]]
    grids = [grid for grid in inner if grid]
    if (
        grids
        and len(grids) == len(keys)
        and all(grid.rows == grids[0].rows and len(grid.columns) == 1 for grid in grids)
    ):
        yield Grid(grids[0].rows, [(key,) for key in keys], np.hstack([grid.cells for grid in grids]))
    yield from (grid for grid, item in zip(inner, items, strict=False) if grid and isinstance(item, v.Table))


def _unstacked(grid: Grid) -> Grid:
    """Counts by two variables, as a two-way table. A pair that never occurs has a count of 0."""
    rows, columns = (list(dict.fromkeys(label[level] for label in grid.rows)) for level in (0, 1))
    cells = np.zeros((len(rows), len(columns)))
    for (row, column), (number,) in zip(grid.rows, grid.cells, strict=True):
        cells[rows.index(row), columns.index(column)] = number
    return Grid([(row,) for row in rows], [(column,) for column in columns], cells)


def _text(label: v.Value) -> str:
    plain = restore(label) if isinstance(label, v.Scalar) else ""
    return f"{plain:g}" if isinstance(plain, float) else str(plain)[:200]
