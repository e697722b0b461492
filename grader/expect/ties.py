"""Ties in a ranking may fall either way: when the fifth and sixth films are rated alike, either is in the top five.

A ranking itself is settled without a further run: its ranked values must be the solution's, and its rows must be real.
For a value worked out from a ranking, the solution runs once for each choice among the rows that tie.
"""

import ast
import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from grader import trees
from grader.compare import tables, vectors
from grader.compare.shapes import as_series, as_table
from grader.evidence import values as v
from grader.evidence.floats import Floats
from grader.evidence.requests import TieBreak
from grader.evidence.restore import numbers
from grader.expect.row_order import columns_of, on_reordered_data
from grader.runner.index import AT_THE_END
from grader.runner.modes import PLAIN, Mode

if TYPE_CHECKING:
    from grader.expect.solution_target import SolutionTarget

MOST_CHOICES, _MOST_ON_LARGE_DATA = 500, 8
_USUAL_CUTS = (1, 5)  # Those of `idxmax()` and `head()`, which are not written out.
_LARGEST_CUT = 100


class TiedValues(NamedTuple):
    values: list[v.Value]
    is_complete: bool


def ranked_columns(target: "SolutionTarget") -> list[v.Scalar]:
    """The names of the columns by which the solution ranks its rows. There are none when its value is no ranking."""
    if not isinstance(target.value, v.Series | v.Table) or target.value.index.length < 2:
        return []
    table = _flattened(target.value)
    if keys := target.order_keys():
        return [table.names[key.column] for key in keys]
    # When the five best films are all rated 10, no column is sorted. One is at its extreme, in any order of the data.
    names = [name for name, column in zip(table.names, table.columns, strict=True) if _distinct(column).size == 1]
    source = _ranked_table(target, table, PLAIN) if names else table
    ranges = {name: _distinct(_column(source, name)) for name in names if vectors.is_numeric(_column(table, name))}
    names = [
        name for name, every in ranges.items() if every.size > 2 and _distinct(_column(table, name)) in every[[0, -1]]
    ]
    for reordered in on_reordered_data(target, keeps_usual_sorting=True) if names else ():
        other = _flattened(reordered) if isinstance(reordered, v.Series | v.Table) else None
        names = [
            name for name in names if other and name in other.names and _column(other, name) == _column(table, name)
        ]
    return names


def is_real_ranking(target: "SolutionTarget", actual: v.Value, mode: Mode) -> bool:
    """Whether `actual` has the solution's ranked values, in rows of the table that the solution ranked."""
    if isinstance(actual, v.Scalar) or not (keys := target.ranked_columns()):
        return False
    expected = target.on(mode)
    if isinstance(expected, v.Table) and (table := as_table(actual, like=expected)):
        actual = tables.index_as_columns(table) if tables.is_row_numbers(expected.index) else table
    elif isinstance(expected, v.Series):
        actual = as_series(actual, like=expected) or actual
    if not isinstance(actual, v.Series | v.Table) or not isinstance(expected, v.Series | v.Table):
        return False
    if actual.index.length != expected.index.length:
        return False
    ours, theirs, standard = _flattened(actual), _flattened(expected), target.standard()
    names = tuple(name for name in theirs.names if name in ours.names)
    may_be_narrower = standard.narrower_rows and len(names) > len(keys)
    is_wider = len(ours.names) > len(names) and not standard.helper_columns
    if not set(keys) <= set(names) or is_wider or (len(names) < len(theirs.names) and not may_be_narrower):
        return False
    if any(vectors.count_differences(_column(ours, key), _column(theirs, key), standard.tolerance) for key in keys):
        return False
    return _has_rows(_ranked_table(target, theirs, mode), ours, names)


def _ranked_table(target: "SolutionTarget", ranking: v.Table, mode: Mode) -> v.Table:
    """The smallest table that the ranking's rows were picked from, such as the Gentoo rows for the heaviest Gentoos."""
    values = target.steps_on(mode)
    sources = [_flattened(each) for each in values if isinstance(each, v.Series | v.Table)]
    larger = sorted(
        (each for each in sources if each.index.length > ranking.index.length), key=lambda t: t.index.length
    )
    return next((each for each in larger if _has_rows(each, ranking, ranking.names)), ranking)


