"""What several commands share: their arguments, and printing."""

from pathlib import Path
from typing import Annotated

import typer

from grader.errors import GraderError


def _exercise_file(path: Path) -> Path:
    """Names the usual slips, which the reader would report as faults inside the file."""
    if not path.is_file() and (meant := Path(f"{path}.md")).is_file():
        raise GraderError(f"there is no file {path}; did you mean {meant}?")
    if path.is_dir() or path.suffix.lower() in (".py", ".zip", ".csv", ".xlsx"):
        kind = "a folder" if path.is_dir() else "not an exercise"
        raise GraderError(f"{path} is {kind}. The exercise's .md or .ipynb file comes first.")
    return path


ExerciseFile = Annotated[Path, typer.Argument(help="The exercise's .md or .ipynb file.", callback=_exercise_file)]
ExerciseFolder = Annotated[Path, typer.Argument(help="The folder of exercises.")]
Jobs = Annotated[int | None, typer.Option(min=1, max=512, help="How many cores grade. The default is all of them.")]
NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Run students' code unconfined where this computer cannot confine it.")
]


def refuse_swapped(exercise: Path, work: Path) -> None:
    """A student's notebook could be an exercise, but a Markdown file is never a student's work."""
    if exercise.suffix.lower() != ".md" and work.suffix.lower() == ".md":
        raise GraderError(f"the exercise comes first: put {work} before {exercise}")


def say(text: str) -> None:
    """Print a line that may hold students' text, which must not drive the terminal."""
    print("".join(character if character.isprintable() else ascii(character)[1:-1] for character in text))
