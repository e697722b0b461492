"""Series and DataFrames, compared by label: columns, then the number of rows, then row labels, then values."""

import numpy as np

from grader.compare import vectors
from grader.compare.problem import Gap, Problem, problem
from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.restore import restore

_ONLY = v.Text("")
_OTHER_LABELS = problem("values.labels")


def is_row_numbers(index: v.Labels) -> bool:
    return not index.names and [level.kind for level in index.levels] in ([], ["int"])


def levels_of(index: v.Labels) -> tuple[v.Vector, ...]:
    return index.levels or (v.Vector("int", np.arange(index.length, dtype=np.int64).tobytes()),)


def compare_series(actual: v.Series, expected: v.Series, tolerance: Tolerance, ordered: bool) -> Problem | None:
    if len(actual.values) != len(expected.values):
        return problem(
            "values.length", Gap.AMOUNT, count=len(actual.values), too_many=len(actual.values) > len(expected.values)
        )
    one, other = (v.Table(series.index, (_ONLY,), (series.values,)) for series in (actual, expected))
    return _compare_rows(one, other, tolerance, ordered)


def compare_tables(actual: v.Table, expected: v.Table, tolerance: Tolerance, ordered: bool) -> Problem | None:
    if set(actual.names) != set(
        expected.names
    ):  # A grouping variable may be the index on one side, a column on the other.
        flat_actual, flat_expected = index_as_columns(actual), index_as_columns(expected)
        if set(flat_actual.names) == set(flat_expected.names):
            actual, expected = flat_actual, flat_expected
    unused: dict[v.Scalar, list[v.Vector]] = {}
    for name, column in zip(actual.names, actual.columns, strict=True):
        unused.setdefault(_name_key(name), []).append(column)
    columns = []
    for name in expected.names:
        if not unused.get(_name_key(name)):
            spelt = (str(restore(own)) for own in actual.names if own not in expected.names)
            near = next((own for own in spelt if _plain(own) == _plain(str(restore(name)))), "")
            return problem("values.missing_column", column=restore(name), near=near[:60])
        columns.append(unused[_name_key(name)].pop(0))
    if extra := [name for name, left in unused.items() if left]:
        return problem("values.extra_column", column=str(restore(extra[0]))[:60])
    if (rows := actual.index.length) != expected.index.length:
        return problem("values.rows", Gap.AMOUNT, count=rows, too_many=rows > expected.index.length)
    return _compare_rows(v.Table(actual.index, expected.names, tuple(columns)), expected, tolerance, ordered)


def index_as_columns(table: v.Table) -> v.Table:
    index = table.index
    if not index.names:
        return table
    return v.Table(v.Labels(index.length), (*map(v.Text, index.names), *table.names), index.levels + table.columns)


def with_only(table: v.Table, names: tuple[v.Scalar, ...]) -> v.Table:
    kept = [place for place, name in enumerate(table.names) if name in names]
    return v.Table(table.index, tuple(table.names[at] for at in kept), tuple(table.columns[at] for at in kept))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _name_key(name: v.Scalar) -> v.Scalar:
    return v.Nothing() if isinstance(name, v.Number) and name.value != name.value else name


def _compare_rows(actual: v.Table, expected: v.Table, tolerance: Tolerance, ordered: bool) -> Problem | None:
    """The two have the same columns, in one order, and as many rows."""
    if not expected.columns or not expected.index.length:
        return None
    numbered = is_row_numbers(actual.index) and is_row_numbers(expected.index)
    same_labels = actual.index.levels == expected.index.levels or _labels_agree(actual.index, expected.index)
    in_place = _first_difference(actual, expected, tolerance)
    if in_place is None and (same_labels or (numbered and not (actual.index.levels and expected.index.levels))):
        return None
    if in_place and same_labels and not _could_be_reordered(actual, expected, tolerance):
        return in_place
    by_label = in_place if same_labels and not expected.index.levels else _by_label(actual, expected, tolerance)
    found = by_label
    # Row numbers may have been reset. A lone column has nothing else to say which row is which.
    is_series = expected.names == (_ONLY,)
    labels_differ = by_label is _OTHER_LABELS
    if found and numbered and (not is_series or labels_differ or ordered):
        orders = vectors.sorting_orders(actual.columns, expected.columns)
        by_content = _first_difference(_rows(actual, orders[0]), _rows(expected, orders[1]), tolerance)
        found = by_content and (in_place if labels_differ else by_label)
    if found is None and ordered and not _is_in_order(actual, expected, tolerance):
        return problem("values.order", Gap.FINISH)
    return found


def _could_be_reordered(actual: v.Table, expected: v.Table, tolerance: Tolerance) -> bool:
    """Far quicker than sorting whole rows, which most wrong answers then need not wait for."""
    pairs = zip(actual.columns, expected.columns, strict=True)
    return all(one == other or vectors.is_reordering(one, other, tolerance) for one, other in pairs)


def _labels_agree(actual: v.Labels, expected: v.Labels) -> bool:
    left, right = levels_of(actual), levels_of(expected)
    return len(left) == len(right) and not any(
        vectors.count_differences(one, other, Tolerance(1e-9)) for one, other in zip(left, right, strict=True)
    )


def _by_label(actual: v.Table, expected: v.Table, tolerance: Tolerance) -> Problem | None:
    given, wanted = actual.index, expected.index
    left, right = levels_of(given), levels_of(wanted)
    if len(left) != len(right):
        return _OTHER_LABELS
    if len(set(wanted.names)) == len(right) and set(given.names) == set(wanted.names):  # Grouped in another order.
        left = tuple(left[given.names.index(name)] for name in wanted.names)
    # Values break ties among repeated labels, so they are the least significant keys.
    by_value = vectors.sorting_orders(actual.columns, expected.columns)
    by_labels = vectors.sorting_orders(
        *([vectors.take(level, order) for level in side] for side, order in zip((left, right), by_value, strict=True))
    )
    one = _rows(v.Table(v.Labels(given.length, left), actual.names, actual.columns), by_value[0][by_labels[0]])
    other = _rows(expected, by_value[1][by_labels[1]])
    return _first_difference(one, other, tolerance) if _labels_agree(one.index, other.index) else _OTHER_LABELS


def _rows(table: v.Table, order: vectors.Positions) -> v.Table:
    index = v.Labels(table.index.length, tuple(vectors.take(level, order) for level in levels_of(table.index)))
    return v.Table(index, table.names, tuple(vectors.take(column, order) for column in table.columns))


def _first_difference(actual: v.Table, expected: v.Table, tolerance: Tolerance) -> Problem | None:
    for name, one, other in zip(expected.names, actual.columns, expected.columns, strict=True):
        if count := vectors.count_differences(one, other, tolerance):
            return problem("values.elements", Gap.VALUES, every=count == len(other), column=restore(name))
    return None


def _is_in_order(actual: v.Table, expected: v.Table, tolerance: Tolerance) -> bool:
    """Rows that tie on what the solution sorted by may come in any order."""
    labels = (
        ()
        if is_row_numbers(expected.index) or len(actual.index.levels) != len(expected.index.levels)
        else expected.index.levels
    )
    left, right = actual.columns + actual.index.levels[: len(labels)], expected.columns + labels
    keys = vectors.sort_keys(right) or range(len(right))
    return not any(vectors.count_differences(left[key], right[key], tolerance) for key in keys)
