"""Reading requests and writing replies, with msgspec: it leaves a large notebook unparsed until it is wanted."""

import hashlib
from typing import Any, TypeVar

import msgspec
from fastapi import Request, Response

from grader.exercise.spec import Exercise
from grader.server.refusal import Refusal
from grader.server.settings import Limits
from grader.submission import SubmissionError, read_submission
from grader.submission.cells import Cell, Submission

T = TypeVar("T")


class Work(msgspec.Struct):
    """A student's work, in exactly one of four forms."""

    code: str | None = None
    notebook: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)
    answers: dict[str, str] | None = None
    cells: tuple[Cell, ...] | None = None
    written: dict[str, str] = {}

    def submission(self, exercise: Exercise, limits: Limits) -> Submission:
        """Raises SubmissionError for a notebook that cannot be read."""
        notebook = None if (raw := bytes(self.notebook)) in (b"", b"null") else raw
        if sum(form is not None for form in (self.code, notebook, self.answers, self.cells)) != 1:
            raise Refusal(422, "one_form")
        if notebook is not None:
            submission = _from_notebook(notebook, exercise)
        elif self.answers is not None:
            submission = _from_answers(self.answers, exercise)
        elif self.cells is not None:
            submission = Submission(self.cells, self.written)
        else:
            submission = Submission((Cell(self.code or ""),), self.written)
        check_size([*(cell.source for cell in submission.cells), *submission.written.values()], limits)
        return submission


def _from_notebook(notebook: bytes, exercise: Exercise) -> Submission:
    if notebook.startswith(b'"'):  # The file's text, rather than its JSON.
        notebook = decode(notebook, str).encode()
    try:
        return read_submission(notebook, "notebook.ipynb", exercise)
    except SubmissionError as error:
        if error.state != "empty":
            raise
        return Submission.from_script("")


def _from_answers(answers: dict[str, str], exercise: Exercise) -> Submission:
    # Dropping an answer to a question that an edit has renamed would grade the student on less than they wrote.
    if not answers.keys() <= {question.id for question in exercise.questions}:
        raise Refusal(409, "exercise_changed")
    coded = [question.id for question in exercise.questions if not question.manual]
    cells = tuple(
        Cell(answers[question], number if len(coded) > 1 else None, question)
        for number, question in enumerate(coded, 1)
        if question in answers
    )
    return Submission(cells, {question: text for question, text in answers.items() if question not in coded})


def check_size(texts: list[str], limits: Limits) -> None:
    if len(texts) > limits.cells or sum(map(len, texts)) > limits.work_characters:
        raise Refusal(413, "work_too_large", characters=limits.work_characters, cells=limits.cells)


def decode(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(422, "bad_request", cause=str(error)) from error


def retry_key(request: Request, user_id: int | None) -> str | None:
    """The Idempotency-Key, made particular to one student so that nobody can fetch another's result with it."""
    key = request.headers.get("idempotency-key")
    return hashlib.sha256(f"{user_id}:{key}".encode()).hexdigest() if key else None


def reply(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
