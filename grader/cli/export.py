"""`grader export`: package an exercise for a hosted autograder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.common import ExerciseFile

if TYPE_CHECKING:
    from grader.grading import Grader

export = typer.Typer(
    no_args_is_help=True,
    help="Package an exercise for Gradescope or PrairieLearn. To export grades, give `grader grade` a --gradebook.",
)


@export.command()
def gradescope(
    exercise: ExerciseFile,
    out: Annotated[Path, typer.Option(help="The zip file to write.")],
    reveal_at_due_date: Annotated[
        bool,
        typer.Option("--reveal-at-due-date", help="Show hidden checks after the due date, not on publishing grades."),
    ] = False,
) -> None:
    """Build the zip to upload under Configure Autograder."""
    if out.suffix.lower() != ".zip":
        raise typer.BadParameter("the name must end in .zip", param_hint="--out")
    with _working(exercise) as judge:
        from grader.lms.export import export_gradescope

        export_gradescope(judge, out, "after_due_date" if reveal_at_due_date else "after_published")
    points = sum(question.points for question in judge.exercise.questions if not question.manual)
    print(f"Upload {out} under Configure Autograder, and set Autograder Points to {points:g}. It holds the solution.")
    if by_hand := [question.id for question in judge.exercise.questions if question.manual]:
        print(f"Enable manual grading for: {', '.join(by_hand)}.")


@export.command()
def prairielearn(
    exercise: ExerciseFile,
    out: Annotated[Path, typer.Option(help="The question's folder, under the course's questions/.")],
    image: Annotated[str, typer.Option(help="The name under which you will publish the Docker image.")] = "statgrader",
) -> None:
    """Write an externally graded question, and the files that build its Docker image."""
    with _working(exercise) as judge:
        from grader.lms.export import export_prairielearn

        export_prairielearn(judge, out, image)
    print(f"Wrote the question to {out}. Build its image, which holds no solution, and push it:")
    print(f"  docker build --platform linux/amd64 -t {image} {out / 'image'}\n  docker push {image}")
    if "/" not in image:
        print("A PrairieLearn server must be able to pull it: export again with --image ACCOUNT/NAME.")


@contextmanager
def _working(exercise: Path) -> Iterator["Grader"]:
    """An author's mistake is found here, not on the platform."""
    import grader
    from grader.sandbox import Sandbox

    with Sandbox(allow_unconfined=True) as sandbox:  # Only the author's own code runs.
        judge = grader.load(exercise, sandbox=sandbox)
        judge.prepare()
        yield judge
