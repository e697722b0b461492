"""Checks work without a server, by running it as the grader does and judging it with the grader's own rules.

Part of what the grader knows is not released. So work is judged twice, with every doubt settled for the student and
then against them, and it is called right or wrong only where the two agree.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import msgspec

from grader.checks import spec
from grader.compare.problem import Problem, problem
from grader.diagnose.errors import explain_failure
from grader.evidence.record import SETUP, Site
from grader.evidence.requests import Source
from grader.exercise.spec import Code, Dataset, Exercise, Question, Twins
from grader.judge.attempt import Attempt
from grader.judge.bench import UNPROBED, Bench, Runs
from grader.judge.explanation import Explanation, explain_blank
from grader.judge.follow import Follower
from grader.judge.mistakes import Mistakes, Named
from grader.judge.outcome import Held, Outcome
from grader.judge.target import Target
from grader.judge.verdict import Examiner
from grader.result import Location
from grader.sandbox import Sandbox
from grader.selfcheck.key import Key
from grader.selfcheck.known import Known, subjects

State = Literal["right", "wrong", "unknown"]


@dataclass(frozen=True)
class Finding:
    question: str
    state: State
    problems: tuple[Problem, ...]
    location: Location | None = None
    diagnosis: str | None = None


class _Unforeseen(Mistakes):
    """The author's mistakes are not released, so any other value that is shown last might be one."""

    def __init__(self, known: Known) -> None:
        super().__init__(known)
        self._known = known

    def name(self, attempt: Attempt, held: Held, mix_ups: Collection[str] = ()) -> Named | None:
        return None if self._known.hopeful else Named(None)


class _NotFollowing(Follower):
    """Carrying a slip forward needs the solution."""

    def carry(self, attempt: Attempt, target: Target) -> Outcome | None:
        return None

    def remember(self, attempt: Attempt, outcome: Outcome, right: Held | None) -> None:
        pass


class Offline:
    def __init__(self, key: Key, folder: Path, sandbox: Sandbox) -> None:
        self._keys = {question.id: question for question in key.questions}
        bench = Bench.of(_exercise(key, folder), sandbox)
        self._bench = replace(
            bench,
            stage=msgspec.structs.replace(bench.stage, secret_file=None),
            plan=msgspec.structs.replace(bench.plan, max_cells=key.max_cells, snapshots="cell"),
        )

    def check(self, cells: tuple[Source, ...]) -> dict[str, Finding]:
        """For each question that has a cell."""
        findings: dict[str, Finding] = {}
        with Runs(self._bench, cells, self._bench.plan) as runs:
            known = Known(runs, self._keys)
            is_set_up = all(failure.step[0] != SETUP for failure in runs[UNPROBED].evidence.failures)
            for question in known.questions:
                if not is_set_up:
                    findings[question.id] = Finding(question.id, "unknown", (problem("selfcheck.setup_fails"),))
                elif any(cell.question == question.id for cell in cells):
                    findings[question.id] = self._find(known, Attempt(known, question, runs), findings)
        return findings

    def _find(self, known: Known, attempt: Attempt, earlier: dict[str, Finding]) -> Finding:
        id = attempt.question.id
        best = _examine(known, attempt, hopeful=True)
        if best.diagnosis:
            slips = [
                other
                for other in self._keys[id].follows
                if other in earlier and earlier[other].state != "right" and earlier[other].diagnosis != "unanswered"
            ]
            if slips and best.diagnosis != "unanswered" and _has_values(attempt):
                return _unknown(attempt, problem("selfcheck.follows", question=slips[0]))
            return Finding(id, "wrong", best.problems, _locate(attempt, best.site), best.diagnosis)
        if _examine(known, attempt, hopeful=False).diagnosis is None:
            return Finding(id, "right", best.problems, _locate(attempt, best.site))
        if attempt.is_untouched and not self._keys[id].starter_passes and not attempt.place.later_cells:
            return Finding(id, "wrong", explain_blank(attempt).problems, diagnosis="unanswered")
        reasons = dict.fromkeys(known.doubts[id])
        if not reasons:
            return _unknown(attempt, problem("selfcheck.last_word"))
        so_far = [problem("selfcheck.so_far")] if _is_partly_right(known, attempt) else []
        return _unknown(attempt, *so_far, *(problem(f"selfcheck.{reason}") for reason in reasons))


def _exercise(key: Key, folder: Path) -> Exercise:
    """Its checks say only what is to be recorded."""
    questions = tuple(
        Question(q.id, "", q.starter, Code(""), checks=tuple(spec.Check(spec.Exists(s), 0) for s in subjects(q.parts)))
        for q in key.questions
    )
    datasets = {variable: Dataset(folder / file.name, file.name) for variable, file in key.datasets.items()}
    setup = tuple(map(Code, key.setup))
    return Exercise(key.exercise, folder, "", questions, datasets, setup, "", key.timeout, key.memory, Twins(key.twins))


def _examine(known: Known, attempt: Attempt, hopeful: bool) -> Explanation:
    known.hopeful = hopeful
    examiner = Examiner(known)
    examiner.mistakes = _Unforeseen(known)
    return examiner.examine(attempt, _NotFollowing(), hidden=False).explanation


def _has_values(attempt: Attempt) -> bool:
    """Values that came before an error still count."""
    known = attempt.reference
    return not attempt.failures or all(
        attempt.candidates(target.subject) for target in known.all_targets(attempt.question)
    )


def _is_partly_right(known: Known, attempt: Attempt) -> bool:
    targets = known.all_targets(attempt.question)
    return bool(targets) and all(getattr(target, "is_open", False) for target in targets)


def _unknown(attempt: Attempt, *problems: Problem) -> Finding:
    """An error is always shown, first."""
    exercise = attempt.reference.exercise
    for failure in attempt.failures[:1]:
        line = attempt.line_at(*failure.site[:2])
        error = explain_failure(failure, line, attempt.runs.source, exercise.timeout, exercise.memory)
        return Finding(attempt.question.id, "unknown", (*error, *problems), _locate(attempt, failure.site))
    return Finding(attempt.question.id, "unknown", problems)


def _locate(attempt: Attempt, site: Site | None) -> Location | None:
    line = attempt.line_at(*site[:2]) if site else ""
    return Location(site[1], line) if site and line else None
