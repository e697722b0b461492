"""Judges a random value by its distribution.

The solution runs on 25 seeds and the answer on up to k. A summary of the answer (its value, or a long run's mean,
spread or a quantile) is rejected only if all k fall outside the range of the solution's 25. When the two have one
distribution, whatever it is, every interleaving of the 25 + k is as likely, and just k + 1 of them do that. k is chosen
to bring the chance, over all summaries, under FALSE_REJECTION.
"""

import itertools
import math
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from grader.compare import tables, vectors
from grader.compare.problem import Problem
from grader.compare.shapes import as_array
from grader.compare.tolerance import Floats, Tolerance
from grader.compare.values import compare
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.restore import numbers
from grader.judge.attempt import Attempt
from grader.judge.bench import Mode
from grader.judge.target import DRAWS, Target
from grader.judge.trace import Candidate

FALSE_REJECTION = 5e-7
SOLUTION_DRAWS = 25
_LONG = 30  # Values from which a run is summarised, and not taken element by element.
_MAX_SUMMARIES = 100


def answer_draws(summaries: int) -> int:
    return next(
        k for k in itertools.count(2) if summaries * (k + 1) / math.comb(SOLUTION_DRAWS + k, k) < FALSE_REJECTION
    )


@dataclass(frozen=True)
class Summary:
    form: Hashable  # What two draws must have in common to be comparable: their size and labels.
    numbers: Floats


def summarise(value: v.Value | None, coarse: bool = False) -> Summary | None:
    """`coarse` is for values whose very size is random."""
    columns = _columns(value)
    if columns is None:
        return None
    length = len(columns[0][1]) if columns else 0
    parts = [np.array([length], float)] if coarse else []
    for _, column in columns:
        if not vectors.is_numeric(column):
            continue
        data = numbers(column).astype(float)
        if coarse or length >= _LONG:
            data = data[np.isfinite(data)]
            data = (
                np.array([data.mean(), data.std(), *np.quantile(data, [0.1, 0.5, 0.9])]) if data.size else np.zeros(5)
            )
        parts.append(data)
    kinds = tuple((name if len(columns) > 1 else "", vectors.is_numeric(column)) for name, column in columns)
    return Summary((kinds, None if coarse else length), np.nan_to_num(np.concatenate([[], *parts]))[:_MAX_SUMMARIES])


def _columns(value: v.Value | None) -> list[tuple[str, v.Vector]] | None:
    if isinstance(value, v.Number | v.Flag | v.Text):
        value = v.Items("list", (value,))
    elif isinstance(value, v.Mapping):
        pairs = sorted(zip(value.keys, value.items, strict=True), key=lambda pair: repr(pair[0]))
        value = v.Items("list", tuple(item for _, item in pairs), value.depth)
    if isinstance(value, v.Series | v.Table):
        named = (
            [("", value.values)]
            if isinstance(value, v.Series)
            else sorted(zip(map(repr, value.names), value.columns, strict=True), key=lambda pair: pair[0])
        )
        if tables.is_row_numbers(value.index):
            return named
        order = np.lexsort([vectors.ranks(level)[0] for level in value.index.levels])
        return [(name, vectors.take(column, order)) for name, column in named]
    if value is not None and (array := as_array(value)):
        return [("", array.values)]
    if isinstance(value, Plot | Model) and (runs := value.simulated) is not None:
        return [(str(number), v.Vector("float", run.tobytes())) for number, run in enumerate(runs)]
    return None


@dataclass
class _Contender:
    candidate: Candidate
    draws: list[Summary] = field(default_factory=list)
    changes: bool = False  # It is not the same value on every seed.


def find_simulated(attempt: Attempt, target: Target, unrounded: bool) -> Candidate | None:
    """A candidate that is a draw from the solution's distribution. The draws stop as soon as one is found."""
    if not DRAWS.search(attempt.runs.source + "".join(attempt.runs.bench.stage.setup)):
        return None
    forms = {summary and summary.form for summary in (summarise(target.on(Mode(seed=seed))) for seed in range(4))}
    coarse = len(forms) > 1
    model = summarise(target.value, coarse)
    if model is None:
        return None
    contenders = [
        _Contender(each)
        for each in attempt.candidates(target.subject, Mode(unrounded=unrounded), target.value)
        if differs_beyond_chance(each.value, target) is None
    ]
    rounds = answer_draws(max(model.numbers.size, 1))
    for seed in range(rounds):
        mode = Mode(unrounded=unrounded, seed=seed and SOLUTION_DRAWS + seed)
        for contender in contenders:
            value = attempt.counterpart(target.subject, contender.candidate, mode, target.value)
            contender.changes |= value is not None and not target.is_same(value, contender.candidate.value)
            if (summary := summarise(value, coarse)) and summary.form == model.form:
                contender.draws.append(summary)
        contenders = [contender for contender in contenders if contender.draws]
        if not contenders:
            break
        count = SOLUTION_DRAWS if seed == rounds - 1 else min(4 * (seed + 1), SOLUTION_DRAWS)
        # The first draw is left out: the answer may share its random numbers.
        draws = (summarise(target.on(Mode(seed=number)), coarse) for number in range(1, count + 1))
        expected = np.array([draw.numbers for draw in draws if draw and draw.form == model.form] or [model.numbers])
        is_pinned = seed == rounds - 1 and "random_state" in attempt.runs.source
        for contender in reversed(contenders):
            if _fits(contender, expected, is_pinned):
                return contender.candidate
    return None


def differs_beyond_chance(value: v.Value, target: Target) -> Problem | None:
    """What is wrong with a plot or a model, whichever random numbers went into it."""
    if isinstance(value, Plot) and isinstance(target.value, Plot):
        from grader.compare.plots import compare_apart_from_data

        return compare_apart_from_data(value, target.value, target.standard.aspects)
    is_either = isinstance(value, Plot | Model) or isinstance(target.value, Plot | Model)
    return (
        compare(value, target.value, target.standard) if is_either and type(value) is not type(target.value) else None
    )


def _fits(contender: _Contender, expected: Floats, is_pinned: bool) -> bool:
    actual, exact = np.array([draw.numbers for draw in contender.draws]), Tolerance(1e-9, atol=1e-300)
    low, high = expected.min(axis=0), expected.max(axis=0)
    slack = 1e-6 * np.abs(expected).max(initial=0)
    if is_pinned and not contender.changes:  # One draw is all there is, so the range is widened.
        return bool(((actual[0] >= 3 * low - 2 * high - slack) & (actual[0] <= 3 * high - 2 * low + slack)).all())
    if not ((actual >= low - slack) & (actual <= high + slack)).any(axis=0).all():
        return False
    # A value that never varies fits only if the solution often gives it too: a shuffle is no bootstrap.
    if not all(exact.all_close(row, actual[0]) for row in actual):
        return True
    repeats = sum(exact.all_close(row, actual[0]) for row in expected)
    return repeats >= 2 and (contender.changes or actual.shape[1] == 1) and len(actual) > 1
