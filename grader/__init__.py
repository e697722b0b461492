"""An autograder for statistics and data science: `grader.load("pre.md").grade(code)`.

Students import `grader.stats` inside the sandbox, so nothing is imported here until it is used.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from grader.grading import Grader
    from grader.sandbox import Sandbox


def load(path: "str | PathLike[str]", *, sandbox: "Sandbox | None" = None) -> "Grader":
    """Reads an exercise. Those loaded without a sandbox share one, which lasts until the program ends."""
    from grader.sandbox import shared_sandbox

    sandbox = sandbox or shared_sandbox()  # First, as it warms up while the rest is imported.

    from pathlib import Path

    from grader.exercise import read_exercise
    from grader.grading import Grader

    return Grader(read_exercise(Path(path)), sandbox)
