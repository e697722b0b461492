"""`grader grade`: grade a class."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from grader.batch.publish import Outcome

T = TypeVar("T")
_FAILURES_LISTED = 20


def grade(
    context: typer.Context,
    exercise: Annotated[Path, typer.Argument(help="The exercise file.")],
    paths: Annotated[list[Path], typer.Argument(help="Scripts, notebooks, folders of them, or an LMS's zip.")],
    out: Annotated[Path, typer.Option(help="The folder for the results. Using it again resumes or regrades.")],
    jobs: Annotated[
        int | None, typer.Option(min=1, max=512, help="How many to grade at once. [default: all cores]")
    ] = None,
    roster: Annotated[Path | None, typer.Option(help="A class list, so that missing students get a row.")] = None,
    gradebook: Annotated[
        Path | None, typer.Option(help="A gradebook exported from the LMS, to fill in a copy of.")
    ] = None,
    column: Annotated[str | None, typer.Option(help="The heading of the gradebook's column to fill.")] = None,
    out_of: Annotated[float | None, typer.Option(help="That column's points, if the export does not say.")] = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again even where nothing has changed.")] = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run students' code unconfined where this computer cannot confine it.")
    ] = False,
) -> None:
    """Grade a class: results, grades, a feedback page for each student and a class report."""
    if not gradebook and (column or out_of is not None):
        raise typer.BadParameter("--column and --out-of describe a --gradebook, which was not given")

    from grader.sandbox import Sandbox

    with Sandbox(allow_unconfined=no_sandbox, started=context.obj) as sandbox:
        from grader.batch.course import grade_class
        from grader.batch.folder import Settings
        from grader.sandbox.cores import usable_cores

        sheets = (str(roster) if roster else None, str(gradebook) if gradebook else None)
        settings = Settings(str(exercise), *sheets, column, out_of)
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


def tell(outcome: "Outcome", out: Path) -> None:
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
        say(f"Their scores stay blank until their written answers are marked: grader mark {out}")
    for lesson in outcome.lessons:
        say(f"In {lesson.question}, {len(lesson.students)} students {lesson.summary}.")
    if outcome.flagged:
        say(f"The report flags {outcome.flagged} for you to look at.")
    for note in outcome.notes:
        say(note)
    say(f"Open {out / 'report.html'}. Beside it are grades.csv and the students' pages in feedback/.")


def say(text: str) -> None:
    """Print a line that may hold students' text, which must not drive the terminal."""
    shown = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
    encoding = sys.stdout.encoding or "utf-8"
    print(shown.encode(encoding, errors="backslashreplace").decode(encoding))


def _bar(records: Iterable[T], total: int) -> Iterable[T]:
    if not sys.stderr.isatty():
        return records
    from rich.console import Console
    from rich.progress import track

    return track(records, "Grading", total, console=Console(stderr=True), transient=True, refresh_per_second=4)
