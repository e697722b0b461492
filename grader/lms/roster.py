"""A class list, and which of its students handed in which work."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import GraderError
from grader.lms.layouts import Export, fold, key_in, recognise, words
from grader.sheets.sheet import Sheet, open_sheet

# Headings, folded. The ids are in order of preference for a student's row in grades.csv.
_IDS = (
    re.compile(r"user(name)?|login(id|name)?|netid|nombredeusuario|benutzername|anmeldename|nomdutilisateur"),
    re.compile(r"(student|user|school|org|orgdefined)?(id|identifier|number|no|idnumber)|sid|uid|matrikelnummer"),
    re.compile(r"sis(user|login)?id|integrationid"),
)
_EMAIL = re.compile(r"(student|school)?e?mail(address)?")
_FULL = re.compile(r"(student|full|display|sortable)?name|students?|learner|pupil|nombrecompleto|nomcomplet")
_FIRST = re.compile(r"(student)?(first|given|fore)(names?)?|vorname|prenom|nombre|nome|voornaam")
_LAST = re.compile(r"(student)?(last|family|sur)(name)?|nachname|nom(defamille)?|apellidos?|sobrenome|achternaam")
_CANVAS_TEST_STUDENT = ("studenttest", "teststudent")


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    email: str
    ids: tuple[str, ...]  # Everything that identifies them: numbers, logins, the email address.
    rows: tuple[int, ...]  # Where they are in the sheet; a student in two sections may be listed twice.


@dataclass(frozen=True)
class Matches:
    found: dict[str, Student]  # By the id that the work came with.
    unmatched: dict[str, str]  # For each other id, why not.
    missing: tuple[Student, ...]  # Those to whom none of the work could belong.


class Roster:
    def __init__(self, sheet: Sheet, export: Export) -> None:
        self._export = export
        self.students = _students(sheet, export)
        self._by_own_id = _index(self.students, lambda student: [_id_key(student.id)])
        self._by_id = _index(self.students, lambda student: map(_id_key, student.ids))
        self._by_mailbox = _index(self.students, lambda s: [_id_key(id.split("@")[0]) for id in s.ids if "@" in id])
        self._by_name = _index(self.students, lambda student: _name_keys(student.name))

    def match(self, work: Mapping[str, str]) -> Matches:
        """`work` maps each id in a download to the name that came with it, if any. Nothing is guessed."""
        unmatched: dict[str, str] = {}
        claims: dict[Student, list[tuple[bool, str]]] = defaultdict(list)
        possible: set[Student] = set()
        for id, name in work.items():
            by_id = self._with_id(id, name)
            candidates = by_id or self._by_name.get(fold(name or id), [])
            possible.update(candidates)
            if not candidates:
                unmatched[id] = (
                    "no student has this id or name" if self._by_name else "the list has no such id, and no names"
                )
            elif len(candidates) > 1:
                unmatched[id] = f"{len(candidates)} students have this {'id' if by_id else 'name'}"
            elif not by_id and self._is_keyed(id, name):
                unmatched[id] = "the student of this name has another id; is the export for another assignment?"
            else:
                claims[candidates[0]].append((bool(by_id), id))
        found = {}
        for student, claimants in claims.items():
            strongest = [id for by_id, id in claimants if by_id] or [id for _, id in claimants]
            for _, id in claimants:
                if strongest == [id]:
                    found[id] = student
                else:
                    unmatched[id] = f"other work also matches {student.name or student.id}"
        missing = [student for student in self.students if student not in possible]
        if self._export.lms == "Canvas":
            missing = [student for student in missing if fold(student.name) not in _CANVAS_TEST_STUDENT]
        return Matches(found, unmatched, tuple(missing))

    def _is_keyed(self, id: str, name: str) -> bool:
        """Whether the work is from this LMS's download and the sheet has the same numbers, which then decide alone."""
        return self._export.key is not None and id.isdigit() and bool(name)

    def _with_id(self, id: str, name: str) -> list[Student]:
        key = _id_key(id)
        if self._is_keyed(id, name):
            return self._by_own_id.get(key, [])
        students = self._by_own_id.get(key) or self._by_id.get(key) or self._by_mailbox.get(key, [])
        if id.isdigit() and name:
            # Moodle and Brightspace number their downloads in their own way, which may hit a school's id by chance.
            namesakes = self._by_name.get(fold(name))
            return [s for s in students if (s in namesakes if namesakes else _could_be(name, s.name))]
        return students


