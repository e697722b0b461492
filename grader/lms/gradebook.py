"""Fills in one column of the instructor's own exported gradebook, and leaves every other cell as it was."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import GraderError
from grader.lms.layouts import Export, GradeColumn, fold, recognise, words
from grader.lms.roster import Matches, Roster, identity_columns
from grader.sheets.numbers import decimal_marks, read_number
from grader.sheets.sheet import Sheet, open_sheet
from grader.sheets.text import TextGrid

_EXCUSED = ("ex", "excused", "exempt", "na")
_MOST_LISTED = 20


@dataclass(frozen=True)
class Grade:
    id: str  # As the download gives it.
    name: str
    score: float | None  # None leaves the student's cell alone.


@dataclass(frozen=True)
class Filled:
    content: bytes
    written: int
    notes: tuple[str, ...]  # For the instructor to read before uploading.
    matches: Matches


class Gradebook:
    def __init__(self, sheet: Sheet, column: str | None, titles: Sequence[str], out_of: float | None) -> None:
        self._sheet, self._export = sheet, recognise(sheet)
        self.roster = Roster(sheet, self._export)
        self.lms = self._export.lms or "your gradebook"
        self._target = _choose(sheet, self._export, column, titles)
        self.column = sheet.names[self._target.place]
        self._points = self._target.points or out_of
        where = f"{sheet.grid.path}: the column {self.column!r}"
        if self._target.refusal:
            raise GraderError(f"{where} cannot take points: {self._target.refusal}.")
        if out_of is not None and not (math.isfinite(out_of) and out_of > 0):
            raise GraderError(f"--out-of must be a positive number, not {out_of:g}.")
        if out_of and out_of != self._points:
            raise GraderError(f"{where} is out of {self._points:g}, not {out_of:g}. Leave out --out-of.")
        if self._export.lms and not self._points:
            raise GraderError(f"{where} does not say how many points it is out of. Say so, as in --out-of 100.")

    def fill(self, grades: Iterable[Grade], max_score: float) -> Filled:
        """The file with each score, scaled from `max_score` to the column's points."""
        by_id = {grade.id: grade for grade in grades}
        matches = self.roster.match({grade.id: grade.name for grade in by_id.values()})
        place, decimal = self._target.place, self._decimal_mark()
        changes: dict[int, dict[int, str | float]] = {}
        written, excused, replaced = 0, [], []
        for id, student in matches.found.items():
            score, who = by_id[id].score, student.name or student.id
            if score is None or max_score <= 0:
                continue
            cells = {row: self._sheet.cell(row, place) for row in student.rows}
            if any(fold(cell) in _EXCUSED for cell in cells.values()):
                excused.append(who)
                continue
            written += 1
            points = round(score / max_score * (self._points or max_score) + 1e-9, 2)  # A half goes up.
            for row, cell in cells.items():
                before = read_number(cell)
                if before != points:
                    spelled = f"{points:.2f}".rstrip("0").rstrip(".").replace(".", decimal or ".")
                    changes[row] = {place: spelled if decimal else points}
                    if before is not None:
                        replaced.append(f"{who} ({cell} to {spelled})")
        unmatched = [f"{f'{by_id[id].name} {id}'.strip()} ({why})" for id, why in matches.unmatched.items()]
        notes = [
            *_listed("Not matched to a row of the gradebook, so enter these by hand", unmatched),
            *_listed("Excused, so left as they were", excused),
            *_listed("Earlier grades replaced", replaced),
        ]
        if not self._points:
            notes.append(f"The scores are out of {max_score:g}; --out-of scales them.")
        return Filled(self._sheet.grid.edited(changes), written, tuple(notes), matches)

    def _decimal_mark(self) -> str | None:
        """The file's own, since an LMS reads numbers in the instructor's language. None where cells hold numbers."""
        grid = self._sheet.grid
        if not isinstance(grid, TextGrid):
            return None
        marks = (decimal_marks(cell) for row in self._sheet.body for cell in grid.rows[row])
        return next((mark.pop() for mark in marks if len(mark) == 1), "," if grid.separator == ";" else ".")


def read_gradebook(
    path: Path, *, column: str | None = None, titles: Sequence[str] = (), out_of: float | None = None
) -> Gradebook:
    """The column to fill is the one that `column` names, else the one with one of the exercise's `titles`."""
    return Gradebook(open_sheet(path), column, titles, out_of)


def _choose(sheet: Sheet, export: Export, wanted: str | None, titles: Sequence[str]) -> GradeColumn:
    columns = export.grades
    if export.lms is None:
        taken = identity_columns(sheet)
        columns = [GradeColumn(place, name) for place, name in enumerate(sheet.names) if name and place not in taken]
    if not columns:
        raise GraderError(f"{sheet.grid.path}: there is no column of grades. Add the assignment, then export again.")
    if wanted:
        choices = [
            [column for column in columns if sheet.names[column.place] == wanted.strip()],
            [column for column in columns if fold(wanted) in (fold(column.title), fold(sheet.names[column.place]))],
            [column for column in columns if _mentions(sheet.names[column.place], wanted)],
        ]
    else:
        # A looser likeness must not cost anyone a grade that is already there.
        empty = [c for c in columns if all(read_number(sheet.cell(row, c.place)) is None for row in export.rows)]
        is_worksheet = export.lms == "Moodle" and export.key is not None
        choices = [
            [column for column in columns if fold(column.title) in map(fold, titles)],
            [c for c in empty if any(len(words(title)) > 1 and _mentions(c.title, title) for title in titles)],
            columns if is_worksheet else empty if export.lms and len(columns) == 1 else [],
        ]
    fitting = next(filter(None, choices), [])
    if len(fitting) == 1:
        return fitting[0]
    names = " or ".join(map(repr, [wanted] if wanted else dict.fromkeys(titles)))
    about = f"{len(fitting) or 'no'} columns of grades match {names or 'the exercise'}"
    listed = "".join(f"\n  {sheet.names[column.place]!r}" for column in fitting or columns)
    raise GraderError(f"{sheet.grid.path}: {about}. Choose one of these with --column:{listed}")


def _mentions(heading: str, text: str) -> bool:
    return f" {' '.join(words(text))} " in f" {' '.join(words(heading))} "


def _listed(label: str, items: Sequence[str]) -> list[str]:
    more = f"; and {len(items) - _MOST_LISTED} more" * (len(items) > _MOST_LISTED)
    return [f"{label} ({len(items)}): {'; '.join(items[:_MOST_LISTED])}{more}."] if items else []
