"""A notebook that Otter has released to students. It has public tests, and no solutions."""

import re
from dataclasses import replace

from grader.errors import GraderError
from grader.exercise.analysis import code_lines, without_comments
from grader.importing.assignment import Assignment, CodeCell, Prose, WrittenQuestion
from grader.importing.otter_tests import stored_tests
from grader.importing.source import MAX_MB, SourceCell, SourceNotebook
from grader.submission.markers import without_otter
from grader.submission.other_tools import OTTER_CHECK, OTTER_PLACEHOLDER, OTTER_WRITTEN_MARK

_BLANK = re.compile(r"(?<![.\w\"'])\.\.\.(?![.\w\"'])")


def is_released(notebook: SourceNotebook) -> bool:
    return any(cell.kind == "code" and "otter.Notebook(" in cell.text for cell in notebook.cells) or any(
        OTTER_CHECK.search(cell.text) for cell in notebook.cells if _stored(notebook)
    )


def read_released(notebook: SourceNotebook) -> Assignment:
    reader = _Reader(notebook)
    for cell in notebook.cells:
        if cell.kind == "code":
            reader.add_code(cell)
        else:
            reader.add_prose(cell)
    return reader.finish()


class _Reader:
    def __init__(self, notebook: SourceNotebook) -> None:
        self._path, self._tests = notebook.path, _stored(notebook)
        self._assignment = Assignment("released Otter notebook")
        self._cells: list[Prose | CodeCell] = []  # Since the last question.
        self._written_from: int | None = None  # Where in `_cells` the open written question begins.
        self._written = 0
        self._asked: set[str] = set()

    def add_code(self, cell: SourceCell) -> None:
        if code_lines(code := without_otter(cell.text)) or (code == cell.text and code.strip()):
            is_answer = _BLANK.search(without_comments(code)) is not None or not code_lines(code)
            self._cells.append(CodeCell(code.strip("\n"), is_answer, raises=cell.raised))
        for id in OTTER_CHECK.findall(cell.text):
            if id in self._tests:
                self._add_tested(id)
            elif id not in self._asked:
                self._assignment.lost.append(f"The tests of {id} are neither in the notebook nor in tests/{id}.py.")

    def add_prose(self, cell: SourceCell) -> None:
        for place, piece in enumerate(OTTER_WRITTEN_MARK.split(cell.text)):
            if place % 2:
                self._close_written()
                self._written_from = len(self._cells) if piece == "BEGIN" else None
            elif text := OTTER_PLACEHOLDER.sub("", piece).strip("\n"):
                self._cells.append(Prose(text))

    def finish(self) -> Assignment:
        self._close_written()
        for id in list(self._tests):  # Only `check_all` ran these.
            self._add_tested(id)
        self._assignment.parts += self._cells
        self._assignment.notes.append("It has only the public tests and no solutions. Import the master to get those.")
        if self._written:
            self._assignment.notes.append("It does not say what its written questions are worth, so each has 1 point.")
        return self._assignment

    def _add_tested(self, id: str) -> None:
        try:
            tests = stored_tests(self._tests.pop(id))
        except (ValueError, SyntaxError, TypeError, LookupError, RecursionError) as error:
            raise GraderError(f"{self._path}: the tests of {id} cannot be read: {error}") from None
        cells, self._cells = self._cells, []
        code = [(place, cell) for place, cell in enumerate(cells) if isinstance(cell, CodeCell)]
        if code and not any(cell.is_answer for _, cell in code):
            cells[code[-1][0]] = replace(code[-1][1], is_answer=True)
        self._assignment.add_question(id, cells, tests)
        self._asked.add(id)
        self._written_from = self._written_from and 0

    def _close_written(self) -> None:
        if (start := self._written_from) is None:
            return
        self._written, self._written_from = self._written + 1, None
        # A blank above the question stays with the next tested one: as given code it would undo the student's work.
        blanks = [place for place, cell in enumerate(self._cells) if isinstance(cell, CodeCell) and cell.is_answer]
        kept = slice(blanks[0], start) if blanks and blanks[0] < start else slice(0, 0)
        waiting = self._cells[kept]
        del self._cells[kept]
        answers = [cell for cell in self._cells if isinstance(cell, CodeCell) and cell.is_answer]
        self._assignment.parts += [cell for cell in self._cells if cell not in answers]
        starter = "\n\n".join(cell.text for cell in answers)
        self._assignment.parts.append(WrittenQuestion(f"written{self._written}", 1, starter, is_code=bool(answers)))
        self._cells = waiting


def _stored(notebook: SourceNotebook) -> dict[str, object]:
    """Each question's tests, from the metadata or else from the folder beside the notebook."""
    otter = notebook.metadata.get("otter")
    if isinstance(otter, dict) and isinstance(otter.get("tests"), dict) and otter["tests"]:
        return dict(otter["tests"])
    files = (file for file in sorted(notebook.path.parent.glob("tests/*.py")) if file.stat().st_size < MAX_MB << 20)
    return {file.stem: file.read_text("utf-8-sig", "replace") for file in files if file.stem != "__init__"}
