"""An nbgrader source: the notebook that `nbgrader generate_assignment` takes."""

import re
from collections.abc import Mapping

from grader.errors import GraderError
from grader.exercise.analysis import parse_or_nothing
from grader.importing.assignment import Assignment, CodeCell, Prose, TestCase, WrittenQuestion, without_magics
from grader.importing.source import SourceCell, SourceNotebook
from grader.submission.other_tools import NBGRADER_PLACEHOLDER

_NOSE = re.compile(r"^from nose\.tools import ([\w, ]+)$", re.MULTILINE)
_STUB = ["# YOUR CODE HERE", "..."]


def is_nbgrader(notebook: SourceNotebook) -> bool:
    return any(cell.nbgrader.get(key) for cell in notebook.cells for key in ("grade", "solution", "task"))


def read_nbgrader(notebook: SourceNotebook, test_texts: Mapping[int, str]) -> Assignment:
    """`test_texts` replace the text of the cells of those numbers."""
    reader = _Reader()
    for cell in notebook.cells:
        try:
            reader.add(cell, test_texts.get(cell.number, cell.text))
        except (ValueError, TypeError) as error:
            raise GraderError(f"{notebook.path}, cell {cell.number}: {error}") from None
    return reader.finish()


class _Reader:
    """A question is the answer cells since the last test, with the tests that follow. It has its last answer's id."""

    def __init__(self) -> None:
        self._assignment = Assignment("nbgrader source")
        self._cells: list[Prose | CodeCell] = []  # Above the open question's first test.
        self._id = ""
        self._tests: list[TestCase] = []
        self._after: list[Prose | CodeCell] = []  # Since its latest test.

    def add(self, cell: SourceCell, text: str) -> None:
        marks, is_code = cell.nbgrader, cell.kind == "code"
        id, points = str(marks.get("grade_id") or f"cell{cell.number}"), float(marks.get("points") or 0)
        if marks.get("task") or (marks.get("solution") and (marks.get("grade") or not is_code)):
            self._add_written(cell, id, points)
        elif marks.get("solution"):
            self._close()
            self._cells.append(CodeCell(_starter(text, _STUB, is_answer=True), True, _without_marks(text)))
            self._id = id
        elif marks.get("grade") and is_code:
            # Given code since the last test must run before this one, which therefore starts a question.
            if any(isinstance(each, CodeCell) for each in self._after):
                self._close()
            self._id = self._id or id
            self._tests += _tests(text, points)
        elif text.strip():
            part = CodeCell(_without_marks(_region_replaced(text, "HIDDEN TESTS", [])), raises=cell.raised)
            (self._after if self._tests else self._cells).append(part if is_code else Prose(_starter(text, [])))

    def finish(self) -> Assignment:
        self._close()
        if self._id:
            self._assignment.add_question(self._id, self._cells, [])
        else:
            self._assignment.parts += self._cells
        return self._assignment

    def _close(self) -> None:
        if self._tests:
            self._assignment.add_question(self._id, self._cells, self._tests)
            self._cells, self._id, self._tests, self._after = self._after, "", [], []

    def _add_written(self, cell: SourceCell, id: str, points: float) -> None:
        """An answer cell that still waits for its test goes after this question."""
        self._close()
        answers = [place for place, each in enumerate(self._cells) if isinstance(each, CodeCell) and each.is_answer]
        first, end = (answers[0], answers[-1] + 1) if answers else (0, 0)
        self._assignment.parts += self._cells[:first] + self._cells[end:]
        self._cells = self._cells[first:end]
        if cell.nbgrader.get("task"):
            shown, scheme = _starter(cell.text, []), "\n".join(_lines_within(cell.text, "MARK SCHEME"))
            self._assignment.parts += [Prose(shown), WrittenQuestion(id, points, model_answer=scheme)]
            return
        is_code = cell.kind == "code"
        starter = _starter(cell.text, _STUB if is_code else [NBGRADER_PLACEHOLDER], is_answer=True)
        self._assignment.parts.append(WrittenQuestion(id, points, starter, _without_marks(cell.text), is_code))


def _tests(text: str, points: float) -> list[TestCase]:
    """A cell earns its points whole, so one with a hidden part is hidden, and its public part is there as a guide."""
    text = without_magics(_NOSE.sub(_from_unittest, text))
    public = _region_replaced(text, "HIDDEN TESTS", [])
    if public == text:
        return [TestCase(text, points)]
    has_public = bool(re.search(r"\bassert|\braise\b", public) and parse_or_nothing(public).body)
    return [TestCase(public, 0)] * has_public + [TestCase(_without_marks(text), points, hidden=True)]


def _from_unittest(found: re.Match[str]) -> str:
    """nose no longer installs. Its `assert_equal` was unittest's `assertEqual`, and so on."""
    names = found[1].replace(",", " ").split()
    if not all(name.startswith("assert_") for name in names):
        return found[0]
    methods = (
        "assert" + name.removeprefix("assert_").title().replace("_", "").replace("Equals", "Equal") for name in names
    )
    return "\n".join(
        ["import unittest", *(f"{n} = unittest.TestCase().{m}" for n, m in zip(names, methods, strict=True))]
    )


def _starter(text: str, stub: list[str], is_answer: bool = False) -> str:
    """An answer cell that marks no solution is all solution."""
    if is_answer and "BEGIN SOLUTION" not in text:
        return "\n".join(stub)
    return _region_replaced(
        _region_replaced(_region_replaced(text, "SOLUTION", stub), "MARK SCHEME", []), "HIDDEN TESTS", []
    )


def _region_replaced(text: str, name: str, stub: list[str]) -> str:
    lines, is_inside = [], False
    for line in text.split("\n"):
        if f"BEGIN {name}" in line:
            is_inside = True
            lines += [line[: len(line) - len(line.lstrip())] + each for each in stub]
        elif f"END {name}" in line:
            is_inside = False
        elif not is_inside:
            lines.append(line)
    if is_inside:
        raise ValueError(f"`BEGIN {name}` has no `END {name}`")
    return "\n".join(lines)


def _lines_within(text: str, name: str) -> list[str]:
    return text.partition(f"BEGIN {name}")[2].partition(f"END {name}")[0].split("\n")[1:-1]


def _without_marks(text: str) -> str:
    return re.sub(r"(?m)^.*\b(?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)\b.*\n?", "", text).rstrip("\n")
