"""A piece of grading, and how it is done. The server does it itself, or sends it to a worker that does the same."""

import logging
from typing import Protocol

import msgspec

from grader.errors import GraderError
from grader.result import Result, RunResult
from grader.server.catalog import Catalog
from grader.submission.cells import Submission

log = logging.getLogger(__name__)


class Job(msgspec.Struct, frozen=True):
    exercise_id: str
    work: Submission
    student: str | None


class JobResult(msgspec.Struct, frozen=True):
    result: Result
    public: Result | None = None  # By the public checks alone, where there are hidden ones.
    version: str | None = None

    @property
    def for_student(self) -> Result:
        return (self.public or self.result).for_student()


class Engine(Protocol):
    def grade(self, job: Job) -> JobResult: ...

    def run(self, job: Job) -> RunResult | None:
        """None when the exercise cannot be run."""

    def prepare(self, exercise_id: str) -> None: ...

    def close(self) -> None: ...


class LocalEngine:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def grade(self, job: Job) -> JobResult:
        entry = self._catalog.get(job.exercise_id)
        if entry is None or entry.grader is None:
            return faulted(job.exercise_id, (entry and entry.fault) or "The exercise is no longer in the folder.")
        result = entry.grader.grade(job.work, student=job.student)
        public = None
        if entry.grader.exercise.has_hidden_checks:
            public = entry.grader.grade(job.work, student=job.student, hidden=False)
        return JobResult(result, public, entry.version)

    def run(self, job: Job) -> RunResult | None:
        entry = self._catalog.get(job.exercise_id)
        try:
            return entry.grader.run(job.work, student=job.student) if entry and entry.grader else None
        except GraderError as error:
            log.warning("%s cannot be run: %s", job.exercise_id, error)
            return None

    def prepare(self, exercise_id: str) -> None:
        if entry := self._catalog.get(exercise_id):
            entry.prepare()

    def close(self) -> None:
        """The sandbox belongs to whoever made it."""


def faulted(exercise_id: str, fault: str) -> JobResult:
    """The outcome when there is no exercise to grade by."""
    return JobResult(Result(exercise_id, "ungraded", None, 0, (), fault=fault))
