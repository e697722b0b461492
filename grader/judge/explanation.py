"""Chooses what to tell a student: the error first, then the first failed check, with its mistake named."""

import hashlib
from dataclasses import dataclass, replace

from grader.checks.spec import Subject
from grader.compare.problem import Problem, problem
from grader.compare.shapes import fingerprint
from grader.diagnose.errors import DIAGNOSES, explain_failure
from grader.diagnose.habits import find_habit, find_unstored
from grader.evidence.plots import Plot
from grader.evidence.record import Failure, Site
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN
from grader.judge.mistakes import Mistakes, Named, with_name
from grader.judge.outcome import Held, Outcome, failed
from grader.judge.rules import Judge
from grader.judge.trace import Place

_STEP_NOT_TAKEN = ("mistakes.step", "mistakes.unfiltered", "values.order")


@dataclass(frozen=True)
class Explanation:
    diagnosis: str | None  # None is a pass.
    problems: tuple[Problem, ...]
    site: Site | None = None
    group: str = ""  # Equal for answers that are wrong in the same way.
    is_plot: bool = False


def explain_pass(attempt: Attempt, outcomes: list[Outcome]) -> Explanation:
    question, failures = attempt.question, attempt.failures
    if failures and not (attempt.is_shared and question is not attempt.reference.questions[-1]):
        problems = (*_in_words(attempt, failures[0]), problem("checks.right_despite_error"))
        return Explanation(None, problems, failures[0].site)
    praise = _authored(question.success) or (problem("checks.correct"),)
    return Explanation(None, next(filter(None, map(_sentences, outcomes)), praise))


def explain_blank(attempt: Attempt) -> Explanation:
    untouched = problem("checks.untouched", blanks="___" in attempt.question.starter)
    return Explanation("unanswered", (untouched,), group="unanswered")


def explain_fail(attempt: Attempt, public: list[Outcome], mistakes: Mistakes) -> Explanation:
    wrong = [outcome for outcome in public if not outcome.passed]
    outcome = _named(attempt, wrong, mistakes) if wrong else failed("wrong-value", "checks.hidden")
    if failure := _culprit(attempt, outcome):
        return _explain_error(attempt, failure, outcome, wrong, mistakes)
    problems, site = _sentences(outcome), outcome.site
    if habit := _habit(attempt, outcome):
        problems, site = (habit[0], *problems), habit[1]
    carried = next((each.problems for each in public if each.passed and each.problems), ())
    value = outcome.wrong.candidate.value if outcome.wrong and outcome.diagnosis != "typed-in" else None
    group = _digest(outcome.diagnosis, problems[:1] if value is None else fingerprint(value))
    return Explanation(outcome.diagnosis, problems + carried, site, group, isinstance(value, Plot))


def _habit(attempt: Attempt, outcome: Outcome) -> tuple[Problem, Site] | None:
    """A line that does not do what its writer thinks. A named mistake says more, unless it is a step not taken."""
    if outcome.diagnosis == "known-mistake" and not any(each.key in _STEP_NOT_TAKEN for each in outcome.problems):
        return None
    cells = [(number, cell.text) for number, cell in enumerate(attempt.runs.cells) if attempt.place.holds(number)]
    solution = attempt.question.solution.source
    variable = outcome.wrong.target.subject.name if outcome.wrong else ""
    return find_habit(cells, attempt.given_lines, solution) or find_unstored(cells, solution, variable)


def _explain_error(
    attempt: Attempt, failure: Failure, outcome: Outcome, wrong: list[Outcome], mistakes: Mistakes
) -> Explanation:
    """A value that is merely missing is the error's doing, and is not mentioned. One that was wrong before it is."""
    error, diagnosis = _in_words(attempt, failure), DIAGNOSES[failure.kind]
    if failure.error == "NameError" and _earlier_failures(attempt) and error[-1].facts.get("later"):
        error = (problem("errors.held_up"),)
    group = _digest(diagnosis, error[-1].key, failure.error, failure.unknown)
    rest = next((_authored(each.advice) for each in wrong if each.diagnosis == "runtime-error"), ())
    if outcome.wrong and _was_wrong_before(attempt, outcome, outcome.wrong, failure):
        rest = _sentences(outcome)
        diagnosis = (outcome.diagnosis or diagnosis) if attempt.is_shared else diagnosis
    return Explanation(
        diagnosis, error + _authored(_hint_for_error(attempt, failure, mistakes)) + rest, failure.site, group
    )


