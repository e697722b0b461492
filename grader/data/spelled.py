"""Turns columns that pandas left as text, because of how their numbers are spelled, into numbers."""

from collections.abc import Hashable

import pandas as pd

from grader.errors import GraderError
from grader.sheets.numbers import Spelling, decimal_marks
from grader.sheets.sheet import Sheet
from grader.sheets.text import TextGrid


def read_spelled_numbers(frame: pd.DataFrame, sheet: Sheet) -> dict[Hashable, Spelling]:
    """Converts such columns in place, and says how each was spelled."""
    texts, marks = {}, {}
    for name, column in frame.items():
        if column.dtype.kind == "O" and (found := _numbers_in(column.dropna())):
            texts[name], marks[name] = found
    sure = (possible for name, possible in marks.items() if not all(map(_is_ticked_boxes, texts[name])))
    evident = {mark for possible in sure if len(possible) == 1 for mark in possible}
    separator = sheet.grid.separator if isinstance(sheet.grid, TextGrid) else ""
    fractions = [name for name, column in frame.items() if column.dtype.kind == "f" and (column % 1 > 0).any()]
    if separator and "," in evident:
        # Beside decimal commas, 1.234 is a thousand and more, though pandas has read it as a fraction.
        for name in list(fractions):
            cells = [sheet.cell(row, sheet.columns[list(frame).index(name)]) for row in sheet.body]
            column = pd.Series(cells).where(frame[name].notna())
            if (found := _numbers_in(column.dropna())) and "," in found[1]:
                frame[name], texts[name], marks[name] = column, *found
                fractions.remove(name)
    if separator and fractions:
        evident.add(".")

    spellings = {}
    for name, possible in marks.items():
        if separator == "," and possible == {","} and (fractions or all(map(_is_ticked_boxes, texts[name]))):
            continue  # Beside decimal points, "1,2" is a list, such as the boxes ticked in a survey.
        if len(possible) > 1:
            possible = evident or ({","} if separator == ";" else possible)
        doubtful = next((text for text in texts[name] if "," in text or "." in text), None)
        if len(possible) > 1 and doubtful:
            raise _ambiguous(sheet, name, doubtful)
        spelling = spellings[name] = Spelling.of(texts[name], max(possible))
        positions, distinct = frame[name].factorize()
        plain = [spelling.plain(cell) if isinstance(cell, str) else cell for cell in distinct.tolist()]
        frame[name] = pd.api.extensions.take(pd.to_numeric(plain), positions, allow_fill=True)
    return spellings


def _is_ticked_boxes(text: str) -> bool:
    """Whether it may list options in their order, as "1,3" does, and so says nothing of the decimal mark."""
    options = text.split(",")
    return all(len(each) == 1 and each != "0" for each in options) and options == sorted(set(options))


def _numbers_in(column: "pd.Series[str]") -> tuple[list[str], set[str]] | None:
    """The distinct texts and the decimal marks that fit them all, if the column holds nothing but numbers."""
    if column.empty or not decimal_marks(str(column.iloc[0])):
        return None
    texts, possible = [], {".", ","}
    for cell in column.unique().tolist():
        if isinstance(cell, str):
            texts.append(cell)
            possible &= decimal_marks(cell)
        if not possible or not isinstance(cell, str | int | float):
            return None
    # Bare digits that pandas left as text are too long to be anything but ids.
    return None if all(text.isdigit() for text in texts) else (texts, possible)


def _ambiguous(sheet: Sheet, name: Hashable, text: str) -> GraderError:
    row = next(row for row in sheet.body if any(sheet.cell(row, column) == text for column in sheet.columns))
    whole, fraction = text.replace(",", "").replace(".", ""), text.replace(",", ".")
    return GraderError(
        f"{sheet.grid.place(row)}: {text!r} in column {name!r} could be {whole} or {fraction}. "
        "Save the numbers with a decimal point and no thousands separator."
    )
