"""Tests whether two programs' runs come from one distribution, whatever that distribution is.

Each run gives a row of summaries. Pool the two programs' rows, and cut each summary at some threshold: if the programs
are alike, the runs above the cut are a random handful of the pool, so the number of them that are the student's is
hypergeometric. That is Fisher's exact test. It is made at several cuts of each summary, and of each summary's distance
from the pooled median, which shows a spread that is too wide or too narrow. The cuts depend only on the pool, so each
test is exact, and multiplying the least p-value by the number of tests bounds the chance of a false rejection.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from grader.evidence.floats import Floats

_MOST_CUTS = 12


class Contrast(NamedTuple):
    """The test that speaks most against the two being alike."""

    p: float
    tests: int  # How many were made.
    summary: int = 0
    of_spread: bool = False  # The summary varies too much or too little from run to run.
    is_higher: bool = False  # The student's is.


def strongest_contrast(actual: Floats, expected: Floats) -> Contrast:
    """The student's runs against the solution's, a row for each run and a column for each summary."""
    pooled, own = np.vstack([actual, expected]), len(actual)
    found = []
    for summary, column in enumerate(pooled.T):
        for of_spread, values in enumerate((column, np.abs(column - np.median(column)))):
            values = _without_noise(values, np.abs(column).max())
            for cut in _cuts(values):
                above = values > cut
                at_most, at_least = _tails(len(pooled), own, int(above.sum()))[int(above[:own].sum())]
                found += [(at_least, of_spread, summary, True), (at_most, of_spread, summary, False)]
    p, of_spread, summary, is_higher = min(found, default=(1.0, 0, 0, False))
    return Contrast(p, max(len(found), 1), summary, bool(of_spread), is_higher)


def _without_noise(values: Floats, scale: float) -> Floats:
    """The mean of a shuffled column is the same every time, but for its last digits."""
    return np.round(values / scale, 9) if scale else values


def _cuts(values: Floats) -> Floats:
    distinct = np.unique(values)[:-1]
    if len(distinct) <= 2 * _MOST_CUTS:
        return distinct
    return np.unique(np.quantile(values, np.linspace(0, 1, _MOST_CUTS + 2)[1:-1], method="lower"))


@functools.lru_cache(4096)
def _tails(pool: int, own: int, above: int) -> list[tuple[float, float]]:
    """For each count of the student's runs above a cut, the chances of at most and of at least that many."""
    ways = [
        math.comb(own, count) * math.comb(pool - own, above - count) if count <= above else 0
        for count in range(own + 1)
    ]
    total = math.comb(pool, above)
    return [
        (so_far / total, (total - so_far + each) / total)
        for each, so_far in zip(ways, itertools.accumulate(ways), strict=True)
    ]
