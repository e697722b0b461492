"""Grading each student's hand-in, several at a time, unless a saved result still holds."""

import hashlib
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass

import msgspec

from grader.batch.records import Journal, Record, State
from grader.exercise.spec import Exercise
from grader.files import digest_of
from grader.resources import PACKAGE, TEMPLATES
from grader.result import Result
from grader.sandbox.cores import grading_threads
from grader.submission.downloads import HandIn
from grader.submission.errors import SubmissionError
from grader.submission.markers import Marker, first_line
from grader.submission.read import Grades, Work, choose_work, is_untouched, result_without_work

# Rows come out in order, so this many may wait behind one endless loop before the other cores fall idle.
_QUEUED = 2048
_BURST, _BURST_SECONDS = 40, 0.3


def basis_of(exercise: Exercise) -> str:
    """A digest of what a result depends on besides the student: the exercise, its data, the wording and the grader."""
    inputs = [exercise.path, *exercise.inputs]
    inputs += sorted((exercise.path.parent / "templates" / "messages").glob("*.txt"))
    return digest_of([*inputs, *sorted((TEMPLATES / "messages").glob("*.txt")), *sorted(PACKAGE.rglob("*.py"))])


@dataclass(frozen=True)
class Batch:
    grader: Grades
    journal: Journal
    basis: str
    chosen_files: Mapping[str, str]  # By student.
    data_ids: Mapping[str, str]  # By student: the id that their own data was released under, where it is another.
    regrade: bool
    allow_unconfined: bool

    def records(self, hand_ins: Iterable[HandIn], jobs: int) -> Generator[Record, None, None]:
        """A record for each hand-in, in their order. Only the files being graded are in memory."""
        pool = grading_threads(jobs)
        waiting: deque[Future[Record]] = deque()
        try:
            for hand_in in hand_ins:
                waiting.append(pool.submit(self._record, hand_in))
                if len(waiting) >= _QUEUED or waiting[0].done():
                    yield _next_record(waiting)
            while waiting:
                yield _next_record(waiting)
        finally:
            pool.shutdown(cancel_futures=True)

    def _record(self, hand_in: HandIn) -> Record:
        try:
            work = choose_work(hand_in.files, self.grader.exercise, self.chosen_files.get(hand_in.student))
        except SubmissionError as error:
            result = result_without_work(self.grader, error, student=hand_in.student)
            record = self._describe(hand_in, result, error.state, _source(hand_in, error.facts.get("name")))
            return self.journal.append(record)
        # Stored marks carry this digest, so work without modules keeps the digest that it always had.
        parts = {name: part for name, part in vars(work.submission).items() if part or name != "modules"}
        digest = hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]
        data_id = self.data_ids.get(hand_in.student, hand_in.student)
        saved = None if self.regrade else self.journal.get(hand_in.student)
        if saved and (saved.work, saved.basis) == (digest, self._basis_for(hand_in)) and self._can_reuse(saved):
            return self._describe_work(hand_in, work, saved.result(), digest)
        record = self._describe_work(hand_in, work, self.grader.grade(work.submission, student=data_id), digest)
        return self.journal.append(record)

    def _basis_for(self, hand_in: HandIn) -> str:
        return self.basis + self.data_ids.get(hand_in.student, "")

    def _can_reuse(self, saved: Record) -> bool:
        return saved.status != "ungraded" and (saved.sandboxed or self.allow_unconfined)

    def _describe_work(self, hand_in: HandIn, work: Work, result: Result, digest: str) -> Record:
        state: State = "graded"
        if result.status == "failed" and is_untouched(work.submission, self.grader.exercise):
            state = "unchanged"
        review = tuple(_reasons_to_review(hand_in, work, result))
        return self._describe(hand_in, result, state, _source(hand_in, work.name), review, digest)

    def _describe(
        self,
        hand_in: HandIn,
        result: Result,
        state: State,
        file: str | None,
        review: tuple[str, ...] = (),
        work: str = "",
    ) -> Record:
        if result.fault and result.status == "ungraded" and state not in ("unreadable", "ambiguous"):
            state = "ungraded"
        return Record(
            *msgspec.structs.astuple(result),
            student=hand_in.student,
            file=file,
            state=state,
            name=hand_in.name,
            late=hand_in.late,
            submitted=hand_in.time,
            attempts=hand_in.attempts,
            review=review,
            work=work,
            basis=self._basis_for(hand_in),
        )


def _next_record(waiting: deque[Future[Record]]) -> Record:
    """Records come out in bursts: each run empties the processor's caches, so pages cost less written together."""
    if not waiting[0].done():
        wait([waiting[min(_BURST, len(waiting) - 1)]], _BURST_SECONDS)
    return waiting.popleft().result()


def _source(hand_in: HandIn, name: object) -> str | None:
    """Where the file of that name is in the download, or else the zip that held it."""
    sources = {file.name: source for file, source in zip(hand_in.files, hand_in.sources, strict=True)}
    zips = (source for source in hand_in.sources if source.lower().endswith(".zip"))
    return sources.get(str(name)) or next(zips, None) or next(iter(hand_in.sources), None)


def _reasons_to_review(hand_in: HandIn, work: Work, result: Result) -> Iterator[str]:
    if work.passed_over:
        others = ("another file of that name" if name == work.name else f"`{name}`" for name in work.passed_over[:5])
        yield f"`{work.name}` was graded, and not {', '.join(others)}."
    if hand_in.has_later_attempt:
        yield "A later attempt held no script or notebook, so this earlier one was graded."
    for question in result.questions:
        mark = first_line(Marker("answer", question.id)) + "\n" if question.status == "failed" else None
        if mark and sum(cell.source.startswith(mark) for cell in work.submission.cells) > 1:
            yield f"{question.id}: Its answer cell was copied, so check that the intended one was judged."
    if result.status == "failed" and any("\ufffd" in cell.source for cell in work.submission.cells):
        yield "The file is not UTF-8, so its accented letters and symbols were lost."
