"""Which LMS exported a sheet, which of its columns identify students, and which hold grades."""

import re
import unicodedata
from dataclasses import dataclass

from grader.sheets.numbers import read_number
from grader.sheets.sheet import Sheet

_CANVAS_COLUMN = re.compile(r"(?P<title>.+) \(\d+\)", re.DOTALL)
_BLACKBOARD_COLUMN = re.compile(
    r"(?P<title>.+?)\s*\[[^][:]+:\s*(?P<computed>[^][\d]*)(?P<points>\d[\d.,]*)\s*(?P<display>[^][]*)\]\s*\|\s*\d+"
)
_BRIGHTSPACE_COLUMN = re.compile(r"(?P<title>.+) Points Grade\s*(<.*?MaxPoints:\s*(?P<points>\d[\d.,]*).*>)?", re.I)
_MOODLE_COLUMN = re.compile(r"[^:]+:\s(?P<title>.+) \((?!Percentage|Letter)\w+\)", re.IGNORECASE)
_PARTICIPANT = re.compile(r"\D+(\d+)")
_NOT_POINTS = ("percentage", "letter", "text", "completeincomplete")


def words(text: str) -> list[str]:
    """The words of a name or heading, whatever its case, accents and punctuation."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare)


def fold(text: str) -> str:
    return "".join(words(text))


@dataclass(frozen=True)
class GradeColumn:
    place: int
    title: str
    points: float | None = None
    refusal: str = ""  # Why points cannot be written here.


@dataclass(frozen=True)
class Export:
    lms: str | None  # None for the instructor's own list.
    rows: list[int]  # Those of students.
    grades: list[GradeColumn]
    key: int | None = None  # The column with the very number that this LMS's downloads carry.
    name: int | None = None  # Where position shows it; otherwise it is known by its heading.


def recognise(sheet: Sheet) -> Export:
    return _canvas(sheet) or _moodle_worksheet(sheet) or _by_grade_headings(sheet)


def key_in(cell: str) -> str:
    """The number in Moodle's "Participant 123", in whatever language."""
    found = _PARTICIPANT.fullmatch(cell)
    return found[1] if found else cell


def _canvas(sheet: Sheet) -> Export | None:
    headings = [fold(name) for name in sheet.names]
    if not ({"id", "section"} <= set(headings) and {"student", "studentname", "lastname"} & set(headings)):
        return None
    key = headings.index("id")
    found = {place: match for place, name in enumerate(sheet.names) if (match := _CANVAS_COLUMN.fullmatch(name))}
    maxima = next((row for row in sheet.body[:5] if "pointspossible" in fold("".join(sheet.grid.rows[row]))), None)
    if maxima is None and "sisloginid" not in headings and not found:
        return None
    grades = [
        GradeColumn(place, match["title"], None if maxima is None else read_number(sheet.cell(maxima, place)))
        for place, match in found.items()
    ]
    return Export("Canvas", [row for row in sheet.body if sheet.cell(row, key)], grades, key)


def _moodle_worksheet(sheet: Sheet) -> Export | None:
    headings = [fold(name) for name in sheet.names]
    if not sheet.body:
        return None
    if {"identifier", "grade"} <= set(headings) and {"maximumgrade", "lastmodifiedgrade"} & set(headings):
        key, grade, name = headings.index("identifier"), headings.index("grade"), None
        maximum = headings.index("maximumgrade") if "maximumgrade" in headings else None
    else:
        # The headings are translated, but the order is not: identifier, name, ..., grade, maximum, ..., two dates.
        key = sheet.columns[0]
        maximum = next((place for place in sheet.columns[2:] if _is_maximum(sheet, place)), None)
        if maximum is None or not all(_PARTICIPANT.fullmatch(sheet.cell(row, key)) for row in sheet.body):
            return None
        grade, name = maximum - 1, key + 1
    points = None if maximum is None else read_number(sheet.cell(sheet.body[0], maximum))
    refusal = "it is marked on a scale of words. Set the assignment's grade type to Point" * ("scale" in headings)
    return Export("Moodle", sheet.body, [GradeColumn(grade, sheet.names[grade], points, refusal)], key, name)


def _is_maximum(sheet: Sheet, place: int) -> bool:
    """One number for everyone, then a yes or no, then a heading like "Last modified (grade)"."""
    cells = {sheet.cell(row, place) for row in sheet.body}
    return (
        len(cells) == 1
        and bool(read_number(cells.pop()))
        and all(sheet.cell(row, place + 1).isalpha() for row in sheet.body)
        and any(name.endswith(")") for name in sheet.names[place + 2 : place + 4])
    )


def _by_grade_headings(sheet: Sheet) -> Export:
    blackboard, brightspace, moodle = [], [], []
    for place, name in enumerate(sheet.names):
        if found := _BLACKBOARD_COLUMN.fullmatch(name):
            refusal = f"it is shown as {found['display']}. Set its display to Score, and download it again"
            if not found["computed"]:  # A total says "up to".
                in_points = fold(found["display"]) not in _NOT_POINTS
                points = read_number(found["points"])
                blackboard.append(GradeColumn(place, found["title"], points, "" if in_points else refusal))
        elif found := _BRIGHTSPACE_COLUMN.fullmatch(name):
            brightspace.append(GradeColumn(place, found["title"], read_number(found["points"] or "")))
        elif found := _MOODLE_COLUMN.fullmatch(name):
            moodle.append(GradeColumn(place, found["title"]))
    for lms, grades in (("Blackboard", blackboard), ("Brightspace", brightspace), ("Moodle", moodle)):
        if grades:
            return Export(lms, sheet.body, grades)
    return Export(None, sheet.body, [])
