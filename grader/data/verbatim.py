"""Cells whose text pandas does not keep, such as `02134` or the category `None`. An altered file must keep it."""

import re
from collections.abc import Hashable
from functools import cached_property

import pandas as pd

from grader.sheets.sheet import Sheet

_PADDED = re.compile(r"0\d+")
_WORDS_READ_AS_MISSING = {"None", "NA", "N/A", "n/a", "null", "NULL", "nan", "NaN", "<NA>"}


class Verbatim:
    """`places` are the sheet's columns, one for each of the frame's. The sheet's first rows say which matter."""

    def __init__(self, sheet: Sheet, frame: pd.DataFrame, places: list[int]) -> None:
        self._sheet, self._frame = sheet, frame
        self._places: dict[Hashable, int] = {}
        self.codes: set[Hashable] = set()  # Columns of digits that are no quantity, as their leading zeros show.
        rows = sheet.grid.sample[sheet.header + 1 :]
        for (name, column), place in zip(frame.items(), places, strict=True):
            cells = {row[place] for row in rows if place < len(row)}
            if column.dtype.kind in "if" and any(map(_PADDED.fullmatch, cells)):
                self.codes.add(name)
            if name in self.codes or (column.dtype.kind == "O" and cells & _WORDS_READ_AS_MISSING):
                self._places[name] = place

    def restored(self, altered: pd.DataFrame) -> pd.DataFrame:
        """The frame with those columns as text again."""
        restored = altered.copy(deep=False)
        for name, texts in self._texts.items():
            original, column = self._frame[name], altered[name]
            if column.isna().equals(original.isna()):  # No row was dropped, so each gap keeps its own spelling.
                gaps: str | pd.Series[str] = texts
            else:
                gaps = "".join(texts[original.isna()].mode()[:1])
            spelling = dict(zip(original.dropna(), texts[original.notna()], strict=True))
            restored[name] = column.astype(object).map(spelling).astype(object).where(column.notna(), gaps)
        return restored

    @cached_property
    def _texts(self) -> dict[Hashable, "pd.Series[str]"]:
        sheet = self._sheet
        texts = {name: [sheet.cell(row, place) for row in sheet.body] for name, place in self._places.items()}
        return {name: pd.Series(cells, dtype=object) for name, cells in texts.items() if len(cells) == len(self._frame)}
