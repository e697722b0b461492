"""What a class's results add up to: results in, plain data out."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.exercise.spec import Exercise, Question
from grader.report.prompt import render_prompt
from grader.result import QuestionResult, Result

_GROUPS_SHOWN = 8
_LESSONS = 3
_BANDS = 10
_LONGEST_BLOCK = 3000  # Characters. Longer code may have been cut short.


class ReportEntry(NamedTuple):
    student: str
    result: Result | None  # None when nothing was handed in.
    name: str = ""
    link: str | None = None  # The address of the student's own page.
    state: str = ""  # Shown beside the score, such as "late".
    review: tuple[str, ...] = ()  # Reasons to look, besides those in the result.


class StudentRow(msgspec.Struct, frozen=True):
    id: str
    name: str
    link: str | None
    score: float | None
    state: str


class Group(msgspec.Struct):
    """The students whose answers to a question went wrong in one way."""

    question: str
    anchor: str
    summary: str  # Completes "14 students ...".
    diagnosis: str | None
    code: str
    message: str  # What the author of `code` was told.
    students: list[StudentRow]

    @property
    def mistake_block(self) -> str | None:
        """The sample as a block for the exercise file, if it computes a value for other answers to be matched with."""
        code = re.sub(r"(?m)^[%!][%a-z].*\n?", "", self.code).rstrip()  # Magics are not Python.
        if self.diagnosis not in ("wrong-value", "known-mistake") or not 0 < len(code) <= _LONGEST_BLOCK:
            return None
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
        return f'{fence}python mistake hint="Look again at how you worked this out."\n{code}\n{fence}'


class Response(msgspec.Struct, frozen=True):
    student: StudentRow
    text: str
    score: float | None


class QuestionSummary(msgspec.Struct):
    id: str
    ask: str  # In HTML: the end of the prompt, which is where it says what to do.
    points: float
    manual: bool
    model_answer: str  # Of a written question.
    scored: int = 0
    passed: int = 0
    unanswered: int = 0
    earned: float = 0
    groups: list[Group] = []  # The largest first.
    other_wrong: int = 0
    responses: list[Response] = []

    @property
    def unmarked(self) -> int:
        return sum(response.score is None for response in self.responses)


class Flag(msgspec.Struct, frozen=True):
    reason: str
    students: list[StudentRow]


class ClassSummary(msgspec.Struct, frozen=True):
    title: str
    max_score: float
    students: list[StudentRow]
    scored: int
    mean: float | None
    median: float | None
    bands: list[int]  # How many scored 0-9%, 10-19% and so on; the last holds those with full marks.
    questions: list[QuestionSummary]
    lessons: list[Group]  # The mistakes that most students share.
    flags: list[Flag]
    missing: list[StudentRow]

    @property
    def flagged(self) -> int:
        return len({student.id for flag in self.flags for student in flag.students})

    @property
    def hardest(self) -> QuestionSummary | None:
        missed = (q for q in self.questions if q.passed < q.scored and not q.unmarked)
        return min(missed, key=lambda question: question.passed / question.scored, default=None)


def summarize(exercise: Exercise, entries: Iterable[ReportEntry]) -> ClassSummary:
    """Reads `entries` once, and keeps of each result only what the report shows."""
    tallies = {
        question.id: _Tally(question, place, exercise.path.parent) for place, question in enumerate(exercise.questions)
    }
    students, missing = [], []
    flags: dict[str, list[StudentRow]] = {}
    bands: Counter[int] = Counter()
    for entry in entries:
        result = entry.result
        state = entry.state or ("missing" if result is None else "ungraded" if result.score is None else "")
        student = StudentRow(entry.student, entry.name, entry.link, result.score if result else None, state)
        students.append(student)
        if result is None:
            missing.append(student)
            continue
        bands.update(_band(result))
        reasons = [*filter(None, [result.fault]), *entry.review]
        for question in result.questions:
            if question.id in tallies:
                tallies[question.id].add(student, question)
                reasons += (f"{question.id}: {flag}" for flag in question.flags)
        for reason in reasons:
            flags.setdefault(reason, []).append(student)

    scores = [student.score for student in students if student.score is not None]
    questions = [tally.finish() for tally in tallies.values()]
    shared = [group for question in questions for group in question.groups if len(group.students) > 1]
    return ClassSummary(
        title=exercise.title,
        max_score=exercise.max_score,
        students=students,
        scored=len(scores),
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        bands=[bands[band] for band in range(_BANDS + 1)],
        questions=questions,
        lessons=sorted(shared, key=lambda group: -len(group.students))[:_LESSONS],
        flags=[Flag(reason, flagged) for reason, flagged in flags.items()],
        missing=missing,
    )


def _band(result: Result) -> list[int]:
    """Written answers that wait for a mark are not held against the score."""
    if result.score is None:
        return []
    waiting = sum(q.max_score for q in result.questions if q.score is None and q.diagnosis == "manual")
    marked = result.max_score - waiting
    return [min(_BANDS, int(_BANDS * result.score / marked + 1e-9)) if marked else _BANDS]


def _ask(question: Question, folder: Path) -> str:
    """The last paragraphs of the prompt, up to a few lines."""
    ask = ""
    for paragraph in reversed(re.split(r"\n\s*\n", question.prompt.strip())):
        if len(ask) > 80 or (ask and len(paragraph) > 300):
            break
        if not paragraph.startswith(("#", "![", "```", "|", "$$")):
            ask = f"{paragraph}\n\n{ask}"
    return "".join(render_prompt(ask, folder))  # A plain str, which msgspec can encode.


class _Tally:
    def __init__(self, question: Question, place: int, folder: Path) -> None:
        model_answer = question.solution.source if question.manual else ""
        self._summary = QuestionSummary(
            question.id, _ask(question, folder), question.points, question.manual, model_answer
        )
        self._place = place
        self._groups: list[Group] = []
        self._by_key: dict[str, Group] = {}

    def add(self, student: StudentRow, result: QuestionResult) -> None:
        summary = self._summary
        if summary.manual and (result.response or result.diagnosis == "manual"):
            summary.responses.append(Response(student, result.response or "", result.score))
        if result.score is None:
            return
        summary.scored += 1
        summary.earned += result.score
        if result.status == "passed":
            summary.passed += 1
        elif result.diagnosis == "unanswered":
            summary.unanswered += 1
        elif wrong := result.wrong_answer:
            # One slip computes different values for students whose earlier answers differ, but it is one lesson.
            keys = (wrong.group, f"{wrong.summary}\n{wrong.code}")
            if (group := self._by_key.get(keys[0]) or self._by_key.get(keys[1])) is None:
                anchor = f"wrong-{self._place}-{len(self._groups)}"
                group = Group(summary.id, anchor, wrong.summary, result.diagnosis, wrong.code, result.message, [])
                self._groups.append(group)
                self._by_key[keys[1]] = group
            elif 0 < len(wrong.code) < len(group.code):  # The shortest shows the mistake most plainly.
                group.summary, group.code, group.message = wrong.summary, wrong.code, result.message
            self._by_key[keys[0]] = group
            group.students.append(student)

    def finish(self) -> QuestionSummary:
        summary = self._summary
        summary.groups = sorted(self._groups, key=lambda group: -len(group.students))[:_GROUPS_SHOWN]
        shown = sum(len(group.students) for group in summary.groups)
        summary.other_wrong = summary.scored - summary.passed - summary.unanswered - shown
        return summary
