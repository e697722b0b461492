"""Says how a value differs from its target, or that there is none. Naming the mistake behind it comes later."""

import difflib
import re
from dataclasses import replace

from grader.checks.spec import Subject
from grader.compare.problem import Gap, Problem, problem
from grader.compare.shapes import has_gaps, only_element
from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.exercise.analysis import without_comments
from grader.expect.target import Target
from grader.judge import typed_in
from grader.judge.attempt import Attempt
from grader.judge.outcome import Match, Outcome, failed
from grader.judge.working import is_literal
from grader.runner.modes import UNROUNDED


def wrong(attempt: Attempt, match: Match, detail: Problem | None = None) -> Outcome:
    """`detail` says what differs, where the caller knows."""
    rule, subject, site = match.target.rule, match.target.subject, match.candidate.seen.site
    if detail is None and (detail := _detail(attempt, match)) is None:
        return typed_in.outcome(match)
    problems = (problem("checks.wrong", subject=subject, plot=isinstance(match.target.value, Plot)), detail)
    return Outcome("wrong-value", problems if rule.append or not rule.message else (), rule.message, site, match)


def absent(attempt: Attempt, target: Target) -> Outcome:
    subject = target.subject
    diagnosis = "unanswered" if subject.kind in ("answer", "object", "shown") else "wrong-value"
    if isinstance(target.value, Plot) and subject.kind == "answer":
        return failed(diagnosis, "checks.no_plot")
    return Outcome(diagnosis, (missing(attempt, subject),), target.rule.message if subject.kind == "shown" else None)


def missing(attempt: Attempt, subject: Subject) -> Problem:
    assignment = rf"^[ \t]+{re.escape(subject.name)} *=[^=].*[^,\n]$"
    is_variable = subject.kind == "object" and not subject.path
    if is_variable and re.search(assignment, without_comments(attempt.code), re.MULTILINE):
        return problem("checks.only_in_a_block", name=subject.name)
    return problem("checks.missing", subject=subject, near=near_name(attempt, subject.name) if is_variable else "")


def near_name(attempt: Attempt, name: str) -> str:
    """A variable of the student's whose name is almost that of a missing one."""
    names = {each.seen.name for each in attempt.held()} - set(attempt.runner.plan.names)
    spellings = {each.lower(): each for each in sorted(names) if each in attempt.runner.source}
    return "".join(spellings[close] for close in difflib.get_close_matches(name.lower(), spellings, 1, 0.8))


def may_be_another_form(value: v.Value, wanted: v.Value) -> bool:
    """False for a value that surely does not hold the answer, as a word does not hold a number."""
    single = only_element(value) or value
    if isinstance(single, v.Scalar | v.Function):
        return type(single) is type(wanted) or (isinstance(single, v.Number) and not isinstance(wanted, v.Scalar))
    return True


def _detail(attempt: Attempt, match: Match) -> Problem | None:
    """None for a value that was typed in."""
    target, value = match.target, match.value() or match.candidate.value
    detail = target.judge(value, overlaid=attempt.is_shared)
    if detail is None:
        return problem("values.over_rounded", Gap.FINISH)
    if target.is_rounded() and target.is_same(value, target.on(UNROUNDED)):
        return problem("values.not_rounded", Gap.FINISH)
    if (
        target.is_rounded()
        and attempt.rounds
        and target.is_same(replace(match, mode=UNROUNDED).value(), target.on(UNROUNDED))
    ):
        return problem("values.other_rounding", Gap.FINISH)
    # A typed word gets the same message whether it is right or wrong, or trying each would give the answer away.
    is_guess = isinstance(value, v.Text | v.Flag) and type(value) is type(target.value) and is_literal(match.candidate)
    is_close = target.difference(value, target.value, rounded=True) is None
    if (is_guess or is_close) and typed_in.came_from_the_data(attempt, match) is False:
        return None
    if isinstance(value, v.Nothing) and target.subject.kind in ("result", "call", "object"):
        return _nothing_returned(attempt, target) or detail
    if detail.gap is Gap.VALUES and has_gaps(value) and not has_gaps(target.value):
        return problem("values.gaps", single=isinstance(value, v.Number))
    return detail


def _nothing_returned(attempt: Attempt, target: Target) -> Problem | None:
    if target.subject.kind == "result":
        printed = attempt.probed(replace(target.subject, kind="probe-output"))
        return problem("values.no_return", prints=any(each.value != v.Text("") for each in printed))
    has_function = any(isinstance(each.value, v.Function) for each in attempt.held())
    prints = any(each.seen.kind == "printed" for each in attempt.shown())
    return problem("values.no_return", prints=prints) if has_function else None
