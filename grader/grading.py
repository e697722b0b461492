"""The grader of one exercise. The command line, the Python API, the server and the LMS hooks all come through here."""

import base64
import functools
import threading
from dataclasses import dataclass
from pathlib import Path

import msgspec

from grader.compare.problem import problem
from grader.errors import GraderError, SandboxError
from grader.evidence.limits import MAX_CELLS, MAX_SOURCE_CHARACTERS
from grader.evidence.record import NETWORK, PROCESSES, SETUP, Evidence, Site
from grader.evidence.requests import Plan, Source
from grader.exercise.analysis import code_lines
from grader.exercise.spec import Exercise, Question
from grader.expect.author_errors import stopped
from grader.expect.from_solution import SolutionExpectations, expectations_of
from grader.feedback.errors import explain_failure
from grader.feedback.explanation import Explanation, explain, locate
from grader.judge.attempt import attempt_at
from grader.judge.carried import CarriedValues
from grader.judge.verdict import Scorer, Verdict
from grader.mistakes.naming import Mistakes
from grader.report.wording import Wording
from grader.result import Location, Output, QuestionResult, Result, RunResult, WrongAnswer
from grader.runner.modes import UNPROBED
from grader.runner.prepared import PreparedExercise
from grader.runner.runner import Runner
from grader.sandbox import Sandbox
from grader.submission.cells import Submission
from grader.submission.markers import without_otter

_STUDENTS_KEPT = 256  # Whose own solutions stay in memory, when each has their own data.
_MAX_QUOTED_CODE = 4000


@dataclass(frozen=True)
class AnswerKey:
    """All that is worked out once from the author's code, for one set of data."""

    expectations: SolutionExpectations
    scorer: Scorer
    mistakes: Mistakes


