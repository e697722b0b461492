"""Judges one question of a submission: each of its checks, and its score."""

from dataclasses import dataclass

from grader.caching import once
from grader.checks.spec import Check
from grader.exercise.spec import Question
from grader.expect.expectations import Expectations
from grader.judge.attempt import Attempt, attempt_at
from grader.judge.carried import CarriedValues
from grader.judge.outcome import Outcome
from grader.judge.rules import Judge
from grader.judge.scoring import score
from grader.judge.unrunnable import unmet_need


@dataclass(frozen=True)
class Verdict:
    attempt: Attempt
    outcomes: dict[Check, Outcome]
    score: float
    failed: bool
    is_blank: bool = False  # The student has not begun the question.
    needs: str = ""  # What the sandbox lacks. The question then has no verdict, although it is `failed` here.

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why a question that has not failed may not have passed either."""
        return tuple(dict.fromkeys(doubt for outcome in self.outcomes.values() for doubt in outcome.doubts))

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(flag for outcome in self.outcomes.values() for flag in outcome.flags))


class Scorer:
    """Gives verdicts by one set of expectations. It is shared by all submissions."""

    def __init__(self, expectations: Expectations) -> None:
        self._expectations = expectations

    def verdict(self, attempt: Attempt, carried: CarriedValues, hidden: bool) -> Verdict:
        question = attempt.question
        checks = [check for check in self._expectations.checks(question) if hidden or not check.hidden]
        judge, finished = Judge(attempt, carried), _finished(attempt)
        outcomes = {check: judge.rule(check.rule) for check in checks}
        holds = [not outcome.failed for outcome in outcomes.values()]
        if all(holds) and finished and (checks or not attempt.is_untouched()):
            return Verdict(attempt, outcomes, question.points, failed=False)
        given = [any(holds) and check in self.passed_by_starter(question) for check in checks]
        # An untouched cell earns nothing, unless a variable that it names was set further down.
        is_set_later = any(holding and not is_given for holding, is_given in zip(holds, given, strict=True))
        if attempt.is_untouched() and not is_set_later:
            return Verdict(attempt, outcomes, 0, failed=True, is_blank=True)
        if needs := unmet_need(attempt, list(outcomes.values())):
            return Verdict(attempt, outcomes, 0, failed=True, needs=needs)
        points = score(question.points, checks, holds, given, finished) if any(holds) else 0
        return Verdict(attempt, outcomes, points, failed=True)

    @once
    def passed_by_starter(self, question: Question) -> frozenset[Check]:
        with self._expectations.starter_runner(question) as runner:
            judge = Judge(attempt_at(self._expectations, question, runner))
            return frozenset(check for check in self._expectations.checks(question) if judge.rule(check.rule).passed)


def _finished(attempt: Attempt) -> bool:
    """False when the question's own code was cut off, as against some other cell's or a later question's."""
    cut = {failure.step[0] for failure in attempt.failures if failure.fatal}
    if attempt.place.cells:
        return attempt.place.cells[0] not in cut
    return not cut or len(attempt.runner.cells) > 1 or attempt.question is not attempt.expectations.questions[-1]
