"""A dataset's file as a DataFrame, and an altered DataFrame as a file of the same kind."""

import csv
import io
import warnings
from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from grader.data.spelled import read_spelled_numbers
from grader.data.twins import alter
from grader.data.verbatim import Verbatim
from grader.errors import GraderError
from grader.sheets.layout import TOTAL
from grader.sheets.numbers import Spelling
from grader.sheets.sheet import Sheet, open_sheet, read_file
from grader.sheets.text import TextGrid

if TYPE_CHECKING:
    from grader.sheets.excel import ExcelGrid

Spellings = Mapping[Hashable, Spelling]

_MISSING = ("NA", "N/A", "#N/A", "NaN", "NULL")
_EXCEL_ERRORS = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]


@dataclass(frozen=True)
class TableFile:
    frame: pd.DataFrame
    # Writes an altered frame in this file's format and layout, so that code which reads one also reads the other.
    file_bytes: Callable[[pd.DataFrame], bytes]
    # Writes a frame so that pandas reads it back with no options. None when the file's own layout is so already.
    plain_bytes: Callable[[pd.DataFrame], bytes] | None = None
    codes: Set[Hashable] = frozenset()  # See `Verbatim.codes`.

    def for_students(self, frame: pd.DataFrame, as_saved: bool) -> bytes | None:
        """This table, or an altered copy of it, as a file. None when the file itself will do."""
        if self.plain_bytes and not as_saved:
            return self.plain_bytes(frame)
        return None if frame is self.frame else self.file_bytes(frame)


def altered_frames(
    tables: Mapping[str, TableFile], frames: Mapping[str, pd.DataFrame], seed: int, kind: str = "values"
) -> dict[str, pd.DataFrame]:
    codes = {variable: table.codes for variable, table in tables.items()}
    return alter(frames, seed, drop_rows=kind == "rows", relabel=kind == "labels", codes=codes)


def read_table(path: Path) -> TableFile:
    """Reads CSV, TSV, Excel or Parquet. A clean file gives what pandas itself gives."""
    if path.suffix.lower() in (".parquet", ".pq"):
        return _read_parquet(path)
    sheet = open_sheet(path)
    table = _read_text(sheet, sheet.grid) if isinstance(sheet.grid, TextGrid) else _read_excel(sheet, sheet.grid)
    if table.frame.empty:
        raise GraderError(f"{sheet.grid.place(sheet.header)}: there are column names, but no rows of data under them.")
    return table


def _read_parquet(path: Path) -> TableFile:
    import pyarrow

    try:
        frame = pd.read_parquet(io.BytesIO(read_file(path)), use_threads=False, pre_buffer=False)
    except (pyarrow.ArrowException, OSError) as error:
        raise GraderError(f"{path}: this is not a readable Parquet file. Save it again, or as CSV.") from error
    return TableFile(frame, lambda altered: altered.to_parquet())


def _read_text(sheet: Sheet, grid: TextGrid) -> TableFile:
    frame = _read_if_tidy(sheet, grid)
    is_tidy = frame is not None
    if frame is not None:
        columns, footer = list(range(frame.shape[1])), ""
    else:
        columns = sheet.columns
        footer = grid.text[grid.start(sheet.body[-1] + 1) :] if sheet.body else ""
        tidied = io.StringIO()
        rows = ([sheet.cell(row, column) for column in columns] for row in [sheet.header, *sheet.body])
        csv.writer(tidied).writerows(rows)
        frame = pd.read_csv(io.BytesIO(tidied.getvalue().encode()), low_memory=False, na_values=_EXCEL_ERRORS)
    spellings, verbatim = read_spelled_numbers(frame, sheet), Verbatim(sheet, frame, columns)
    separator = "\t" if grid.path.suffix.lower() == ".tsv" else ","

    def plain_bytes(altered: pd.DataFrame) -> bytes:
        cells = _as_spelled(verbatim.restored(altered), {})
        return cells.to_csv(sep=separator, index=False, lineterminator="\n").encode()

    def file_bytes(altered: pd.DataFrame) -> bytes:
        top = grid.text[: grid.start(sheet.header + 1)]
        cells = _as_spelled(verbatim.restored(altered), spellings).set_axis(columns, axis="columns")
        body = cells.reindex(columns=range(len(sheet.names)), fill_value="").to_csv(
            sep=grid.separator,
            header=False,
            index=False,
            na_rep=next((cell for row in grid.sample[sheet.header + 1 :] for cell in row if cell in _MISSING), ""),
            lineterminator=top[len(top.rstrip("\r\n")) :],
        )
        return grid.encode(top + body + footer)

    is_plain = is_tidy and not spellings and grid.start(sheet.header) == 0 and grid.encoding.startswith("utf-8")
    is_plain &= (grid.separator == separator or len(columns) == 1) and not any(
        each in grid.text for each in _EXCEL_ERRORS
    )
    return TableFile(frame, file_bytes, None if is_plain else plain_bytes, verbatim.codes)


