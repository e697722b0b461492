"""One sheet of an Excel workbook."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell

from grader.errors import GraderError
from grader.sheets.layout import SAMPLE_ROWS, filled

MAX_EXPANDED_MB = 500


class ExcelGrid:
    """The first visible sheet that holds a table, so a cover sheet is passed over."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self._content = path, content
        self.title = ""
        self.is_first = True  # Whether it is the sheet that pandas would read.
        self.values: list[list[Any]] = []  # As Excel types them; `rows` has the same cells as text.
        try:
            self._read()
        except GraderError:
            raise
        except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
            raise GraderError(f"{path}: this is not a readable Excel workbook. Save it as .xlsx or CSV.") from error
        self.rows = [[str(value) for value in row] for row in self.values]
        self.sample = self.rows[:SAMPLE_ROWS]

    def _read(self) -> None:
        with zipfile.ZipFile(io.BytesIO(self._content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_EXPANDED_MB * 2**20:
                raise GraderError(f"{self.path}: the workbook expands to over {MAX_EXPANDED_MB} MB. Save it as CSV.")
        for place, sheet in enumerate(self._workbook(read_only=True, data_only=True).worksheets):
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # Some programs record the wrong size.
            values = [[_tidy(value) for value in row] for row in sheet.iter_rows(values_only=True)]
            widths = [len(filled([str(value) for value in row])) for row in values[:SAMPLE_ROWS]]
            is_table = sum(width > 1 for width in widths) > 1
            if is_table or (any(widths) and not self.values):
                self.title, self.values, self.is_first = sheet.title, values, place == 0
            if is_table:
                return

    def place(self, row: int) -> str:
        return f"{self.path}, sheet {self.title}, row {row + 1}"

    def edited(self, changes: Mapping[int, Mapping[int, str | float]]) -> bytes:
        """The workbook with some cells changed, given by row and then column."""
        workbook = self._workbook()
        for row, cells in changes.items():
            self._write(workbook, row, cells.items())
        return _saved(workbook)

    def replaced(self, body: Sequence[int], columns: Sequence[int], rows: Sequence[Sequence[Any]]) -> bytes:
        """The workbook with other rows where the table's rows were."""
        workbook = self._workbook(data_only=True)  # Formulas would lose their values, which is all that pandas reads.
        for row, values in zip(body, rows, strict=False):
            self._write(workbook, row, zip(columns, values, strict=True))
        if spare := body[len(rows) :]:
            workbook[self.title].delete_rows(spare[0] + 1, spare[-1] - spare[0] + 1)
        return _saved(workbook)

    def _write(self, workbook: Any, row: int, values: Iterable[tuple[int, Any]]) -> None:
        for column, value in values:
            cell = workbook[self.title].cell(row + 1, column + 1)
            if isinstance(cell, MergedCell):
                workbook[self.title].unmerge_cells(str(_merged_range(cell)))
                cell = workbook[self.title].cell(row + 1, column + 1)
            cell.value = ILLEGAL_CHARACTERS_RE.sub("", value) if isinstance(value, str) else value
            if cell.data_type == "f":
                cell.data_type = "s"

    def _workbook(self, **options: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no data.
            return openpyxl.load_workbook(io.BytesIO(self._content), **options)


def _merged_range(cell: Any) -> Any:
    return next(cells for cells in cell.parent.merged_cells.ranges if cell.coordinate in cells)


def _tidy(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip() if isinstance(value, str) else "" if value is None else value


def _saved(workbook: Any) -> bytes:
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()
