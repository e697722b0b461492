"""Runs a right answer again on altered data, to see whether it was computed or typed in."""

from collections.abc import Iterator
from enum import IntEnum

from grader.compare.values import Standard
from grader.evidence.requests import TwinKind
from grader.judge.attempt import Attempt
from grader.judge.bench import Mode
from grader.judge.outcome import Held
from grader.judge.target import Target


class Twin(IntEnum):
    """From best to worst."""

    AGREES = 0
    DIFFERS = 1
    FAILS = 2
    TYPED = 3


def try_twins(attempt: Attempt, held: Held, standard: Standard) -> Twin:
    """A twin with fewer rows can trip an honest answer, so a doubt is put to the next twin."""
    target, verdict = held.target, Twin.AGREES
    for kind in _telling_twins(target, attempt.reference.exercise.twins.agree):
        if kind == "labels" and verdict is not Twin.AGREES:
            break
        expected = target.on(held.mode._replace(twin=kind, unrounded=False))
        actual = attempt.counterpart(target.subject, held.candidate, held.mode._replace(twin=kind), target.value)
        assert expected is not None
        if actual is None:
            verdict = Twin.FAILS
            continue
        stayed = target.is_same(actual, held.candidate.value) and target.moves_on(kind)
        if not stayed and target.judge(actual, expected, standard) is None:
            return Twin.AGREES
        if any(target.is_same(actual, each.on(Mode(kind))) for each in attempt.reference.tied_with(target)):
            if stayed:  # So could the solution's value have, so this twin cannot tell.
                continue
            return Twin.AGREES
        if stayed and not target.is_same(expected, target.value, noise=True):
            return Twin.TYPED
        if target.judge(actual, expected, target.allowing_noise(standard)) is None:
            return Twin.AGREES
        verdict = Twin.DIFFERS
    return verdict


def came_from_the_data(attempt: Attempt, held: Held) -> bool | None:
    """Whether a value moves on the twin, or None when there is no twin on which the solution's does."""
    target = held.target
    for kind in _telling_twins(target, False):
        actual = attempt.counterpart(target.subject, held.candidate, held.mode._replace(twin=kind), target.value)
        if actual is not None:
            return not target.is_same(actual, held.candidate.value)
    return None


def _telling_twins(target: Target, every: bool) -> Iterator[TwinKind]:
    for kind in target.solution.runs.bench.twins:
        if target.moves_on(kind) or (every and target.on(Mode(kind)) is not None):
            yield kind