def _read_if_tidy(sheet: Sheet, grid: TextGrid) -> pd.DataFrame | None:
    """The quick way, for the usual file: pandas reads it, and the result shows whether anything needed tidying."""
    if any(len(row) > len(sheet.names) for row in grid.sample[sheet.header :]):
        return None  # pandas would take the first column for an index.
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            content = io.BytesIO(grid.text[grid.start(sheet.header) :].encode())
            frame = pd.read_csv(content, sep=grid.separator, low_memory=False, na_values=_EXCEL_ERRORS)
    except (ValueError, pd.errors.ParserWarning):
        return None
    missing = frame.isna()
    if frame.empty or missing.all(axis="columns").any():
        return None
    last = frame.iloc[-1].dropna()
    if len(last) == 1 < frame.shape[1] or TOTAL.fullmatch(str(last.iloc[0])):
        return None
    for name, (label, column) in zip(sheet.names, frame.items(), strict=False):
        if label != str(label).strip() or (not name and missing[label].all()):
            return None
        cells = column.unique().tolist() if column.dtype.kind == "O" else []
        # Padding round every cell is the file's layout. Stray spaces round a few are the data's own, and stay.
        texts = [cell for cell in cells if isinstance(cell, str)]
        if name in texts or (texts and all(text != text.strip() for text in texts)):
            return None
    return frame


def _read_excel(sheet: Sheet, grid: "ExcelGrid") -> TableFile:
    from pandas.io.parsers import TextParser  # type: ignore[attr-defined]  # What read_excel gives its cells to.

    rows = [
        [grid.values[row][column] if sheet.cell(row, column) else "" for column in sheet.columns]
        for row in [sheet.header, *sheet.body]
    ]
    frame = TextParser(rows, header=0, na_values=_EXCEL_ERRORS).read()
    spellings, verbatim = read_spelled_numbers(frame, sheet), Verbatim(sheet, frame, sheet.columns)

    def plain_bytes(altered: pd.DataFrame) -> bytes:
        verbatim.restored(altered).to_excel(workbook := io.BytesIO(), index=False)
        return workbook.getvalue()

    def file_bytes(altered: pd.DataFrame) -> bytes:
        cells = _as_spelled(verbatim.restored(altered), spellings).astype(object)
        return grid.replaced(sheet.body, sheet.columns, cells.where(cells.notna(), None).to_numpy().tolist())

    is_whole_sheet = sheet.header == 0 and sheet.body == list(range(1, len(grid.values))) and grid.is_first
    is_plain = is_whole_sheet and not spellings and sheet.columns == list(range(len(sheet.columns)))
    return TableFile(frame, file_bytes, None if is_plain else plain_bytes, verbatim.codes)


def _as_spelled(frame: pd.DataFrame, spellings: Spellings) -> pd.DataFrame:
    spelled = frame.copy(deep=False)
    for name, column in frame.items():
        if column.dtype.kind == "f" and column.hasnans and _is_whole(column.dropna()):
            column = spelled[name] = column.astype("Int64")  # Only the gaps made these whole numbers floats.
        if name in spellings:
            spelled[name] = column.astype(object).map(spellings[name].write, na_action="ignore")
    return spelled


def _is_whole(column: "pd.Series[float]") -> bool:
    return bool((column.abs() < 2**53).all() and (column % 1 == 0).all())
