"""Looks for a target's value in an attempt: as it is, through rounding, or as a draw from its distribution."""

from dataclasses import replace

from grader.checks.spec import Equal
from grader.compare.problem import Problem, problem
from grader.compare.shapes import describe, has_gaps
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN, UNROUNDED, Mode
from grader.judge.outcome import PASSED, Held, Outcome, failed
from grader.judge.simulation import differs_beyond_chance, find_simulated
from grader.judge.target import Target
from grader.judge.trace import Candidate
from grader.judge.twins import Twin, came_from_the_data, try_twins

_OF_CONTENT = ("values.differs", "values.elements")
_MAX_MATCHES_TRIED = 8
_FLAGS = {
    Twin.DIFFERS: "is right on this data, but differs from the solution on altered data",
    Twin.FAILS: "is right on this data, but the code does not reach it on altered data",
}


def match(attempt: Attempt, target: Target, simulate: bool = True) -> tuple[Outcome, Held | None]:
    """The outcome, and on a pass the value that earned it."""
    standard = replace(target.standard, overlaid=True) if attempt.is_shared else target.standard
    matches = _find(attempt, target, standard)
    if matches and target.subject.kind == "answer" and all(attempt.is_only_listed(each.candidate) for each in matches):
        return failed("wrong-value", "checks.only_listed", target.rule.message, matches[0].candidate.seen.site), None
    if matches:
        outcome, right = _after_twins(attempt, matches, standard)
        # Rounding that changes nothing on this data can still hide how the value moves on the twin.
        if outcome is not PASSED and matches[0].mode is PLAIN and (exact := _unrounded(attempt, target, standard)):
            again = _after_twins(attempt, exact, standard)
            return again if again[0].passed else (outcome, right)
        return outcome, right
    if (
        simulate
        and target.rule.test is None
        and attempt.candidates(target.subject, PLAIN, target.value)
        and target.is_random
    ):
        mode = UNROUNDED if attempt.rounds and not target.is_rounded else PLAIN
        if (drawn := find_simulated(attempt, target, mode.unrounded)) is not None:
            held = Held(target, drawn, mode)
            if mode is PLAIN or _keeps_two_digits(attempt, held, standard):
                return PASSED, held
    return _explain_miss(attempt, target, standard, simulate), None


def _find(attempt: Attempt, target: Target, standard: Standard) -> list[Held]:
    matches = _matching(attempt, target, PLAIN, standard)
    if matches or not attempt.candidates(target.subject, PLAIN, target.value):
        return matches
    if target.noise:
        standard = target.allowing_noise(standard)
        matches = _matching(attempt, target, PLAIN, standard)
    return matches or _unrounded(attempt, target, standard)


def _matching(attempt: Attempt, target: Target, mode: Mode, standard: Standard) -> list[Held]:
    found = attempt.candidates(target.subject, mode, target.value)
    return [Held(target, each, mode) for each in found if target.judge(each.value, target.value, standard) is None]


def _unrounded(attempt: Attempt, target: Target, standard: Standard) -> list[Held]:
    if not attempt.rounds or target.is_rounded or target.rule.test is not None:
        return []
    matches = _matching(attempt, target, UNROUNDED, standard)
    return [held for held in matches if _keeps_two_digits(attempt, held, standard)]


def _keeps_two_digits(attempt: Attempt, held: Held, standard: Standard) -> bool:
    rounded = attempt.counterpart(held.target.subject, held.candidate, PLAIN, held.target.value)
    return rounded is not None and compare(rounded, held.candidate.value, _to_two_digits(standard)) is None


def _to_two_digits(standard: Standard) -> Standard:
    return replace(standard, tolerance=replace(standard.tolerance, rounded=True))


def _after_twins(attempt: Attempt, matches: list[Held], standard: Standard) -> tuple[Outcome, Held | None]:
    verdicts = []
    for held in matches[::-1][:_MAX_MATCHES_TRIED] + matches[:-_MAX_MATCHES_TRIED][:1]:
        verdicts.append((try_twins(attempt, held, standard), held))
        if verdicts[-1][0] is Twin.AGREES:
            return PASSED, held
    verdict, held = min(verdicts, key=lambda pair: pair[0])
    subject, site = held.target.subject, held.candidate.seen.site
    if verdict is Twin.TYPED:
        return replace(failed("typed-in", "checks.typed_in", site=site, subject=subject), wrong=held), None
    if attempt.reference.exercise.twins.agree:
        outcome = failed("wrong-value", "checks.only_this_data", held.target.rule.message, site, subject=subject)
        return replace(outcome, wrong=held), None
    name = f"`{subject.name}`" if subject.kind == "object" else "The answer"
    return Outcome(flags=(f"{name} {_FLAGS[verdict]}.",)), held


