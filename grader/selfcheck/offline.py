"""Checks work without a server, by running it as the grader does and judging it with the grader's own rules.

Part of what the grader knows is not released. Where a verdict would rest on that, it is "unknown".
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from grader.checks import spec
from grader.compare.problem import Problem, problem
from grader.evidence.record import SETUP
from grader.evidence.requests import Source
from grader.exercise.spec import Code, Dataset, Exercise, Given, Question, Twins
from grader.feedback.explanation import error_in_words, explain, explain_blank, locate
from grader.judge.attempt import Attempt, attempt_at
from grader.judge.carried import CarriedValues
from grader.judge.verdict import Scorer, Verdict
from grader.result import Location
from grader.runner.modes import UNPROBED
from grader.runner.prepared import PreparedExercise
from grader.runner.runner import Runner
from grader.sandbox import Sandbox
from grader.selfcheck.key import Key
from grader.selfcheck.released import ReleasedExpectations, rules_to_record


@dataclass(frozen=True)
class SelfCheckResult:
    question: str
    state: Literal["right", "wrong", "unknown"]
    problems: tuple[Problem, ...]
    location: Location | None = None
    diagnosis: str | None = None


class Offline:
    def __init__(self, key: Key, folder: Path, sandbox: Sandbox) -> None:
        self._keys = {question.id: question for question in key.questions}
        prepared = PreparedExercise.of(_exercise(key, folder), sandbox)
        self._prepared = replace(
            prepared,
            stage=msgspec.structs.replace(prepared.stage, secret_file=None),
            plan=msgspec.structs.replace(prepared.plan, max_cells=key.max_cells, snapshots="cell"),
        )

    def check(self, cells: tuple[Source, ...]) -> dict[str, SelfCheckResult]:
        """For each question that has a cell."""
        results: dict[str, SelfCheckResult] = {}
        with Runner(self._prepared, cells, self._prepared.plan) as runner:
            expectations = ReleasedExpectations(runner, self._keys)
            is_set_up = all(failure.step[0] != SETUP for failure in runner.run(UNPROBED).evidence.failures)
            for question in expectations.questions:
                if not is_set_up:
                    results[question.id] = SelfCheckResult(question.id, "unknown", (problem("selfcheck.setup_fails"),))
                elif any(cell.question == question.id for cell in cells):
                    attempt = attempt_at(expectations, question, runner)
                    verdict = Scorer(expectations).verdict(attempt, CarriedValues(), hidden=False)
                    results[question.id] = self._result(verdict, results)
        return results

    def _result(self, verdict: Verdict, earlier: dict[str, SelfCheckResult]) -> SelfCheckResult:
        attempt, told = verdict.attempt, explain(verdict, None)
        id, location = attempt.question.id, locate(attempt.runner.cells, told.site)
        if verdict.needs:
            return SelfCheckResult(id, "unknown", told.problems, location)
        if verdict.failed:
            # The grader may carry an earlier slip into this question, which takes the solution.
            unsure = [other for other in self._keys[id].follows if other in earlier and earlier[other].state != "right"]
            slips = [other for other in unsure if earlier[other].diagnosis != "unanswered"]
            if slips and told.diagnosis != "unanswered" and _has_values(attempt):
                return _unknown(attempt, problem("selfcheck.follows", question=slips[0]))
            return SelfCheckResult(id, "wrong", told.problems, location, told.diagnosis)
        if not verdict.doubts:
            return SelfCheckResult(id, "right", told.problems, location)
        if attempt.is_untouched() and not self._keys[id].starter_passes and not attempt.place.later_cells:
            return SelfCheckResult(id, "wrong", explain_blank(attempt).problems, diagnosis="unanswered")
        outcomes = [outcome for outcome in verdict.outcomes.values() if outcome.match]
        so_far = [problem("selfcheck.so_far")] if outcomes else []
        return _unknown(attempt, *so_far, *(problem(f"selfcheck.{doubt}") for doubt in verdict.doubts))


def _exercise(key: Key, folder: Path) -> Exercise:
    """Its checks say only what is to be recorded."""
    questions = tuple(
        Question(
            each.id,
            each.prompt,
            each.starter,
            Code(""),
            checks=tuple(spec.Check(rule, 0) for rule in rules_to_record(each.parts)),
            givens=tuple(Given(Code(source)) for source in each.givens),
            called=each.called,
        )
        for each in key.questions
    )
    datasets = {
        variable: Dataset(folder / file.name, file.name, 1, file.also_at, as_saved=True)
        for variable, file in key.datasets.items()
    }
    setup = tuple(map(Code, key.setup))
    files = {file.name: folder / file.name for file in key.files}
    exercise = Exercise(key.exercise, folder, "", questions, datasets, setup, "", key.timeout, key.memory)
    return replace(exercise, twins=Twins(key.twins), files=files)


def _has_values(attempt: Attempt) -> bool:
    """Values that came before an error still count."""
    targets = attempt.expectations.all_targets(attempt.question)
    return not attempt.failures or all(attempt.candidates(target.subject) for target in targets)


def _unknown(attempt: Attempt, *problems: Problem) -> SelfCheckResult:
    """An error is always shown, first."""
    for failure in attempt.failures[:1]:
        error, location = error_in_words(attempt, failure), locate(attempt.runner.cells, failure.site)
        return SelfCheckResult(attempt.question.id, "unknown", (*error, *problems), location)
    return SelfCheckResult(attempt.question.id, "unknown", problems)
