"""`grader grade`: grade a class."""

import os
import shlex
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from grader.cli.common import ExerciseFile, Jobs, NoSandbox, refuse_swapped, say

if TYPE_CHECKING:
    from grader.batch.publish import BatchTotals


T = TypeVar("T")
_FAILURES_LISTED = 20


def grade(
    context: typer.Context,
    exercise: ExerciseFile,
    paths: Annotated[list[Path], typer.Argument(help="Scripts, notebooks, folders of them, or an LMS's zip.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the results. Using it again resumes.")],
    jobs: Jobs = None,
    roster: Annotated[Path | None, typer.Option(help="A class list, so that missing students get a row.")] = None,
    gradebook: Annotated[
        Path | None, typer.Option(help="A gradebook exported from the LMS, to fill in a copy of.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The heading of the gradebook's column to fill.")] = None,
    out_of: Annotated[float | None, typer.Option(help="That column's points, if the export does not say.")] = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again even where nothing has changed.")] = False,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade a class. Writes the grades, a feedback page for each student and a class report."""
    refuse_swapped(exercise, paths[0])
    if not gradebook and (column or out_of is not None):
        raise typer.BadParameter("--column and --out-of describe a --gradebook, which was not given")

    from grader.sandbox import Sandbox

    with _announcing_ctrl_c(), Sandbox(allow_unconfined=no_sandbox, started=context.obj) as sandbox:
        from grader.batch.course import grade_class
        from grader.batch.folder import BatchSettings
        from grader.sandbox.cores import usable_cores

        sheets = (str(roster) if roster else None, str(gradebook) if gradebook else None)
        settings = BatchSettings(str(exercise), *sheets, column, out_of)
        outcome = grade_class(
            sandbox,
            settings,
            paths,
            out,
            jobs=jobs or usable_cores(),
            regrade=regrade,
            allow_unconfined=no_sandbox,
            progress=_bar,
        )
    tell(outcome, out)
    raise typer.Exit(2 if outcome.without_verdict else 0)


def tell(outcome: "BatchTotals", out: Path) -> None:
    from grader.batch.course import some_of

    ungraded = outcome.without_verdict
    total = outcome.passed + outcome.failed + len(ungraded)
    say(f"{total} handed in: {outcome.passed} passed, {outcome.failed} failed, {len(ungraded)} not graded.")
    for student, fault in ungraded[:_FAILURES_LISTED]:
        say(f"  {student}: {' '.join(fault.split())[:300]}")
    if len(ungraded) > _FAILURES_LISTED:
        say("  grades.csv lists the rest.")
    for state in ("missing", "empty", "unchanged", "awaiting marks"):
        if students := outcome.states.get(state):
            say(f"{state.capitalize()} ({len(students)}): {some_of(students)}")
    if "awaiting marks" in outcome.states:
        say(f"Their scores stay blank until their written answers are marked: grader mark {shlex.quote(str(out))}")
    for lesson in outcome.lessons:
        say(f"In {lesson.question}, {len(lesson.students)} students {lesson.summary}.")
    if outcome.flagged:
        say(f"The report flags {outcome.flagged} for you to look at.")
    for note in outcome.notes:
        say(note)
    say(f"Open {out / 'report.html'}. Beside it are grades.csv and the students' pages in feedback/.")


@contextmanager
def _announcing_ctrl_c() -> Iterator[None]:
    """Code that is running may take until its time limit, and a silent wait looks like a hang."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Every result so far is saved, so dying loses nothing.
        os.write(2, b"\nStopping when the running code ends; Ctrl-C again stops now. The same command resumes.\n")
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _bar(records: Iterable[T], total: int) -> Iterable[T]:
    if not sys.stderr.isatty():
        return records
    from rich.console import Console
    from rich.progress import track

    return track(records, "Grading", total, console=Console(stderr=True), transient=True, refresh_per_second=4)
