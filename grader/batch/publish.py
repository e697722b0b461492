"""From saved results to everything that the instructor hands on: grades, pages, the report and the gradebook."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from msgspec.structs import replace

from grader.batch.adjustments import read_adjustments
from grader.batch.folder import BatchSettings, ResultsFolder, page_names
from grader.batch.policy import grade_as_partner, grade_of
from grader.batch.records import Record, encode
from grader.errors import GraderError
from grader.exercise.spec import Exercise
from grader.files import replace_file, replacing
from grader.lms import gradebook
from grader.lms.roster import read_roster
from grader.report.class_report import render_report
from grader.report.feedback import render_feedback
from grader.report.grades import Grade, GradeTable
from grader.report.summary import Group, ReportEntry, summarize
from grader.report.wording import Wording
from grader.result import QuestionResult


@dataclass
class BatchTotals:
    """What to tell the instructor at the end."""

    passed: int = 0
    failed: int = 0
    without_verdict: list[tuple[str, str]] = field(default_factory=list)  # Each student, and why.
    states: dict[str, list[str]] = field(default_factory=dict)  # The students in each state but "graded".
    notes: list[str] = field(default_factory=list)
    lessons: list[Group] = field(default_factory=list)
    flagged: int = 0


class Publisher:
    """Reads the instructor's files when it is made, so that a fault in one stops the run before any grading."""

    def __init__(self, folder: ResultsFolder, settings: BatchSettings, exercise: Exercise, wording: Wording) -> None:
        self._folder, self._settings, self._exercise, self._wording = folder, settings, exercise, wording
        self.adjustments = read_adjustments(folder.adjustments, exercise)
        self._book = None
        if settings.gradebook:
            if Path(settings.gradebook).resolve() == folder.filled_gradebook(settings.gradebook).resolve():
                raise GraderError(f"{settings.gradebook} is the filled copy; give the gradebook that the LMS exported")
            titles = (exercise.title, exercise.id)
            self._book = gradebook.read_gradebook(
                Path(settings.gradebook), column=settings.column, titles=titles, out_of=settings.out_of
            )
        self._roster = read_roster(Path(settings.roster)) if settings.roster else self._book and self._book.roster
        self._partners = {id: own.partner for id, own in self.adjustments.students.items() if own.partner}
        questions = tuple(question for question in exercise.questions if question.id not in self.adjustments.drop)
        self._counted = dataclasses.replace(exercise, questions=questions)

    def listed_ids(self, names: Mapping[str, str]) -> dict[str, str]:
        """Each student's id on the class list, by their id in the download."""
        found = self._roster.match(names).found if self._roster else {}
        return {id: student.id for id, student in found.items()}

    def publish(self, names: Mapping[str, str], records: Iterable[Record]) -> BatchTotals:
        """`names` has each student of `records`. Pages are written as the records come, while grading goes on."""
        outcome = BatchTotals()
        table = GradeTable([question.id for question in self._counted.questions])
        scores: list[gradebook.Grade] = []
        pages = page_names(dict.fromkeys([*names, *self._partners]))
        self._folder.feedback.mkdir(exist_ok=True)
        for stale in {page.name for page in self._folder.feedback.glob("*.html")}.difference(pages.values()):
            (self._folder.feedback / stale).unlink()

        def entries(results: BinaryIO) -> Iterator[ReportEntry]:
            for record, grade in self._grades(names, records):
                results.write(encode(record) + b"\n")
                table.add(grade)
                _count(outcome, record, grade)
                if self._book and (grade.score is not None or record.state != "missing"):
                    scores.append(gradebook.Grade(record.student, record.name, grade.score))
                page = pages.get(record.student)
                if page:
                    self._write_page(page, grade)
                yield _entry(grade, page)

        with replacing(self._folder.results) as results:
            summary = summarize(self._counted, entries(results))
        outcome.lessons, outcome.flagged = summary.lessons, summary.flagged
        replace_file(self._folder.path / "grades.csv", table.content())
        replace_file(self._folder.path / "report.html", render_report(self._wording, summary).encode())
        if strangers := set(self.adjustments.students).difference(student.id for student in summary.students):
            outcome.notes.append(f"adjustments.toml names students who are not here: {', '.join(sorted(strangers))}")
        outcome.notes += self._fill_gradebook(scores)
        return outcome

    def _grades(self, names: Mapping[str, str], records: Iterable[Record]) -> Iterator[tuple[Record, Grade]]:
        """A student who is credited with a partner's work comes last, when that work has been graded."""
        kept: dict[str, tuple[Record, Grade]] = {}
        for record, grade in self._own_grades(names, records):
            if record.student in self._partners or record.student in self._partners.values():
                kept[record.student] = record, grade
            if record.student not in self._partners:
                yield record, grade
        for student, partner in self._partners.items():
            record, own = kept.get(student) or (self._missing(student, ""), None)
            if partner not in kept or kept[partner][0].state == "missing":
                grade = own or grade_of(record, self.adjustments, self._wording)
                yield record, replace(grade, review=(*grade.review, f"Their partner, {partner}, handed nothing in."))
            else:
                name = own.name if own else ""
                yield record, grade_as_partner(student, name, kept[partner][0], self.adjustments, self._wording)

    def _own_grades(self, names: Mapping[str, str], records: Iterable[Record]) -> Iterator[tuple[Record, Grade]]:
        matches = self._roster.match(names) if self._roster else None
        for record in records:
            grade = grade_of(record, self.adjustments, self._wording)
            if matches and record.student in matches.found:
                grade = replace(grade, name=matches.found[record.student].name or grade.name)
            elif matches:
                reason = f"Not found in the class list: {matches.unmatched[record.student]}."
                grade = replace(grade, review=(*grade.review, reason))
            yield record, grade
        for student in matches.missing if matches else ():
            if student.id not in names:  # Else the id has a row already, which says why it matched nobody.
                record = self._missing(student.id, student.name)
                yield record, grade_of(record, self.adjustments, self._wording)

    def _missing(self, student: str, name: str) -> Record:
        exercise = self._exercise
        questions = tuple(QuestionResult(q.id, "ungraded", None, q.points, "missing", "") for q in exercise.questions)
        return Record(
            exercise.id,
            "ungraded",
            None,
            exercise.max_score,
            questions,
            student=student,
            name=name,
            file=None,
            state="missing",
        )

    def _write_page(self, name: str, grade: Grade) -> None:
        title = f"{self._exercise.title} ({grade.name or grade.student})"
        page = render_feedback(self._wording, grade.result, "page", title=title)
        with open(f"{self._folder.feedback}/{name}", "wb") as file:  # noqa: PTH123  A Path costs more than the write.
            file.write(page.encode())

    def _fill_gradebook(self, scores: list[gradebook.Grade]) -> list[str]:
        if not (self._book and self._settings.gradebook):
            return []
        filled = self._book.fill(scores, self._counted.max_score)
        path = self._folder.filled_gradebook(self._settings.gradebook)
        replace_file(path, filled.content)
        blank = sum(score.score is None for score in scores)
        step = f"Upload {path} to {self._book.lms}." if filled.written else f"{path} has nothing to upload yet."
        return [
            f"{step} Grades written in the column {self._book.column!r}: {filled.written}.",
            *([f"Left as they were, since they have no final score yet: {blank}."] if blank else []),
            *filled.notes,
        ]


def _count(outcome: BatchTotals, record: Record, grade: Grade) -> None:
    if grade.state != "graded":
        outcome.states.setdefault(grade.state, []).append(grade.student)
    if record.state == "missing":
        return
    if grade.result.status == "ungraded":
        outcome.without_verdict.append((grade.student, record.fault or ""))
    outcome.passed += grade.result.status == "passed"
    outcome.failed += grade.result.status == "failed"


def _entry(grade: Grade, page: str | None) -> ReportEntry:
    result = None if grade.state == "missing" and grade.score is None else grade.result
    states = [grade.state] * (grade.state != "graded") + ["late"] * bool(grade.days_late)
    link = page and f"feedback/{quote(page)}"
    return ReportEntry(grade.student, result, grade.name, link, ", ".join(states), grade.review)