class Grader:
    """Thread-safe: to use several cores, call `grade` from several threads."""

    def __init__(self, exercise: Exercise, sandbox: Sandbox) -> None:
        self.exercise, self.sandbox = exercise, sandbox
        self.wording = Wording(exercise.path.parent)
        self._prepared = PreparedExercise.of(exercise, sandbox)
        self._lock = threading.Lock()
        self._answer_keys = functools.lru_cache(_STUDENTS_KEPT)(self._make_answer_key)

    def prepare(self) -> None:
        """Runs the solution now, so that an author's error is raised and not recorded in each result."""
        self.answer_key()

    def answer_key(self, student: str | None = None) -> AnswerKey:
        if self.exercise.personal and student is not None:
            return self._answer_keys(student)
        with self._lock:
            return self._answer_keys(None)

    def grade(self, work: str | Submission, *, student: str | None = None, hidden: bool = True) -> Result:
        """Never raises: a fault of ours or of the author's gives an ungraded result."""
        submission = Submission.from_script(work) if isinstance(work, str) else work
        if excess := _excess(submission):
            return self.ungraded(excess, diagnosis="unreadable")
        try:
            return self._grade(submission, self.answer_key(student), hidden)
        except GraderError as error:
            return self.ungraded(str(error))
        except Exception as error:
            return self.ungraded(f"a fault in the grader: {error!r}")

    def run(self, work: str | Submission, *, student: str | None = None) -> RunResult:
        """Runs the code without judging it."""
        submission = Submission.from_script(work) if isinstance(work, str) else work
        if excess := _excess(submission):
            return RunResult((), self.wording.say("checks.unreadable", cause=excess))
        cells = _sources(submission)
        evidence = _displayed(
            self._prepared.for_student(student), cells, Plan(display=True, pictures=tuple(range(len(cells))))
        )
        numbers = {index: cell.number for index, cell in enumerate(submission.cells)}
        outputs = tuple(
            Output(each.kind, each.text or _base64(each.png), each.rows, numbers.get(each.cell))
            for each in evidence.displays
        )
        if not evidence.failures:
            return RunResult(outputs)
        failure = evidence.failures[0]
        location = _locate(submission, cells, failure.site)
        source = "\n".join(cell.text for cell in cells)
        problems = explain_failure(
            failure, location.text if location else "", source, self.exercise.timeout, self.exercise.memory
        )
        return RunResult(outputs, self.wording.sentences(problems), location)

    def ungraded(self, fault: str, *, diagnosis: str = "grader-fault") -> Result:
        message = (
            self.wording.say("checks.unreadable", cause=fault)
            if diagnosis == "unreadable"
            else self.wording.say("checks.ungraded")
        )
        questions = tuple(
            QuestionResult(q.id, "ungraded", None, q.points, diagnosis, message) for q in self.exercise.questions
        )
        return Result(self.exercise.id, "ungraded", None, self.exercise.max_score, questions, fault=fault)

    def data_files(self, student: str | None = None) -> dict[str, bytes]:
        """The files of the working directory as this student gets them, by path."""
        datasets = self._datasets(student)
        copies = {data.also_at: datasets[data.file_name] for data in self.exercise.datasets.values() if data.also_at}
        return {name: path.read_bytes() for name, path in self.exercise.files.items()} | copies | datasets

    def _datasets(self, student: str | None) -> dict[str, bytes]:
        from grader.data.tables import altered_frames, read_table

        datasets, seed = self.exercise.datasets, self._prepared.for_student(student).personal
        tables = {variable: read_table(Path(data.path)) for variable, data in datasets.items()}
        frames = {variable: table.frame for variable, table in tables.items()}
        frames = frames if seed is None else altered_frames(tables, frames, seed)
        return {
            data.file_name: tables[variable].for_students(frames[variable], data.as_saved) or data.path.read_bytes()
            for variable, data in datasets.items()
        }

    def _make_answer_key(self, student: str | None) -> AnswerKey:
        expectations = expectations_of(self._prepared.for_student(student))
        return AnswerKey(expectations, Scorer(expectations), Mistakes(expectations))

    def _grade(self, submission: Submission, key: AnswerKey, hidden: bool) -> Result:
        expectations, cells = key.expectations, _sources(submission)
        prepared, marked = expectations.prepared, {cell.question for cell in cells}
        judged = [question for question in expectations.questions if question not in expectations.faults]
        snapshots = (
            "cell"
            if all(question.id in marked for question in expectations.questions)
            else "end"
            if len(expectations.questions) == 1
            else "statement"
        )
        with Runner(prepared, cells, msgspec.structs.replace(prepared.plan, snapshots=snapshots)) as runner:
            evidence, carried = _after_setup(runner.run(UNPROBED).evidence), CarriedValues()
            attempts = [attempt_at(expectations, question, runner) for question in judged]
            verdicts = [key.scorer.verdict(attempt, carried, hidden) for attempt in attempts]
            # Every score is settled before any mistake is looked for.
            explained = {each.attempt.question: (each, explain(each, key.mistakes)) for each in verdicts}
        told = [explanation for _, explanation in explained.values()]
        drawn = tuple(each.site[0] for each in told if each.is_plot and each.site)
        pictures = _displayed(prepared, cells[: max(drawn) + 1], Plan(pictures=drawn)) if drawn else Evidence()
        questions = tuple(
            self._result(submission, *explained[q], pictures) if q in explained else self._by_hand(q, submission, key)
            for q in self.exercise.questions
        )
        faults = dict.fromkeys(flag for q in questions if q.diagnosis == "cannot-run" for flag in q.flags)
        notes = [problem("checks.skipped", command=command) for command in dict.fromkeys(evidence.skipped[:5])]
        notes += [problem("checks.public_only")] if not hidden and self.exercise.has_hidden_checks else []
        return Result(
            self.exercise.id,
            "ungraded" if faults else "failed" if any(q.status == "failed" for q in questions) else "passed",
            None if faults else round(sum(question.score or 0 for question in questions), 10),
            self.exercise.max_score,
            questions,
            tuple(self.wording.sentences([note]) for note in notes),
            self.sandbox.confines(self._prepared.stage),
            " ".join(faults) or None,
        )

    def _result(
        self, submission: Submission, verdict: Verdict, told: Explanation, pictures: Evidence
    ) -> QuestionResult:
        attempt, question = verdict.attempt, verdict.attempt.question
        location = _locate(submission, attempt.runner.cells, told.site)
        message = self.wording.sentences(told.problems)
        if verdict.needs:
            flags = (_what_to_do(verdict.needs),)
            return QuestionResult(
                question.id, "ungraded", None, question.points, "cannot-run", message, location, None, flags
            )
        if not verdict.failed:
            return QuestionResult(
                question.id, "passed", verdict.score, question.points, None, message, location, flags=verdict.flags
            )
        figures = [
            each
            for each in pictures.displays
            if each.kind == "figure" and told.is_plot and told.site and each.cell == told.site[0]
        ]
        own_lines = [line for line in attempt.code.split("\n") if code_lines(line)]
        summary = self.wording.say(
            "summaries.of",
            diagnosis=told.diagnosis,
            problems=told.problems,
            line=location.text.strip() if location else "",
        )
        return QuestionResult(
            question.id,
            "failed",
            verdict.score,
            question.points,
            told.diagnosis,
            message,
            location,
            _base64(figures[-1].png) if figures else None,
            verdict.flags,
            WrongAnswer(told.group, summary, "\n".join(own_lines)[:_MAX_QUOTED_CODE]),
        )

    def _by_hand(self, question: Question, submission: Submission, key: AnswerKey) -> QuestionResult:
        """A written answer, or the code of a question whose value cannot be compared."""
        if fault := key.expectations.faults.get(question):
            own = [cell for cell in submission.cells if cell.question == question.id] or submission.cells
            code, message = "\n".join(cell.source for cell in own), self.wording.say("checks.not_comparable")
            result = QuestionResult(question.id, "ungraded", None, question.points, "manual", message, response=code)
            return msgspec.structs.replace(result, flags=(str(fault),))
        message, response = self.wording.say("checks.manual"), submission.written.get(question.id, "")
        return QuestionResult(question.id, "ungraded", None, question.points, "manual", message, response=response)