def read_roster(path: Path) -> Roster:
    """Reads a plain class list, or a gradebook exported from Canvas, Moodle, Blackboard or Brightspace."""
    sheet = open_sheet(path)
    return Roster(sheet, recognise(sheet))


def identity_columns(sheet: Sheet) -> set[int]:
    return {place for pattern in (*_IDS, _EMAIL, _FULL, _FIRST, _LAST) for place in _headed(sheet, pattern)}


def _headed(sheet: Sheet, pattern: re.Pattern[str]) -> list[int]:
    return [place for place, name in enumerate(sheet.names) if pattern.fullmatch(fold(name))]


def _students(sheet: Sheet, export: Export) -> tuple[Student, ...]:
    emails = _headed(sheet, _EMAIL) or _columns_of_addresses(sheet, export.rows)
    ids = [place for pattern in _IDS for place in _headed(sheet, pattern) if place != export.key] + emails
    first, last, full = (_headed(sheet, pattern)[:1] for pattern in (_FIRST, _LAST, _FULL))
    names = first + last if first and last else first + full + last
    if export.name is not None:
        names = [export.name]
    if not (ids or names or export.key is not None):
        raise GraderError(
            f"{sheet.grid.place(sheet.header)}: no column says who the students are. "
            "The first row must have a heading such as ID, Username, Email or Name."
        )
    students: dict[object, Student] = {}
    for row in export.rows:
        known = [] if export.key is None else [key_in(sheet.cell(row, export.key))]
        known = [id for id in known + [sheet.cell(row, place).lstrip("#") for place in ids] if fold(id)]
        name = " ".join(" ".join(sheet.cell(row, place) for place in names).split())
        if known or fold(name):
            student = Student(
                (known or [name])[0], name, sheet.cell(row, emails[0]) if emails else "", tuple(known), ()
            )
            identity = student if known else row
            students[identity] = replace(student, rows=(*students.get(identity, student).rows, row))
    if not students:
        raise GraderError(f"{sheet.grid.place(sheet.header)}: there are headings, but no students under them.")
    return tuple(students.values())


def _columns_of_addresses(sheet: Sheet, rows: Sequence[int]) -> list[int]:
    """The column of email addresses under a heading in any language; not one that students share, like a teacher's."""
    for place, heading in enumerate(sheet.names):
        cells = [cell for row in rows if (cell := sheet.cell(row, place))]
        if cells and "@" not in heading and all("@" in cell for cell in cells) and len(set(cells)) > len(cells) / 2:
            return [place]
    return []


def _index(students: Iterable[Student], keys: Callable[[Student], Iterable[str]]) -> dict[str, list[Student]]:
    index = defaultdict(list)
    for student in students:
        for key in set(keys(student)) - {""}:
            index[key].append(student)
    return dict(index)


def _id_key(id: str) -> str:
    """Spreadsheets drop a number's leading zeros, and may add ".0"."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", id)
    return number[1] if number else id.strip().casefold()


def _name_keys(name: str) -> list[str]:
    """The same for "Doe, Jane", "Jane Doe" and Canvas's "doejane"."""
    parts = words(name)[:12]
    return ["".join(parts[turn:] + parts[:turn]) for turn in range(len(parts))]


def _could_be(name: str, listed: str) -> bool:
    return not listed or any(len(word) > 2 and word in fold(name) for word in words(listed))