def _explain_miss(attempt: Attempt, target: Target, standard: Standard, simulate: bool) -> Outcome:
    rule, subject = target.rule, target.subject
    mode = (
        UNROUNDED
        if attempt.rounds and not target.is_rounded and not attempt.runs[UNROUNDED].failures(attempt.place)
        else PLAIN
    )
    blamed = blame(attempt, target, mode)
    if blamed is None:
        outcome = _absent(attempt, rule)
        return (
            replace(outcome, problems=(problem("checks.no_plot"),))
            if isinstance(target.value, Plot) and subject.kind == "answer"
            else outcome
        )
    held, site = Held(target, blamed, mode), blamed.seen.site
    by_chance = simulate and rule.test is None and target.is_random
    detail = target.judge(blamed.value, target.value, standard)
    is_guess = is_typed_word(attempt, blamed) and type(blamed.value) is type(target.value)
    if detail is None:
        detail = problem("values.over_rounded")
    elif target.is_rounded and target.is_same(blamed.value, target.on(UNROUNDED)):
        detail = problem("values.not_rounded")
    elif target.is_rounded and attempt.rounds and _is_right_unrounded(attempt, held):
        detail = problem("values.other_rounding")
    elif (  # A wrong guess is told what a right one is, or trying each would give the answer away.
        (compare(blamed.value, target.value, _to_two_digits(standard)) is None or is_guess)
        and came_from_the_data(attempt, held) is False
    ):
        return replace(failed("typed-in", "checks.typed_in", site=site, subject=subject), wrong=held)
    elif isinstance(blamed.value, v.Nothing) and subject.kind in ("result", "call", "object"):
        detail = _nothing_returned(attempt, target, blamed) or detail
    elif detail.key in _OF_CONTENT and has_gaps(blamed.value) and not has_gaps(target.value):
        detail = problem("values.gaps", single=isinstance(blamed.value, v.Number))
    elif (detail.key in _OF_CONTENT or isinstance(target.value, Plot)) and by_chance:
        detail = differs_beyond_chance(blamed.value, target) or problem("values.distribution")
    problems = (problem("checks.wrong", subject=subject, plot=isinstance(target.value, Plot)), detail)
    return Outcome("wrong-value", problems if rule.append or not rule.message else (), rule.message, site, held)


def is_typed_word(attempt: Attempt, candidate: Candidate) -> bool:
    return isinstance(candidate.value, v.Text | v.Flag) and attempt.is_literal(candidate)


def _is_right_unrounded(attempt: Attempt, held: Held) -> bool:
    target = held.target
    found = attempt.candidates(target.subject, UNROUNDED, target.value)
    site = held.candidate.seen.site
    return any(each.seen.site == site and target.is_same(each.value, target.on(UNROUNDED)) for each in found)


def _nothing_returned(attempt: Attempt, target: Target, blamed: Candidate) -> Problem | None:
    if target.subject.kind == "result":
        printed = attempt.probed(replace(target.subject, kind="probe-output"))
        return problem("values.no_return", prints=any(each.value != v.Text("") for each in printed))
    prints = any(each.seen.kind == "printed" for each in attempt.shown())
    return problem("values.no_return", prints=prints) if "def " in attempt.runs.source else None


def blame(attempt: Attempt, target: Target, mode: Mode) -> Candidate | None:
    """The value that the student most likely meant, among those that are wrong."""
    subject = target.subject
    found = attempt.candidates(subject, mode, target.value)
    if subject.kind in ("answer", "shown"):
        found = [each for each in found if attempt.is_own(each) and _could_be_answer(each, target)]
    elif subject.kind == "object":
        found = [each for each in found if attempt.place.holds(each.seen.site[0])] or found
    if subject.kind == "answer" or (attempt.is_shared and not subject.is_probed):
        others = [
            other
            for question in attempt.reference.questions
            for other in attempt.reference.all_targets(question)
            if other is not target and other.subject.kind in ("object", "answer")
            if subject.kind != "object" or other.subject.name == subject.name
        ]
        names = {other.subject.name for other in others} - {subject.name}
        found = [
            each
            for each in found
            if not (each.seen.kind == "variable" and each.seen.name in names)
            and not (
                attempt.is_shared
                and any(
                    other.is_same(each.value, other.value) for other in others if other.question is not target.question
                )
            )
        ]
    alike = [each for each in found if describe(each.value) == describe(target.value)]
    if attempt.is_shared and subject.kind == "answer" and not alike:  # Any other variable is some question's working.
        found = [each for each in found if each.seen.kind != "variable" or isinstance(each.value, v.Function)]
    shown = [each for each in found if each.seen.kind != "variable"]
    if (
        subject.kind == "answer"
        and shown
        and not attempt.is_shared
        and all(each.seen.kind == "variable" for each in alike)
    ):
        found, alike = shown, []
    if not alike and found:  # A bare `a, b` is meant as a whole, though its items are shown too.
        alike = [each for each in found if each.seen.kind == "value" and each.seen.step == found[-1].seen.step]
    return (alike or found)[-1] if found else None


def _could_be_answer(candidate: Candidate, target: Target) -> bool:
    if isinstance(target.value, Plot):
        return isinstance(candidate.value, Plot)
    if isinstance(candidate.value, v.Function):
        return candidate.value.from_library or candidate.seen.kind != "variable"
    is_caption = isinstance(candidate.value, v.Text) and candidate.seen.kind in ("label", "printed")
    return candidate.seen.kind != "percent" and (not is_caption or isinstance(target.value, v.Text))


def _absent(attempt: Attempt, rule: Equal) -> Outcome:
    diagnosis = "unanswered" if rule.subject.kind in ("answer", "object", "shown") else "wrong-value"
    advice = rule.message if rule.subject.kind == "shown" else None
    if attempt.is_set_only_in_a_block(rule.subject):
        return failed(diagnosis, "checks.only_in_a_block", name=rule.subject.name)
    return failed(diagnosis, "checks.missing", advice, subject=rule.subject, near=attempt.near_name(rule.subject))
