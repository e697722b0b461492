"""Grading one submission inside a hosted autograder's container, where we are root and Landlock may be missing."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

import grader
from grader.errors import GraderError
from grader.files import replace_file
from grader.grading import Grader
from grader.report.wording import Wording
from grader.resources import COURSE
from grader.result import Result
from grader.sandbox import Sandbox
from grader.submission import SubmissionError
from grader.submission.files import DiskFile, is_clutter
from grader.submission.read import choose_work, result_without_work

MANIFEST = "statgrader.json"
Reveal = Literal["after_published", "after_due_date"]


class Manifest(msgspec.Struct, frozen=True):
    version: Literal[1]
    exercise: str  # Relative to the manifest.
    reveal: Reveal


@dataclass(frozen=True)
class Graded:
    result: Result  # With every check: this is the score.
    public: Result | None  # With the public checks alone, if that was asked for and there are others.
    wording: Wording

    @property
    def shown(self) -> Result:
        """What the student may read at once."""
        return self.public or self.result

    @property
    def has_score(self) -> bool:
        return self.result.score is not None and self.shown.score is not None

    def why_no_score(self) -> str:
        """For the student, who must not see the fault itself: it may quote the solution."""
        first = self.result.questions[0]
        return first.message if first.diagnosis == "unreadable" else self.wording.say("export.not_graded")


def read_manifest(folder: Path) -> Manifest:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise GraderError(f"{folder / MANIFEST} is damaged, or from a newer release; export again: {error}") from None


@contextlib.contextmanager
def confined_grader(job: Path, exercise: Path) -> Iterator[Grader]:
    """`job` is the platform's folder, with the solution, the results and the student's details in it.

    Without Landlock only permissions keep students' code out, so it is closed meanwhile. The platform may read the
    results as another user, so it is opened again afterwards.
    """
    with contextlib.ExitStack() as stack:
        for folder in (job, COURSE):
            if os.geteuid() == 0 and folder.is_dir():
                stack.callback(folder.chmod, stat.S_IMODE(folder.stat().st_mode))
                folder.chmod(0o700)
        yield grader.load(exercise, sandbox=stack.enter_context(Sandbox()))


def grade_folder(judge: Grader, folder: Path, student: str | None = None, *, also_public: bool = False) -> Graded:
    """Grades the one piece of work among a student's files. What only staff may know is printed, for their log."""
    modes = (True, False) if also_public and judge.exercise.has_hidden_checks else (True,)
    try:
        work = choose_work(_files_in(folder), judge.exercise)
    except SubmissionError as error:
        results = [result_without_work(judge, error, student=student, hidden=hidden) for hidden in modes]
    else:
        results = [judge.grade(work.submission, student=student, hidden=hidden) for hidden in modes]
    for fault in {result.fault for result in results if result.fault}:
        print(f"Not graded: {fault}", file=sys.stderr)
    for flag in flags_of(results[0]):
        print(f"To review: {flag}", file=sys.stderr)
    return Graded(results[0], results[1] if len(results) > 1 else None, judge.wording)


def flags_of(result: Result) -> list[str]:
    return [f"{question.id}: {flag}" for question in result.questions for flag in question.flags]


def write_results(path: Path, results: dict[str, Any]) -> None:
    """All at once, so that a run which is cut short leaves the notice that was there, not half a file."""
    replace_file(path, msgspec.json.encode(results))


def _files_in(folder: Path) -> list[DiskFile]:
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for path in (Path(parent, name) for name in sorted(names) if not is_clutter(name)):
            name = os.fsencode(path.relative_to(folder)).decode(errors="replace")
            files.append(DiskFile(name, str(path) if stat.S_ISREG(path.lstat().st_mode) else None))
    return files
