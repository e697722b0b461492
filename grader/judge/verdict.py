"""Judges one question of a submission: its checks, its score, and what to say."""

from dataclasses import dataclass

from grader.checks.spec import Check
from grader.diagnose.errors import missing_module
from grader.exercise.spec import Question
from grader.judge.attempt import Attempt
from grader.judge.explanation import Explanation, explain_blank, explain_fail, explain_pass
from grader.judge.follow import Follower
from grader.judge.mistakes import Mistakes
from grader.judge.reference import Reference
from grader.judge.rules import Judge
from grader.judge.scoring import score


@dataclass(frozen=True)
class Verdict:
    score: float
    explanation: Explanation
    flags: tuple[str, ...] = ()


class Examiner:
    """Holds what is worked out once for all submissions."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.mistakes = reference, Mistakes(reference)
        self._given: dict[str, dict[int, bool]] = {}

    def examine(self, attempt: Attempt, follower: Follower, hidden: bool) -> Verdict:
        question = attempt.question
        checks = [check for check in self.reference.checks(question) if hidden or not check.hidden]
        finished = _finished(attempt)
        judge = Judge(attempt, self.mistakes, follower)
        outcomes = [judge.rule(check.rule) for check in checks]
        passed = [outcome.passed for outcome in outcomes]
        flags = tuple(dict.fromkeys(flag for outcome in outcomes for flag in outcome.flags))
        if all(passed) and finished and (checks or not attempt.is_untouched):
            return Verdict(question.points, explain_pass(attempt, outcomes), flags)
        flags += _missing_libraries(attempt)
        given = [any(passed) and self._is_given(question, check) for check in checks]
        if attempt.is_untouched and all(is_given for is_given, holds in zip(given, passed, strict=True) if holds):
            return Verdict(0, explain_blank(attempt))
        public = [outcome for check, outcome in zip(checks, outcomes, strict=True) if not check.hidden]
        points = score(question.points, checks, passed, given, finished) if any(passed) else 0
        return Verdict(points, explain_fail(attempt, public, self.mistakes), flags)

    def _is_given(self, question: Question, check: Check) -> bool:
        """Whether the untouched starter passes it."""
        if question.id not in self._given:
            with self.reference.program(question, question.starter) as runs:
                judge, checks = Judge(Attempt(self.reference, question, runs)), self.reference.checks(question)
                self._given[question.id] = {id(each): judge.rule(each.rule).passed for each in checks}
        return self._given[question.id][id(check)]


def _missing_libraries(attempt: Attempt) -> tuple[str, ...]:
    """The student's own computer may well have had them."""
    names = (missing_module(failure) for failure in attempt.failures if failure.error == "ModuleNotFoundError")
    return tuple(f"It imports `{name}`, which is not installed. To allow it, install it and regrade." for name in names)


def _finished(attempt: Attempt) -> bool:
    """False when the question's own code was cut off, as against some other cell's or a later question's."""
    cut = {failure.step[0] for failure in attempt.failures if failure.fatal}
    if attempt.place.cells:
        return attempt.place.cells[0] not in cut
    return not cut or len(attempt.runs.cells) > 1 or attempt.question is not attempt.reference.questions[-1]
