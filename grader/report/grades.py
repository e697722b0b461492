"""grades.csv: a row for each student and a column for each question."""

import csv
import io
from collections.abc import Sequence
from datetime import datetime

import msgspec

from grader.result import Result
from grader.sheets.safety import as_text

_BEFORE = ("student", "name", "status", "state", "score", "max_score")
_AFTER = ("days_late", "penalty", "submitted", "file", "comment", "review")


class Grade(msgspec.Struct, frozen=True, kw_only=True):
    """Where a student stands once the instructor's adjustments are made."""

    student: str
    name: str
    file: str | None
    state: str
    result: Result  # As the student is shown it.
    score: float | None  # For the gradebook: None until every question has a score.
    days_late: int
    penalty: float
    submitted: datetime | None
    comment: str
    review: tuple[str, ...]


class GradeTable:
    def __init__(self, questions: Sequence[str]) -> None:
        self._questions = questions
        self._text = io.StringIO()
        self._writer = csv.writer(self._text)
        headings = (f"{id} (question)" if id in (*_BEFORE, *_AFTER) else as_text(id) for id in questions)
        self._writer.writerow((*_BEFORE, *headings, *_AFTER))

    def add(self, grade: Grade) -> None:
        result = grade.result
        scores = {question.id: question.score for question in result.questions}
        flags = (f"{question.id}: {flag}" for question in result.questions for flag in question.flags)
        self._writer.writerow(
            (
                *(as_text(grade.student), as_text(grade.name), result.status, grade.state),
                *map(score_cell, (grade.score, result.max_score, *map(scores.get, self._questions))),
                *(grade.days_late, score_cell(grade.penalty), grade.submitted),
                *map(as_text, (grade.file or "", grade.comment)),
                as_text(" ".join(filter(None, (result.fault, *grade.review, *flags)))),
            )
        )

    def content(self) -> bytes:
        return csv_bytes(self._text.getvalue())


def csv_bytes(text: str) -> bytes:
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Without the mark, Excel garbles accents.


def score_cell(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")
