"""Judges one question of a submission: its outcomes, its score, and what to tell the student."""

import hashlib
from dataclasses import dataclass, replace

from grader.checks.spec import Check, Subject
from grader.compare.problem import Problem, problem
from grader.compare.shapes import fingerprint
from grader.diagnose.errors import DIAGNOSES, explain_failure, find_habit
from grader.evidence.plots import Plot
from grader.evidence.record import Failure, Site
from grader.exercise.spec import Question
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN
from grader.judge.follow import Follower
from grader.judge.mistakes import Mistakes, Named, with_name
from grader.judge.outcome import Outcome, failed
from grader.judge.reference import Reference
from grader.judge.rules import Judge
from grader.judge.scoring import score
from grader.judge.trace import Place

UNPROBED = PLAIN._replace(probed=False)  # The only run whose words reach the student: it has seen no check's code.


@dataclass(frozen=True)
class Verdict:
    score: float
    diagnosis: str | None
    problems: tuple[Problem, ...]
    site: Site | None = None
    flags: tuple[str, ...] = ()
    group: str = ""  # Equal for answers that are wrong in the same way.
    is_plot: bool = False


class Examiner:
    """Holds what is worked out once for all submissions."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.mistakes = reference, Mistakes(reference)
        self._given: dict[str, dict[int, bool]] = {}

    def examine(self, attempt: Attempt, follower: Follower, hidden: bool) -> Verdict:
        question = attempt.question
        every = self.reference.checks(question)
        checks = [check for check in every if hidden or not check.hidden]
        failures = attempt.runs[UNPROBED].failures(attempt.place)
        judge = Judge(attempt, self.mistakes, follower)
        outcomes = [judge.rule(check.rule) for check in checks]
        passed = [outcome.passed for outcome in outcomes]
        finished = not any(failure.fatal for failure in failures) or not self._owns_its_cells(attempt)
        is_blank = not checks and attempt.is_untouched
        flags = tuple(dict.fromkeys(flag for outcome in outcomes for flag in outcome.flags))
        if all(passed) and finished and not is_blank:
            return self._pass(attempt, outcomes, failures, flags)
        if attempt.is_untouched and not any(
            passed[n] and not self._is_given(question, c) for n, c in enumerate(checks)
        ):
            given_error = failures and question.starter and not attempt.is_shared
            is_blanked = bool(given_error) and "__" in question.starter
            return Verdict(0, "unanswered", (problem("checks.untouched", blanks=is_blanked),), group="unanswered")
        given = (
            [self._is_given(question, check) for check in checks]
            if any(passed) and len(checks) > 1
            else [False] * len(checks)
        )
        points = score(question.points, checks, passed, given, finished) if any(passed) else 0
        return replace(self._explain(attempt, checks, outcomes, failures), score=points, flags=flags)

    def _owns_its_cells(self, attempt: Attempt) -> bool:
        """Whether code that never finishes is this question's, and not some other cell's or a later question's."""
        if attempt.place.moments == "cell":
            first = attempt.place.cells[0]
            return any(
                failure.fatal and failure.step[0] == first for failure in attempt.runs[UNPROBED].evidence.failures
            )
        return len(attempt.runs.cells) == 1 and attempt.question is self.reference.questions[-1]

    def _is_given(self, question: Question, check: Check) -> bool:
        if question.id not in self._given:
            judge = Judge(Attempt(self.reference, question, self.reference.program(question, question.starter)))
            self._given[question.id] = {
                id(each): judge.rule(each.rule).passed for each in self.reference.checks(question)
            }
        return self._given[question.id][id(check)]

    def _pass(
        self, attempt: Attempt, outcomes: list[Outcome], failures: list[Failure], flags: tuple[str, ...]
    ) -> Verdict:
        question = attempt.question
        remarks = [part for outcome in outcomes for part in _sentences(outcome)][:1]
        problems = remarks or [
            problem("checks.author", text=question.success) if question.success else problem("checks.correct")
        ]
        if failures and not (attempt.is_shared and question is not self.reference.questions[-1]):
            problems = [*self._error(attempt, failures[0]), problem("checks.right_despite_error")]
            return Verdict(question.points, None, tuple(problems), failures[0].site, flags)
        return Verdict(question.points, None, tuple(problems), flags=flags)

    def _explain(
        self, attempt: Attempt, checks: list[Check], outcomes: list[Outcome], failures: list[Failure]
    ) -> Verdict:
        public = [outcome for check, outcome in zip(checks, outcomes, strict=True) if not check.hidden]
        wrong = [outcome for outcome in public if not outcome.passed]
        outcome = self._named(attempt, wrong) if wrong else failed("wrong-value", "checks.hidden")
        problems = list(_sentences(outcome))
        failure = self._culprit(attempt, failures, outcome)
        if failure is not None:
            # What is merely missing is the error's doing.
            stands = (
                outcome.wrong is not None
                and outcome.wrong.candidate.seen.site < failure.site
                and attempt.is_own(outcome.wrong.candidate)
                and (outcome.wrong.target.subject.kind == "object" or outcome.diagnosis == "known-mistake")
            )
            asked = [
                problem("checks.author", text=each.advice)
                for each in wrong
                if each.diagnosis == "runtime-error" and each.advice
            ]
            hints = [problem("checks.author", text=hint) for hint in self._hints_for(attempt, failure)]
            problems = [*self._error(attempt, failure), *hints[:1], *(problems if stands else asked[:1])]
            diagnosis = outcome.diagnosis if stands and attempt.is_shared else DIAGNOSES[failure.kind]
            return Verdict(
                0,
                diagnosis,
                tuple(problems),
                failure.site,
                group=f"{diagnosis}:{problems[:2][-1].key}:{failure.error}:{failure.unknown}",
            )
        site = outcome.site
        if outcome.diagnosis != "known-mistake" and (
            habit := find_habit(attempt.runs.cells, attempt.place.holds, attempt.given_lines)
        ):
            problems, site = [habit[0], *problems], habit[1]
        problems += [part for each in public if each.passed for part in each.problems][:1]
        value = outcome.wrong and fingerprint(outcome.wrong.candidate.value)
        group = hashlib.sha256(
            repr((outcome.diagnosis, None if outcome.diagnosis == "typed-in" else value or problems[0])).encode()
        ).hexdigest()[:16]
        is_plot = outcome.wrong is not None and isinstance(outcome.wrong.candidate.value, Plot)
        return Verdict(0, outcome.diagnosis, tuple(problems), site, group=group, is_plot=is_plot)

    def _culprit(self, attempt: Attempt, failures: list[Failure], outcome: Outcome) -> Failure | None:
        """The error to lead with: the question's own or, where a value is missing, one in an earlier cell."""
        if failures:
            return next((failure for failure in failures if failure.fatal), failures[0])
        earlier = [
            each
            for each in attempt.runs[UNPROBED].failures(Place("end"))
            if each.step[0] < min(attempt.place.cells, default=0)
        ]
        return (
            earlier[-1]
            if earlier
            and outcome.wrong is None
            and outcome.diagnosis == "unanswered"
            and not attempt.runs.cells[earlier[-1].step[0]].question
            else None
        )

    def _error(self, attempt: Attempt, failure: Failure) -> list[Problem]:
        exercise = self.reference.exercise
        line = attempt.line_at(*failure.site[:2])
        return explain_failure(failure, line, attempt.runs.source, exercise.timeout, exercise.memory)

    def _named(self, attempt: Attempt, wrong: list[Outcome]) -> Outcome:
        """The first failure, with its mistake named. One of method gives way to a named mistake in the answer."""
        first = wrong[0]
        is_of_value = first.wrong is not None and first.wrong.target.subject.kind in ("object", "answer")
        answers = [each for each in wrong[1:] if each.wrong and each.wrong.target.subject.kind == "answer"]
        if not is_of_value and answers and answers[0].diagnosis in ("typed-in", "known-mistake"):
            return replace(answers[0], advice=answers[0].advice or first.advice)
        for outcome in [first] if is_of_value else [*answers[:1], first]:
            if (
                outcome.wrong
                and outcome.diagnosis != "known-mistake"
                and (named := self.mistakes.name(attempt, outcome.wrong))
            ):
                if outcome.diagnosis == "typed-in":
                    return replace(outcome, advice=named.hint)
                lead = problem(
                    "checks.wrong",
                    subject=outcome.wrong.target.subject,
                    plot=isinstance(outcome.wrong.target.value, Plot),
                )
                outcome = replace(
                    outcome,
                    problems=(lead,),
                    advice=outcome.advice or first.advice,
                    site=outcome.wrong.candidate.seen.site,
                )
                return with_name(outcome, named, keep=1)
        if hint := self._hint_for_method(attempt, first):
            return with_name(first, Named(None, hint), keep=1)
        return first

    def _hints_for(self, attempt: Attempt, failure: Failure) -> list[str]:
        """The hints of the author's mistakes that end in the same error."""
        hints = []
        for mistake in attempt.question.mistakes if not failure.fatal else ():
            foreseen = self.mistakes.foreseen(attempt.question, mistake)
            errors = foreseen.runs[PLAIN].failures(foreseen.place) if mistake.hint else []
            if mistake.hint and any((each.error, each.message) == (failure.error, failure.message) for each in errors):
                hints.append(mistake.hint)
        return hints

    def _hint_for_method(self, attempt: Attempt, outcome: Outcome) -> str | None:
        """For a failure that no value explains: the hint of a mistake that fails alike, and ends in the same value."""
        question, answer = attempt.question, Subject("answer")
        for mistake in question.mistakes if outcome.wrong is None and not attempt.is_untouched else ():
            foreseen = self.mistakes.foreseen(question, mistake)
            if mistake.hint and not foreseen.runs[PLAIN].failures(foreseen.place):
                outcomes = (Judge(foreseen).rule(check.rule) for check in self.reference.checks(question))
                theirs = next((each for each in outcomes if not each.passed), None)
                endings = [
                    [fingerprint(each.value) for each in side.candidates(answer)[-1:]] for side in (attempt, foreseen)
                ]
                if (
                    theirs
                    and (theirs.problems, theirs.advice) == (outcome.problems, outcome.advice)
                    and endings[0] == endings[1]
                ):
                    return mistake.hint
        return None


def _sentences(outcome: Outcome) -> tuple[Problem, ...]:
    return outcome.problems + ((problem("checks.author", text=outcome.advice),) if outcome.advice else ())
