"""Chooses what to tell a student: the error if it is the cause, or else the first failed check and its mistake."""

import builtins
import hashlib
from dataclasses import dataclass, replace

from grader.checks.spec import Subject
from grader.compare.problem import Gap, Problem, problem
from grader.compare.shapes import fingerprint, unrecorded
from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.evidence.record import Failure, Site
from grader.evidence.requests import Source
from grader.exercise.analysis import code_lines, without_comments
from grader.feedback.errors import DIAGNOSES, explain_failure, explain_trial
from grader.feedback.habits import find_habit, find_unstored
from grader.judge.attempt import Attempt
from grader.judge.outcome import Match, Outcome, failed
from grader.judge.rules import Judge
from grader.judge.unrunnable import is_beside_the_point
from grader.judge.verdict import Verdict
from grader.mistakes.naming import Mistakes, Named
from grader.result import Location
from grader.runner.index import AT_THE_END

_STEP_NOT_TAKEN = ("mistakes.step", "mistakes.unfiltered", "values.order")
_MAX_QUOTED_LINE = 300


@dataclass(frozen=True)
class Explanation:
    diagnosis: str | None  # None unless the question failed.
    problems: tuple[Problem, ...]
    site: Site | None = None
    group: str = ""  # Equal for answers that are wrong in the same way.
    is_plot: bool = False


def explain(verdict: Verdict, mistakes: Mistakes | None) -> Explanation:
    """Without `mistakes`, as in a released notebook, a wrong value is described but its cause is not named."""
    attempt = verdict.attempt
    if not verdict.failed:
        return _explain_pass(attempt, list(verdict.outcomes.values()))
    if verdict.is_blank:
        return explain_blank(attempt)
    if verdict.needs:
        # Code that met a need only when a check called it could have spelt that check's secret values in the name.
        met = next((each for each in attempt.unprobed_run.evidence.failures if each.needs == verdict.needs), None)
        need = problem("errors.cannot_run", needs=met.needs if met else "a library or a connection")
        return Explanation("cannot-run", (need,), met.site if met else None)
    public = [_with_trial_error(attempt, each) for check, each in verdict.outcomes.items() if not check.hidden]
    wrong = [outcome for outcome in public if outcome.failed]
    outcome = (
        failed("wrong-value", "checks.hidden")
        if not wrong
        else _named(attempt, wrong, mistakes)
        if mistakes
        else wrong[0]
    )
    if mistakes and outcome.diagnosis == "wrong-value" and not attempt.failures:
        outcome = _with_hint_from_solution(attempt, outcome, mistakes)
    if failure := _cause(attempt, outcome):
        return _explain_error(attempt, failure, outcome, wrong, mistakes)
    problems, site = _sentences(outcome), outcome.site
    if habit := _habit(attempt, outcome):
        problems, site = (habit[0], *problems), habit[1]
    carried = next((each.problems for each in public if each.passed and each.problems), ())
    value = outcome.match.value() if outcome.match and outcome.diagnosis != "typed-in" else None
    group = _digest(outcome.diagnosis, problems[:1] if value is None else fingerprint(value))
    return Explanation(outcome.diagnosis, problems + carried, site, group, isinstance(value, Plot))


def explain_blank(attempt: Attempt) -> Explanation:
    untouched = problem("checks.untouched", blanks="___" in attempt.question.starter)
    return Explanation("unanswered", (untouched,), group="unanswered")


def error_in_words(attempt: Attempt, failure: Failure) -> tuple[Problem, ...]:
    exercise, line = attempt.expectations.exercise, attempt.line_at(*failure.site[:2])
    return tuple(explain_failure(failure, line, attempt.runner.source, exercise.timeout, exercise.memory))


def locate(cells: tuple[Source, ...], site: Site | None) -> Location | None:
    lines = cells[site[0]].text.split("\n") if site and 0 <= site[0] < len(cells) else []
    return Location(site[1], lines[site[1] - 1][:_MAX_QUOTED_LINE]) if site and 1 <= site[1] <= len(lines) else None


