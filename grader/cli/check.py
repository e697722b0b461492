"""`grader check`: one submission, with its feedback."""

import sys
import threading
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Final

import typer

from grader.cli.common import ExerciseFile, refuse_swapped
from grader.errors import GraderError

_LIKELY_TEMPLATES = (
    *(f"messages/{name}.txt" for name in ("checks", "values", "mistakes", "summaries")),
    *("feedback/feedback.txt", "feedback/words.txt"),
)
_EXIT_STATUS = {"passed": 0, "failed": 1, "ungraded": 2}


class Format(StrEnum):
    text = "text"
    json = "json"
    html = "html"
    markdown = "markdown"


def check(
    context: typer.Context,
    exercise: ExerciseFile,
    submission: Annotated[str, typer.Argument(help="A .py or .ipynb file, or - for standard input.")],
    format: Annotated[Format, typer.Option(help="How to write the feedback.")] = Format.text,
    student: Annotated[str | None, typer.Option(help="Whose data to use, when each student has their own.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Leave out the hidden checks.")] = False,
) -> None:
    """Grade one submission. Exits with 0 if it passes, 1 if it fails, 2 if it could not be graded."""
    refuse_swapped(exercise, Path(submission))
    if Path(submission).is_dir():
        raise GraderError(f"{submission} is a folder. Name one file, or grade a whole class with `grader grade`.")

    from grader import load
    from grader.sandbox import Sandbox

    with Sandbox(allow_unconfined=True, started=context.obj) as sandbox:
        grader = load(exercise, sandbox=sandbox)

        # Most of the first verdict's time is spent waiting for the sandbox, so these are compiled meanwhile.
        threading.Thread(target=grader.wording.load, args=_LIKELY_TEMPLATES, daemon=True).start()

        import msgspec

        from grader.report.feedback import render_feedback
        from grader.submission import grade_file

        content = sys.stdin.buffer.read() if submission == "-" else Path(submission).read_bytes()
        name = "answer.py" if submission == "-" else Path(submission).name
        result = grade_file(grader, content, name, student=student, hidden=not public)
        if format is Format.json:
            written = msgspec.json.encode(result).decode()
        else:
            layout: Final = "page" if format is Format.html else "text" if format is Format.text else "markdown"
            written = render_feedback(grader.wording, result, layout, title=grader.exercise.title).rstrip()
        if format is Format.text:
            print(written)
        else:  # These are files, which are UTF-8 in any locale.
            typer.echo(written.encode(errors="replace"))
    if result.fault:
        print(f"grader: {result.fault}", file=sys.stderr)
    raise typer.Exit(_EXIT_STATUS[result.status])
