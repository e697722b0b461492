"""Shares a question's points among its checks."""

from collections.abc import Sequence

from grader.checks.spec import Check


def score(
    points: float, checks: Sequence[Check], passed: Sequence[bool], given: Sequence[bool], finished: bool
) -> float:
    """`given` marks the checks that the untouched starter passes: they earn nothing, and breaking one costs a share."""
    if all(given):
        given = [False] * len(checks)
    priced = [check.points for check in checks if check.points is not None]
    sharing = sum(check.points is None and not is_given for check, is_given in zip(checks, given, strict=True))
    spare = points - sum(priced)
    share = spare / sharing if sharing else spare or points / len(checks)
    lost = 0.0
    for check, has_passed in zip(checks, passed, strict=True):
        if not has_passed:
            lost += share if check.points is None else check.points
    if not lost and not finished:
        lost = share
    return round(max(points - lost, 0), 10) if lost else points
