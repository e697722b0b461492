"""The outcome of grading one submission. docs/results.md describes its JSON form."""

from typing import Any, Literal

import msgspec

Status = Literal["passed", "failed", "ungraded"]


class Location(msgspec.Struct, frozen=True):
    """The student's line that the feedback is about."""

    line: int
    text: str
    cell: int | None = None


class WrongAnswer(msgspec.Struct, frozen=True):
    """What a failed answer computed, for the instructor's class report."""

    group: str  # Equal for answers that computed the same thing, or failed in the same way.
    summary: str  # Completes "14 students ...".
    code: str  # The student's code for this question, fit for a `mistake` block.


class QuestionResult(msgspec.Struct, frozen=True):
    id: str
    status: Status
    score: float | None
    max_score: float
    diagnosis: str | None  # "manual" marks a written answer that waits for the instructor.
    message: str  # Plain text, with code between backticks.
    location: Location | None = None
    figure: str | None = None  # The student's wrong plot, as a PNG in base64.
    flags: tuple[str, ...] = ()  # Reasons for the instructor to look.
    wrong_answer: WrongAnswer | None = None
    response: str | None = None  # The text of a written answer.


class Result(msgspec.Struct, frozen=True):
    """`status` and `score` cover the questions that are graded automatically; `max_score` covers all."""

    exercise: str
    status: Status
    score: float | None
    max_score: float
    questions: tuple[QuestionResult, ...]
    notes: tuple[str, ...] = ()  # For the student: a skipped `!pip`, or that only the public checks ran.
    sandboxed: bool = True
    fault: str | None = None  # Why it is ungraded. For the instructor alone: it may quote the solution.

    def to_dict(self) -> dict[str, Any]:
        form: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return form

    def for_student(self) -> "Result":
        """This result without the fields that are the instructor's."""
        questions = tuple(msgspec.structs.replace(q, flags=(), wrong_answer=None) for q in self.questions)
        return msgspec.structs.replace(self, questions=questions, fault=None)


class Output(msgspec.Struct, frozen=True):
    """One thing that running code showed. A table is rows of text, the header first; a figure is a PNG in base64."""

    kind: Literal["text", "table", "figure"]
    text: str = ""
    rows: tuple[tuple[str, ...], ...] = ()
    cell: int | None = None  # The number of the notebook cell that showed it.


class RunResult(msgspec.Struct, frozen=True):
    """What the code showed when it was run without being graded."""

    outputs: tuple[Output, ...]
    error: str | None = None  # In a beginner's words.
    location: Location | None = None
