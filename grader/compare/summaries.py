"""Summaries, compared by meaning: `describe()` says all that `favstats` does, under other headings and transposed.

Each of the solution's rows and columns must be found among the student's. Groups, such as species, are found by their
names. Statistics are found by their values, under any heading that does not name something else.
"""

import re
from collections.abc import Callable

import numpy as np

from grader.compare import tables, vectors, vocabulary
from grader.compare.grids import Grid, Label, grids_of
from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.floats import Floats
from grader.evidence.models import Model

_MANY_STATISTICS = 4
_WORD = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d_]+\d*[+-]?(?!\w)|[^\W_]+|[<>]")


def is_summary(value: v.Value) -> bool:
    """Whether its rows have names, and not just numbers."""
    if isinstance(value, v.Mapping):
        return all(isinstance(key, v.Text) and vocabulary.statistic_of(key.value) for key in value.keys[:20])
    return isinstance(value, v.Series | v.Table) and not tables.is_row_numbers(value.index)


def find_rows(actual: v.Value, expected: v.Value, tolerance: Tolerance, transposable: bool) -> list[int] | None:
    """Where each of the solution's rows stands in the student's summary. None when that summary says less."""
    if isinstance(expected, v.Mapping) and not all(isinstance(item, v.Number) for item in expected.items):
        return None
    if isinstance(actual, Model) and isinstance(expected, Model):
        return None  # Two models are compared by more than their estimates.
    for wanted in map(_without_what_is_optional, grids_of(expected)):
        for given in grids_of(actual):
            for turned in (given, given.transposed()) if transposable or 1 in wanted.cells.shape else (given,):
                if (rows := _find_in(turned, wanted, tolerance, isinstance(actual, v.Array | v.Items))) is not None:
                    return rows
    return None


def in_order(rows: list[int], expected: v.Value) -> bool:
    """Whether the solution's rows, taken in the student's order, are still sorted. Rows that tie may change places."""
    if not isinstance(expected, v.Series | v.Table) or len(rows) != expected.index.length:
        return True
    columns = (*(expected.columns if isinstance(expected, v.Table) else [expected.values]), *expected.index.levels)
    keys = [columns[key] for key in vectors.sort_keys(columns)]
    return not any(vectors.count_differences(vectors.take(key, np.argsort(rows)), key, Tolerance()) for key in keys)


def _find_in(actual: Grid, expected: Grid, tolerance: Tolerance, is_bare: bool) -> list[int] | None:
    def row_holds(wanted: int, given: int) -> bool:
        numbers = expected.cells[wanted]
        return all(_equal(actual.cells[given], number, tolerance).any() for number in numbers[~np.isnan(numbers)])

    if _names_groups(expected.rows):
        # Five best films are not the six best. But a two-way table may have its totals.
        groups = [label for label in actual.rows if _statistic(label) != "sum" or label in expected.rows]
        if len(groups) != len(expected.rows) or not (is_bare or _has_names(actual.rows, expected.rows)):
            return None
    elif not any(expected.rows) and len(actual.rows) != len(expected.rows):
        return None
    rows = _pair_off(actual.rows, expected.rows, row_holds)
    if rows is None:
        return None

    def column_holds(wanted: int, given: int) -> bool:
        numbers = expected.cells[:, wanted]
        return bool((_equal(actual.cells[rows, given], numbers, tolerance) | np.isnan(numbers)).all())

    is_lone_column = len(expected.columns) == 1
    columns = _pair_off(actual.columns, expected.columns, column_holds, by_name=not is_lone_column)
    return None if columns is None else rows


def _pair_off(
    actual: list[Label], expected: list[Label], holds: Callable[[int, int], bool], by_name: bool = True
) -> list[int] | None:
    """For each expected label, the place of an unused actual one that may stand for it and `holds` its values."""
    places: list[int] = []
    own, names = list(map(_meaning, actual)), list(map(_meaning, expected))
    for wanted, name in enumerate(names):
        same = [place for place, other in enumerate(own) if other and other == name and by_name]
        others = (
            place
            for place, other in enumerate(own)
            if not (other and other in names and other != name) and not vocabulary.names_a_rival(other, name)
            if (other and name) or place > max(places, default=-1)  # Without labels, only the order tells them apart.
        )
        place = next((each for each in same or others if each not in places and holds(wanted, each)), None)
        if place is None:
            return None
        places.append(place)
    return places


def _meaning(label: Label) -> frozenset[str]:
    """Alike for "Q1" and "25%", for "Gentoo" and "gentoo", and for ("sun", "clay") and "sun / clay"."""
    words = ([name] if (name := vocabulary.statistic_of(part)) else _WORD.findall(part.casefold()) for part in label)
    return frozenset(word for part in words for word in part)


def _statistic(label: Label) -> str | None:
    return vocabulary.statistic_of(label[0]) if len(label) == 1 else None


def _names_groups(labels: list[Label]) -> bool:
    """False for statistics, and for the terms of a model, which each library spells in its own way."""
    statistics = [each for each in map(_statistic, labels) if each not in (None, "sum")]
    return any(labels) and 2 * len(statistics) <= len(labels) and {"intercept", "residual"}.isdisjoint(statistics)


def _has_names(actual: list[Label], expected: list[Label]) -> bool:
    """Codes such as 0 and 1 may be given names, and names must be kept."""
    are_codes = all(part in ("0", "1", "True", "False") for label in expected for part in label)
    return (are_codes and all(actual)) or set(map(_meaning, expected)) <= set(map(_meaning, actual))


def _without_what_is_optional(grid: Grid) -> Grid:
    """An ANOVA table need not have its PRE column, its Total row, or rows that are blank."""
    statistics = {*map(_statistic, grid.rows), *map(_statistic, grid.columns)} - {None}
    if len(statistics) < _MANY_STATISTICS:
        return grid
    for _ in ("rows", "columns"):
        filled = [place for place, row in enumerate(grid.cells) if not np.isnan(row).all()]
        kept = [place for place in filled if not vocabulary.is_optional(_statistic(grid.rows[place]))] or filled
        labels = [grid.rows[place] if len(kept) > 1 or len(grid.rows) == 1 else () for place in kept]
        grid = Grid(labels, grid.columns, grid.cells[kept]).transposed() if kept else grid.transposed()
    return grid


def _equal(actual: Floats, expected: Floats | float, tolerance: Tolerance) -> "np.typing.NDArray[np.bool_]":
    return tolerance.each_close(actual, np.broadcast_to(expected, actual.shape))