def _displayed(prepared: PreparedExercise, cells: tuple[Source, ...], plan: Plan) -> Evidence:
    """A run in a fresh process that is told nothing of the checks, so that all it shows may be shown."""
    return _after_setup(Runner(prepared, cells, plan).run().evidence)


def _sources(submission: Submission) -> tuple[Source, ...]:
    """With one kind of line ending, so that line numbers agree, and only characters that can be sent."""
    texts = (cell.source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n") for cell in submission.cells)
    modules = tuple(submission.modules.items())
    return tuple(
        Source(without_otter(text).encode(errors="replace").decode(), cell.question, () if place else modules)
        for place, (text, cell) in enumerate(zip(texts, submission.cells, strict=True))
    )


def _excess(submission: Submission) -> str | None:
    if len(submission.cells) > MAX_CELLS:
        return f"it has more than {MAX_CELLS:,} cells"
    texts = (*(cell.source for cell in submission.cells), *submission.modules.values())
    is_long = sum(map(len, texts)) > MAX_SOURCE_CHARACTERS
    return f"it has more than {MAX_SOURCE_CHARACTERS:,} characters of code" if is_long else None


def _after_setup(evidence: Evidence) -> Evidence:
    for failure in evidence.failures[:1]:
        if failure.step[0] == SETUP:
            raise SandboxError(f"the exercise's setup {stopped(failure)}")
    return evidence


def _locate(submission: Submission, cells: tuple[Source, ...], site: Site | None) -> Location | None:
    location = locate(cells, site)
    return location and site and msgspec.structs.replace(location, cell=submission.cells[site[0]].number)


def _what_to_do(needs: str) -> str:
    """For the instructor."""
    if needs in (NETWORK, PROCESSES):
        remedy = ", or add what it fetches to `files`" if needs == NETWORK else ""
        return f"It needs {needs}, which the sandbox does not give. Mark it by hand{remedy}."
    return f"It uses `{needs}`, which is not installed. If you trust it, pip install {needs} and grade again."


def _base64(png: bytes) -> str:
    return base64.b64encode(png).decode()
