"""Whether a right value was worked out from the data, or typed in.

The worker's facts settle the plain cases: `m = 4.207` rests on literals alone. For the rest, the code runs again on
twin data. A value that stays put there, while the solution's moves, was typed in.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum

from grader.compare import tables
from grader.evidence import values as v
from grader.evidence.facts import Origin
from grader.evidence.requests import TwinKind
from grader.expect.target import Target
from grader.judge.attempt import Attempt
from grader.judge.outcome import Match, Outcome, failed
from grader.judge.working import is_literal
from grader.runner.modes import Mode

_MAX_MATCHES_TRIED = 8


class OnTwin(IntEnum):
    """What becomes of a student's value on twin data, from best to worst."""

    AGREES = 0
    DIFFERS = 1
    IS_NOT_REACHED = 2
    STAYS = 3


_FLAGS = {
    OnTwin.DIFFERS: "is right on this data, but differs from the solution on altered data",
    OnTwin.IS_NOT_REACHED: "is right on this data, but the code does not reach it on altered data",
}


def check(attempt: Attempt, matches: Sequence[Match]) -> Outcome:
    """The outcome of a right value. `matches` are the places that have it, the best last; one honest place will do."""
    results = []
    for match in [*matches[::-1][:_MAX_MATCHES_TRIED], *matches[:-_MAX_MATCHES_TRIED][:1]]:
        results.append((_examine(attempt, match), match))
        if results[-1][0] is OnTwin.AGREES:
            return Outcome(match=match)
    result, match = min(results, key=lambda pair: pair[0])
    subject, site = match.target.subject, match.candidate.seen.site
    if result is OnTwin.STAYS:
        return outcome(match)
    if attempt.expectations.exercise.twins.agree:
        return replace(
            failed("wrong-value", "checks.only_this_data", match.target.rule.message, site, subject=subject),
            match=match,
        )
    name = f"`{subject.name}`" if subject.kind == "object" else "The answer"
    return Outcome(match=match, flags=(f"{name} {_FLAGS[result]}.",))


def outcome(match: Match) -> Outcome:
    site = match.candidate.seen.site
    return replace(failed("typed-in", "checks.typed_in", site=site, subject=match.target.subject), match=match)


def came_from_the_data(attempt: Attempt, match: Match) -> bool | None:
    """For any value, right or wrong. None when neither the facts nor a twin can tell."""
    if _is_surely_typed(attempt, match):
        return False
    if _is_copied(match):
        return True
    for kind in _telling_twins(attempt, match.target):
        if (on_twin := match.value(Mode(kind))) is not None:
            return not match.target.is_same(on_twin, match.value()) or is_drawn(attempt, match)
    return None


def is_drawn(attempt: Attempt, match: Match) -> bool:
    """Whether other random numbers give the student another value."""
    if not attempt.drew or is_literal(match.candidate):
        return False
    modes = (match.mode._replace(seed=seed, shifts_lone_seeds=True) for seed in (1, 2, 3))
    values = (replace(match, mode=mode).value() for mode in modes)
    return any(value is not None and not match.target.is_same(value, match.value()) for value in values)


def _examine(attempt: Attempt, match: Match) -> OnTwin:
    if _is_surely_typed(attempt, match):
        return OnTwin.STAYS
    result = _try_twins(attempt, match)
    if result is not OnTwin.AGREES and (_is_copied(match) or (result is OnTwin.STAYS and is_drawn(attempt, match))):
        return OnTwin.AGREES  # The twin does not alter the student's own copy of the data, or their random numbers.
    # As in `if len(Y) == 333: m = 4.207`. A decision such as `reject = True` may rightly stand under a condition.
    is_guarded_number = match.candidate.seen.provenance.origin == Origin.CHOSEN and isinstance(match.value(), v.Number)
    return OnTwin.STAYS if result is not OnTwin.AGREES and is_guarded_number else result


def _is_surely_typed(attempt: Attempt, match: Match) -> bool:
    target = match.target
    if not is_literal(match.candidate) or not attempt.expectations.exercise.twins.enabled or target.rule.test:
        return False
    return target.reads_data() or any(map(target.moves_on, attempt.expectations.prepared.twins))


def _is_copied(match: Match) -> bool:
    return bool(match.candidate.seen.provenance.origin & Origin.COPY)


def _try_twins(attempt: Attempt, match: Match) -> OnTwin:
    """A twin with fewer rows can trip an honest answer that types the 333, so a doubt is put to the next twin."""
    target, own, result = match.target, match.value(), OnTwin.AGREES
    for kind in _telling_twins(attempt, target, every=attempt.expectations.exercise.twins.agree):
        if kind == "labels" and result is not OnTwin.AGREES:
            break
        twin = Mode(kind)
        actual, expected = match.value(twin), target.on(twin)
        if actual is None or expected is None or own is None:
            result = OnTwin.IS_NOT_REACHED
            continue
        stayed = target.moves_on(kind) and target.is_same(actual, own)
        if not stayed and target.judge(actual, twin, overlaid=attempt.is_shared) is None:
            return OnTwin.AGREES
        if target.is_tie(actual, twin):
            if stayed:  # With that tie fallen another way the solution's value stays too, so this twin cannot tell.
                continue
            return OnTwin.AGREES
        if stayed and not target.is_same(expected, target.value, noise=True):
            return OnTwin.STAYS
        if target.judge(actual, twin, noise=True, overlaid=attempt.is_shared) is None:
            return OnTwin.AGREES
        if _has_part_that_stayed(target, (own, actual), (target.value, expected)):
            return OnTwin.STAYS
        result = OnTwin.DIFFERS
    return result


def _has_part_that_stayed(target: Target, own: tuple[v.Value, v.Value], right: tuple[v.Value, v.Value]) -> bool:
    """As a typed column does, in a table whose other columns move. Each pair is on the data, and then on the twin."""
    own_before, own_after, right_before, right_after = map(_parts, (*own, *right))
    return any(
        target.is_same(own_before.get(name), own_after.get(name))
        and not target.is_same(right_before[name], right_after.get(name, right_before[name]), noise=True)
        for name in right_before
    )


def _parts(value: v.Value) -> dict[object, v.Value]:
    """Only decimal numbers, since a count or a label can stay put by chance."""
    if isinstance(value, v.Table) and tables.is_row_numbers(value.index):
        columns = zip(value.names, value.columns, strict=True)
        return {name: v.Array("array", (len(each),), each) for name, each in columns if each.kind == "float"}
    items = enumerate(value.items) if isinstance(value, v.Items) and len(value.items) < 10 else ()
    return {place: item for place, item in items if isinstance(item, v.Number) and item.value % 1}


def _telling_twins(attempt: Attempt, target: Target, every: bool = False) -> Iterator[TwinKind]:
    """Those on which the solution's value moves, and still meets any test of the author's."""
    for kind in attempt.expectations.prepared.twins:
        expected = target.on(Mode(kind))
        if expected is not None and (every or target.moves_on(kind)) and target.judge(expected, Mode(kind)) is None:
            yield kind