def _explain_pass(attempt: Attempt, outcomes: list[Outcome]) -> Explanation:
    question, failures = attempt.question, attempt.failures
    if failures and not (attempt.is_shared and question is not attempt.expectations.questions[-1]):
        problems = (*error_in_words(attempt, failures[0]), problem("checks.right_despite_error"))
        return Explanation(None, problems, failures[0].site)
    praise = _authored(question.success) or (problem("checks.correct"),)
    return Explanation(None, next(filter(None, map(_sentences, outcomes)), praise))


def _with_hint_from_solution(attempt: Attempt, outcome: Outcome, mistakes: Mistakes) -> Outcome:
    """Where tests decide, the solution's values may still show which mistake was made."""
    for rule in attempt.question.hints:
        if not any(unrecorded(each.value) for each in attempt.expectations.targets(attempt.question, rule)):
            compared = Judge(attempt).rule(rule)
            if compared.diagnosis == "wrong-value" and compared.match:
                return _named(attempt, [replace(compared, advice=outcome.advice)], mistakes)
    return outcome


def _with_trial_error(attempt: Attempt, outcome: Outcome) -> Outcome:
    """Words an error in the student's function, which the author's expression ran into."""
    if outcome.raised is None:
        return outcome
    subject, seen = outcome.raised
    error = seen.value.value if isinstance(seen.value, v.Text) and seen.value.value in dir(builtins) else ""
    failure = Failure("runtime", seen.step, seen.site, error, seen.text, seen.parameter)
    advice = explain_trial(failure, attempt.line_at(*seen.site[:2]), attempt.runner.source) if error else None
    problems = (problem("checks.raises", subject=subject, error=error, stopped=False), *filter(None, [advice]))
    return replace(outcome, problems=problems, site=seen.site if error else None)


def _habit(attempt: Attempt, outcome: Outcome) -> tuple[Problem, Site] | None:
    """A line that does not do what its writer thinks. A named mistake says more, unless it is a step not taken."""
    if outcome.diagnosis == "known-mistake" and not any(each.key in _STEP_NOT_TAKEN for each in outcome.problems):
        return None
    cells = [(number, without_comments(attempt.runner.cells[number].text)) for number in attempt.cells]
    solution, given = without_comments(attempt.question.solution.source), code_lines(attempt.question.starter)
    variable = outcome.match.target.subject.name if outcome.match else ""
    return find_habit(cells, given, solution) or find_unstored(cells, solution, variable)


def _explain_error(
    attempt: Attempt, failure: Failure, outcome: Outcome, wrong: list[Outcome], mistakes: Mistakes | None
) -> Explanation:
    """A missing value is the error's doing, and is not mentioned. A value that was wrong before the error is."""
    error, diagnosis = error_in_words(attempt, failure), DIAGNOSES[failure.kind]
    if failure.error == "NameError" and _earlier_failures(attempt) and error[-1].facts.get("later"):
        error = (problem("errors.held_up"),)
    group = _digest(diagnosis, error[-1].key, failure.error, failure.unknown)
    rest = next((_authored(each.advice) for each in wrong if each.diagnosis == "runtime-error"), ())
    if (
        outcome.match
        and _is_surely_meant(attempt, outcome, outcome.match)
        and outcome.match.candidate.seen.site < failure.site
    ):
        rest = _sentences(outcome)
        diagnosis = (outcome.diagnosis or diagnosis) if attempt.is_shared else diagnosis
    hint = _hint_for_error(attempt, failure, mistakes) if mistakes else None
    return Explanation(diagnosis, error + _authored(hint) + rest, failure.site, group)


def _is_surely_meant(attempt: Attempt, outcome: Outcome, wrong: Match) -> bool:
    is_named = wrong.target.subject.kind == "object" or outcome.diagnosis == "known-mistake"
    return is_named and attempt.is_own(wrong.candidate)


