"""The numbers within a whole result, such as `describe()`, a test's result or an ANOVA table, each under its label."""

from collections.abc import Iterator

import numpy as np

from grader.compare import vectors, vocabulary
from grader.compare.grids import Grid, Label, grids_of
from grader.evidence import values as v
from grader.evidence.facts import Caption
from grader.runner.index import Candidate, EvidenceIndex

_MAX_CELLS = 400

_Address = tuple[int, Label | int, Label | int]  # A grid's number, then a row and a column by label or else by place.


def cells_of(whole: Candidate) -> list[Candidate]:
    """Each has its labels as its caption. A bare list's cells keep the list's own."""
    found = []
    for address, label, number in _cells(whole.value):

        def find_in(run: EvidenceIndex, address: _Address = address) -> v.Value | None:
            cells = _cells(whole.find_in(run) or v.Nothing())
            return next((v.Number(number) for place, _, number in cells if place == address), None)

        caption = Caption(label, label, whole.caption.line_number) if label else whole.caption
        found.append(Candidate(v.Number(number), whole.seen, find_in, caption))
    return found


def of_one_row(whole: Candidate) -> list[Candidate]:
    """The names in the one row that a table has been cut down to, as by `means.nlargest(1)`; or a list's only item."""

    def words(value: v.Value) -> list[v.Value]:
        if isinstance(value, v.Items) and len(value.items) == 1 and value.container != "tuple":
            return list(value.items)
        if isinstance(value, v.Series) and value.values.kind == "levels" and _is_mixed(value.values):
            return [level for level in value.values.levels if isinstance(level, v.Text)]
        if not isinstance(value, v.Series | v.Table) or value.index.length != 1:
            return []
        columns = value.columns if isinstance(value, v.Table) else (value.values,)
        return [vectors.element(column, 0) for column in (*value.index.levels, *columns) if column.kind == "levels"]

    places = range(len(words(whole.value)))
    parts = (whole.part(lambda value, at=at: next(iter(words(value)[at:]), None)) for at in places)  # type: ignore[misc]
    return [part for part in parts if part]


def _is_mixed(values: v.Vector) -> bool:
    """As one row of a table is, with its names and its numbers."""
    return len({type(level) for level in values.levels} & {v.Text, v.Number}) == 2


def _cells(value: v.Value) -> Iterator[tuple[_Address, str, float]]:
    seen: set[tuple[str, float]] = set()
    for number, grid in enumerate(grids_of(value)):
        if grid.cells.size > _MAX_CELLS:
            continue
        rows, matrix = with_slope(grid.rows), "correlation" * _is_correlation_matrix(grid)
        for (row, column), cell in np.ndenumerate(grid.cells):
            label = " ".join((*rows[row], *grid.columns[column], matrix * (row != column))).strip()
            if cell == cell and not (number and (label, cell) in seen):
                seen.add((label, cell))
                yield (number, grid.rows[row] or row, grid.columns[column] or column), label, float(cell)


def with_slope(rows: list[Label]) -> list[Label]:
    """Beside an intercept, a model's one other coefficient is its slope."""
    is_intercept = [len(label) == 1 and vocabulary.statistic_of(label[0]) == "intercept" for label in rows]
    return [rows[0], (*rows[1], "slope")] if is_intercept == [True, False] else rows


def _is_correlation_matrix(grid: Grid) -> bool:
    """Of two variables."""
    cells = grid.cells
    return cells.shape == (2, 2) and bool(np.allclose(cells.diagonal(), 1) and np.isclose(cells[0, 1], cells[1, 0]))