def _was_wrong_before(attempt: Attempt, outcome: Outcome, held: Held, failure: Failure) -> bool:
    is_surely_meant = held.target.subject.kind == "object" or outcome.diagnosis == "known-mistake"
    return is_surely_meant and held.candidate.seen.site < failure.site and attempt.is_own(held.candidate)


def _culprit(attempt: Attempt, outcome: Outcome) -> Failure | None:
    """The error to lead with: the question's own or, where a value is missing, one in a cell that is no question's."""
    if attempt.failures:
        return max(attempt.failures, key=lambda failure: failure.fatal)
    unclaimed = [each for each in _earlier_failures(attempt) if not attempt.runs.cells[each.step[0]].question]
    return unclaimed[-1] if unclaimed and outcome.diagnosis == "unanswered" else None


def _earlier_failures(attempt: Attempt) -> list[Failure]:
    first = min(attempt.place.cells, default=0)
    return [each for each in attempt.told.failures(Place("end")) if 0 <= each.step[0] < first]


def _in_words(attempt: Attempt, failure: Failure) -> tuple[Problem, ...]:
    exercise, line = attempt.reference.exercise, attempt.line_at(*failure.site[:2])
    return tuple(explain_failure(failure, line, attempt.runs.source, exercise.timeout, exercise.memory))


def _named(attempt: Attempt, wrong: list[Outcome], mistakes: Mistakes) -> Outcome:
    """The first failure, with its mistake named. One of method gives way to a named mistake in the answer."""
    first = wrong[0]
    answer = next((each for each in wrong if _kind(each) == "answer"), first)
    for outcome in [first] if _kind(first) == "object" or answer is first else [answer, first]:
        outcome = replace(outcome, advice=outcome.advice or (first.advice if outcome.diagnosis != "typed-in" else None))
        if outcome.diagnosis == "known-mistake":
            return outcome
        named = mistakes.name(attempt, outcome.wrong) if outcome.wrong else None
        if outcome.diagnosis == "typed-in":
            return replace(outcome, advice=named.hint if named else None)
        if named and (held := outcome.wrong):
            if named.problem and problem("values.order") in outcome.problems:  # That says more than its cause does.
                named = named._replace(problem=problem("values.order"))
            lead = problem("checks.wrong", subject=held.target.subject, plot=isinstance(held.target.value, Plot))
            return with_name(replace(outcome, problems=(lead,), site=held.candidate.seen.site), named)
    hint = _hint_for_method(attempt, first, mistakes)
    return with_name(first, Named(None, hint)) if hint else first


def _kind(outcome: Outcome) -> str | None:
    return outcome.wrong.target.subject.kind if outcome.wrong else None


def _hint_for_error(attempt: Attempt, failure: Failure, mistakes: Mistakes) -> str | None:
    """The hint of an author's mistake that ends in the same error."""
    for hint, foreseen in () if failure.fatal else mistakes.foreseen(attempt.question):
        if any((each.error, each.message) == (failure.error, failure.message) for each in foreseen.failures):
            return hint
    return None


def _hint_for_method(attempt: Attempt, outcome: Outcome, mistakes: Mistakes) -> str | None:
    """For a failure that no value explains: the hint of a mistake that fails alike, and ends in the same value."""
    for hint, foreseen in () if outcome.wrong else mistakes.foreseen(attempt.question):
        if not foreseen.failures and _ending(foreseen) == _ending(attempt):
            outcomes = (Judge(foreseen).rule(check.rule) for check in attempt.reference.checks(attempt.question))
            if next((_sentences(each) for each in outcomes if not each.passed), None) == _sentences(outcome):
                return hint
    return None


def _ending(attempt: Attempt) -> list[str]:
    return [fingerprint(each.value) for each in attempt.candidates(Subject("answer"), PLAIN)[-1:]]


def _sentences(outcome: Outcome) -> tuple[Problem, ...]:
    return outcome.problems + _authored(outcome.advice)


def _authored(text: str | None) -> tuple[Problem, ...]:
    return (problem("checks.author", text=text),) if text else ()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