def _cause(attempt: Attempt, outcome: Outcome) -> Failure | None:
    """The error to lead with: the question's own or, where a value is missing, that of a cell above any question."""
    if failures := [each for each in attempt.failures if not is_beside_the_point(attempt, each, outcome)]:
        return max(failures, key=lambda failure: failure.fatal)
    unclaimed = [each for each in _earlier_failures(attempt) if not attempt.runner.cells[each.step[0]].question]
    return unclaimed[-1] if unclaimed and outcome.diagnosis == "unanswered" else None


def _earlier_failures(attempt: Attempt) -> list[Failure]:
    first = min(attempt.place.cells, default=0)
    return [each for each in attempt.unprobed_run.failures(AT_THE_END) if 0 <= each.step[0] < first]


def _named(attempt: Attempt, wrong: list[Outcome], mistakes: Mistakes) -> Outcome:
    """The first failure, with its mistake named.

    When the first is a check of method, such as "use `/`", a named mistake in the answer itself says more.
    """
    first = wrong[0]
    answer = next((each for each in wrong if _kind(each) == "answer"), first)
    for outcome in [first] if _kind(first) == "object" or answer is first else [answer, first]:
        outcome = replace(outcome, advice=outcome.advice or (first.advice if outcome.diagnosis != "typed-in" else None))
        named = mistakes.name(attempt, outcome.match) if outcome.match else None
        if outcome.diagnosis == "typed-in":
            return replace(outcome, advice=named.hint if named else None)
        if named and (found := outcome.match):
            if named.problem and (order := problem("values.order", Gap.FINISH)) in outcome.problems:
                named = named._replace(problem=order)  # That says more than its cause does.
            lead = problem("checks.wrong", subject=found.target.subject, plot=isinstance(found.target.value, Plot))
            lead = problem("checks.last_word") if outcome.is_last_of_several else lead
            return _with_name(replace(outcome, problems=(lead,), site=found.candidate.seen.site), named)
    hint = _hint_for_method(attempt, first, mistakes)
    return _with_name(first, Named(None, hint)) if hint else first


def _with_name(outcome: Outcome, named: Named) -> Outcome:
    """The name takes the place of everything after the opening sentence."""
    problems = outcome.problems[:1] + ((named.problem,) if named.problem else ())
    return replace(outcome, diagnosis="known-mistake", problems=problems, advice=named.hint or outcome.advice)


def _kind(outcome: Outcome) -> str | None:
    return outcome.match.target.subject.kind if outcome.match else None


def _hint_for_error(attempt: Attempt, failure: Failure, mistakes: Mistakes) -> str | None:
    """The hint of an author's mistake that ends in the same error."""
    for hint, foreseen in () if failure.fatal else mistakes.foreseen(attempt.question):
        if any((each.error, each.message) == (failure.error, failure.message) for each in foreseen.failures):
            return hint
    return None


def _hint_for_method(attempt: Attempt, outcome: Outcome, mistakes: Mistakes) -> str | None:
    """For a failure that no value explains: the hint of a mistake that fails alike, and ends in the same value."""
    for hint, foreseen in () if outcome.match else mistakes.foreseen(attempt.question):
        if not foreseen.failures and _ending(foreseen) == _ending(attempt):
            outcomes = (Judge(foreseen).rule(check.rule) for check in attempt.expectations.checks(attempt.question))
            first = next((_with_trial_error(foreseen, each) for each in outcomes if each.failed), None)
            if first and _sentences(first) == _sentences(outcome):
                return hint
    return None


def _ending(attempt: Attempt) -> list[str]:
    return [fingerprint(each.value) for each in attempt.candidates(Subject("answer"))[-1:]]


def _sentences(outcome: Outcome) -> tuple[Problem, ...]:
    return outcome.problems + _authored(outcome.advice)


def _authored(text: str | None) -> tuple[Problem, ...]:
    return (problem("checks.author", text=text),) if text else ()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
