"""Rows of numbers compared in any order: a model's observations, a plot's points."""

import numpy as np
from numpy.typing import NDArray

from grader.compare.tolerance import Tolerance
from grader.evidence.floats import Floats

Counts = NDArray[np.intp]


def slack_for(values: Floats, tolerance: Tolerance) -> float:
    """How far a number may be from one of these. It follows their spread: years near 2000 differ by one."""
    if not values.size:
        return 0.0
    size = float(np.abs(values).max())
    return (
        tolerance.atol + tolerance.rtol * (float(np.ptp(values)) or size) + 1e-7 * size * min(tolerance.rtol * 1e6, 1)
    )


def slacks_for(table: Floats, tolerance: Tolerance) -> list[float]:
    return [slack_for(column, tolerance) for column in table.T]


def same_values(actual: Floats, expected: Floats, slack: float) -> bool:
    return actual.shape == expected.shape and bool((np.abs(np.sort(actual) - np.sort(expected)) <= slack).all())


def identify(actual: Floats, expected: Floats, slacks: list[float]) -> tuple[Counts, Counts]:
    """A number for each row of each table, the same for rows that agree within each column's slack."""
    both = np.concatenate([actual, expected])
    kinds = np.zeros(len(both), dtype=np.intp)
    for column, slack in zip(both.T, slacks, strict=True):
        order = np.lexsort([column, kinds])
        starts = (np.diff(column[order]) > slack) | (np.diff(kinds[order]) != 0)
        kinds[order] = np.concatenate([[0], np.cumsum(starts)])[: len(both)]
    return kinds[: len(actual)], kinds[len(actual) :]


def tally(actual: Floats, expected: Floats, tolerance: Tolerance) -> tuple[Counts, Counts]:
    """How often each distinct row occurs in each table. A run of numbers is a table of one column."""
    actual, expected = (table[:, None] if table.ndim == 1 else table for table in (actual, expected))
    ours, theirs = identify(actual, expected, slacks_for(expected, tolerance))
    size = len(ours) + len(theirs)
    return np.bincount(ours, minlength=size), np.bincount(theirs, minlength=size)


def same_rows(actual: Floats, expected: Floats, tolerance: Tolerance) -> bool:
    return actual.shape == expected.shape and np.array_equal(*tally(actual, expected, tolerance))


def same_pairs(actual: Floats, expected: Floats, key_slack: float, value_slack: float) -> bool:
    """Whether each row's key comes with the same value. The values' slack may be wide: it does not chain."""
    if actual.shape != expected.shape:
        return False
    our_keys, their_keys = identify(actual[:, :1], expected[:, :1], [key_slack])
    ours, theirs = np.lexsort([actual[:, 1], our_keys]), np.lexsort([expected[:, 1], their_keys])
    close = np.abs(actual[ours, 1] - expected[theirs, 1]) <= value_slack
    return np.array_equal(our_keys[ours], their_keys[theirs]) and bool(close.all())


def is_part(part: Floats, whole: Floats, tolerance: Tolerance) -> bool:
    """Whether `part` is some of the rows of `whole`, but not all."""
    return len(part) < len(whole) and bool(np.less_equal(*tally(part, whole, tolerance)).all())
