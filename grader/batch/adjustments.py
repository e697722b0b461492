"""adjustments.toml: what the instructor has decided. Grading reads it and never writes it, so it outlives regrading."""

import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from grader.errors import GraderError
from grader.exercise.spec import Exercise
from grader.files import replace_file

Points = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
Count = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, since ignoring it would give a wrong grade."""


class Mark(_Table, frozen=True):
    score: Points | None = None
    comment: str = ""
    work: str = ""  # The Record.work that the score was given for.


class StudentAdjustments(Mark, frozen=True):
    """Its own `score` replaces the total, late penalty and all."""

    questions: dict[str, Mark] = {}
    days_late: Count | None = None
    file: str | None = None
    partner: str | None = None  # The student whose hand-in counts for this one too.


class LatePolicy(_Table, frozen=True):
    due: Annotated[datetime, msgspec.Meta(tz=False)] | None = None  # On the clock of the LMS's file names.
    grace_minutes: Count = 0
    percent_per_day: Percent = 0
    max_percent: Percent = 100

    def days_late(self, submitted: datetime | None, flagged: bool) -> int:
        """Each day begun counts. Canvas says only that work was late, which is taken as the least: one day."""
        if self.due is None or submitted is None:
            return int(flagged)
        minutes = (submitted.replace(second=0) - self.due).total_seconds() / 60  # 23:59:30 is on time for 23:59.
        return math.ceil(minutes / (24 * 60)) if minutes > self.grace_minutes else 0

    def share_lost(self, days: int) -> float:
        return min(days * self.percent_per_day, self.max_percent) / 100


class Adjustments(_Table, frozen=True):
    version: Literal[1] = 1
    drop: tuple[str, ...] = ()
    zero_missing: bool = False
    late: LatePolicy = LatePolicy()
    students: dict[str, StudentAdjustments] = {}


def read_adjustments(path: Path, exercise: Exercise) -> Adjustments:
    return _parse(_text(path), path, exercise)


def change_adjustments(path: Path, exercise: Exercise, changes: Mapping[tuple[str, ...], object]) -> None:
    """Set each key, or remove it where the value is None, keeping the instructor's comments and layout."""
    import tomlkit

    text = _text(path) or "version = 1\n"
    _load(text, path)
    document = tomlkit.parse(text)
    for keys, value in changes.items():
        _set(document, keys, value)
    text = tomlkit.dumps(document)
    _parse(text, path, exercise)
    replace_file(path, text.encode())


def parse_due(due: str | date) -> datetime:
    """A day without a time means its last minute."""
    text = due if isinstance(due, str) else due.isoformat()
    try:
        if re.fullmatch(r"[\d-]{10}", text):
            return datetime.combine(date.fromisoformat(text), time(23, 59))
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise GraderError(f"the due date {text!r} is not like 2025-10-10 or '2025-10-10 17:00'") from None
    if moment.tzinfo:
        raise GraderError(f"give the due date {text!r} without a time zone, on the clock that the LMS shows you")
    return moment


def _set(table: Any, keys: Sequence[str], value: object) -> None:
    key, *deeper = keys
    if deeper:
        if key not in table:
            table[key] = {}
        _set(table[key], deeper, value)
        if not table[key]:
            del table[key]
    elif value is None:
        table.pop(key, None)
    else:
        table[key] = value


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise GraderError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def _load(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise GraderError(f"{path}: {error}") from None


def _parse(text: str, path: Path, exercise: Exercise) -> Adjustments:
    table = _load(text, path)
    if isinstance(late := table.get("late"), dict) and isinstance(late.get("due"), str | date):
        late["due"] = parse_due(late["due"])
    try:
        adjustments = msgspec.convert(table, Adjustments)
    except msgspec.ValidationError as error:
        raise GraderError(f"{path}: {error}") from None
    for student, own in adjustments.students.items():
        if own.partner and adjustments.students.get(own.partner, StudentAdjustments()).partner:
            raise GraderError(f"{path}: the partner of {student} must be the one who handed the work in")
    known = [question.id for question in exercise.questions]
    marked = (question for student in adjustments.students.values() for question in student.questions)
    if unknown := {*adjustments.drop, *marked}.difference(known):
        raise GraderError(f"{path}: {exercise.id} has no question {min(unknown)!r}; it has {', '.join(known)}")
    return adjustments