def _distinct(column: v.Vector) -> Floats:
    every = np.unique(vectors.ranks(column)[0]).astype(float)
    return np.asarray(every[np.isfinite(every)])


def other_values(target: "SolutionTarget", mode: Mode) -> TiedValues:
    """What else the solution gives, when one tie falls in each of its other ways."""
    found: list[v.Value] = []
    is_complete, value, runner = True, target.on(mode), target.solution.runner
    # A ranking is settled exactly, so it needs only the few orders that do not show in its own columns.
    most = _MOST_ON_LARGE_DATA if runner.prepared.is_large or target.ranked_columns() else MOST_CHOICES
    with runner:
        for place, start, size, taken in _ties_at_cuts(target, mode) if value is not None else ():
            tied = list(range(size))
            turned = (TieBreak(place, start, tuple(order)) for order in (tied, tied[::-1], tied[1:] + tied[:1]))
            if all(target.is_same(target.on(mode._replace(tie_break=each)), value) for each in turned):
                continue  # This tie does not reach the answer.
            is_complete &= math.comb(size, abs(taken)) <= most
            for order in itertools.islice(_choices(size, taken, most), most):
                other = target.on(mode._replace(tie_break=TieBreak(place, start, order)))
                found += [] if other is None or other in found or other == value else [other]
    return TiedValues(found, is_complete)


def _ties_at_cuts(target: "SolutionTarget", mode: Mode) -> Iterator[tuple[str, int, int, int]]:
    """Each tie within a cut such as `head(3)`: where it starts, its size, and how many of its rows are taken.

    The last is negative for a cut from the end, such as `tail(3)`.
    """
    cuts = {*_USUAL_CUTS, *_whole_numbers(target)}
    for ranking in target.solution.runner.run(mode._replace(tie_break=TieBreak())).events("ties", AT_THE_END):
        sizes = numbers(ranking.value.values).tolist() if isinstance(ranking.value, v.Array) else []
        start, total = 0, sum(sizes)
        for size in sizes:
            after = total - start - size
            taken = {min(cut - start, size) for cut in cuts if cut > start}
            taken |= {-min(cut - after, size) for cut in cuts if cut > after}
            yield from ((ranking.seen.name, start, size, each) for each in sorted(taken) if size > 1)
            start += size


def _whole_numbers(target: "SolutionTarget") -> Iterator[int]:

    for node in ast.walk(trees.parse(target.solution.runner.source)):
        if isinstance(node, ast.Constant) and type(node.value) is int and 0 < node.value <= _LARGEST_CUT:
            yield node.value


def _choices(size: int, taken: int, most: int) -> Iterator[tuple[int, ...]]:
    """Orders of `size` tied rows that put each choice of rows first, or last. In every order too, if those are few."""
    choose = itertools.permutations if math.perm(size, abs(taken)) <= min(most, 24) else itertools.combinations
    for chosen in choose(range(size), abs(taken)):
        rest = tuple(row for row in range(size) if row not in chosen)
        yield chosen + rest if taken > 0 else rest + chosen


def _flattened(value: v.Series | v.Table) -> v.Table:
    """With a labelled index as further columns, in the order of `columns_of`."""
    names = value.names if isinstance(value, v.Table) else (v.Text(""),)
    levels = () if tables.is_row_numbers(value.index) else range(len(value.index.levels))
    return v.Table(
        v.Labels(value.index.length), (*names, *(v.Atom("level", str(n)) for n in levels)), columns_of(value)
    )


def _column(table: v.Table, name: v.Scalar) -> v.Vector:
    return table.columns[table.names.index(name)]


def _has_rows(source: v.Table, table: v.Table, names: tuple[v.Scalar, ...]) -> bool:
    """Whether each of the table's rows is a different row of the source, in these columns."""
    if not set(names) <= set(source.names):
        return False
    ranked = [vectors.ranks(_column(source, name), _column(table, name)) for name in names]
    had, wanted = (Counter(zip(*(pair[side].tolist() for pair in ranked), strict=True)) for side in (0, 1))
    return wanted <= had
