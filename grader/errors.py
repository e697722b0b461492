"""The faults that users are told about in a sentence, without a traceback."""

from pathlib import Path


class GraderError(Exception):
    """Bad input or an unusable machine. The message names the cause and is fit to show."""


class ExerciseError(GraderError):
    """An author's mistake, at a line of the exercise file. It may quote the solution, so students never see it."""

    def __init__(self, path: Path, line: int | str, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path, self.line, self.cause = path, line, cause


class SandboxError(GraderError):
    """The sandbox failed for a reason that is not the student's."""
