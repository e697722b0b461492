"""A file's one table: its column names and its rows, wherever they stand."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import GraderError
from grader.sheets.layout import filled, find_header, is_note, is_total
from grader.sheets.text import TextGrid

if TYPE_CHECKING:
    from grader.sheets.excel import ExcelGrid

MAX_FILE_MB = 250
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class Sheet:
    """Rows and columns are numbered as in the file, from 0. Only the header is read until more is asked for."""

    def __init__(self, grid: "TextGrid | ExcelGrid") -> None:
        header = find_header(grid.sample)
        if header is None:
            raise GraderError(f"{grid.path}: the file holds no table. It needs a row of column names, then the data.")
        self.grid, self.header = grid, header
        self.names = grid.sample[header]

    def cell(self, row: int, column: int) -> str:
        cells = self._rows[row]
        return cells[column] if column < len(cells) else ""

    @cached_property
    def _rows(self) -> list[list[str]]:
        return self.grid.rows

    @cached_property
    def body(self) -> list[int]:
        """The rows of data: not empty rows, repeats of the header, or notes and totals under the table."""
        rows = self._rows
        body = [row for row in range(self.header + 1, len(rows)) if any(rows[row])]
        if len(filled(self.names)) > 1:
            body = self._without_notes([row for row in body if rows[row] != self.names])
            if body and is_total(rows[body[-1]], [rows[row] for row in body[:-1]]):
                body.pop()
        if isinstance(self.grid, TextGrid):
            for row in body:
                if extra := [cell for cell in rows[row][len(self.names) :] if cell]:
                    raise GraderError(
                        f"{self.grid.place(row)}: {extra[0]!r} is beyond the header's {len(self.names)} columns. "
                        f"Name every column, and put quotes around any value that contains {self.grid.separator!r}."
                    )
        return body

    @cached_property
    def columns(self) -> list[int]:
        """The columns that have a name or a value."""
        width = max(len(self._rows[row]) for row in [self.header, *self.body])
        return [
            column
            for column in range(width)
            if self.cell(self.header, column) or any(self.cell(row, column) for row in self.body)
        ]

    def _without_notes(self, body: list[int]) -> list[int]:
        """A last row with one cell may be data with gaps, so a note must also be set apart, or be a line of prose."""
        end = len(body)
        for index in range(len(body) - 1, 0, -1):
            cells = self._rows[body[index]]
            if not is_note(cells):
                break
            if body[index] - body[index - 1] > 1 or (len(cells) == 1 and " " in cells[0] and ":" in cells[0]):
                end = index
        return body[:end]


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_MB * 2**20:
            raise GraderError(f"{path}: the file is over the limit of {MAX_FILE_MB} MB.")
        return path.read_bytes()
    except OSError as error:
        raise GraderError(f"{path}: {error.strerror}.") from error


def open_sheet(path: Path) -> Sheet:
    """The format is known by content: Blackboard's ".xls", for one, is tab-separated text."""
    content = read_file(path)
    if content.startswith(_OLD_EXCEL):
        raise GraderError(f"{path}: this is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    if content.startswith(_ZIP):
        from grader.sheets.excel import ExcelGrid

        return Sheet(ExcelGrid(path, content))
    return Sheet(TextGrid(path, content))
