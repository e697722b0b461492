"""The record of attempts, and the score that counts: the best attempt with its marks, or the instructor's override."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnExpressionArgument, bindparam, case, func, insert, select, update
from sqlalchemy.orm import Session

from grader.result import Result
from grader.server.jobs import Job, JobResult
from grader.server.refusal import Refusal
from grader.server.storage.database import Database
from grader.server.storage.tables import Score, StoredAttempt, User
from grader.submission.cells import Submission

# Building a statement costs more than running it, so those that every submission needs are built once.
_ADD = insert(StoredAttempt).returning(StoredAttempt.id)
_RETRIED = select(StoredAttempt.id, StoredAttempt.exercise_id, StoredAttempt.work).where(
    StoredAttempt.retry_key == bindparam("key")
)
_SETTLE = update(StoredAttempt).where(
    StoredAttempt.id == bindparam("attempt"), StoredAttempt.round == bindparam("of"), StoredAttempt.waiting
)
_GRADED = select(
    StoredAttempt.id,
    StoredAttempt.score,
    StoredAttempt.max_score,
    StoredAttempt.written_questions,
    StoredAttempt.submitted_at,
).where(StoredAttempt.status.is_not(None), ~StoredAttempt.faulted)
_OF_STUDENT = _GRADED.where(
    StoredAttempt.user_id == bindparam("user"), StoredAttempt.exercise_id == bindparam("exercise")
)
_OF_TWO = _GRADED.where((StoredAttempt.id == bindparam("one")) | (StoredAttempt.id == bindparam("other")))


class Ticket(NamedTuple):
    """An attempt that waits to be graded."""

    attempt_id: int
    round: int
    user_id: int | None


@dataclass(frozen=True)
class ScoreChange:
    user_id: int
    exercise_id: str
    score: float | None
    max_score: float
    awaits_marks: bool
    submitted_at: float | None


class Standing(NamedTuple):
    """How a student has done on an exercise, as far as they have been told."""

    attempts: int = 0
    score: float | None = None
    passed: bool = False


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db
        # Each runs inside the transaction that changes a counted score, so what it writes cannot be lost apart.
        self.listeners: list[Callable[[Session, ScoreChange], None]] = []

    def accept(self, user_id: int | None, job: Job, retry_key: str | None) -> tuple[int, bool]:
        """Stores an attempt. Returns its id, and whether it is new rather than a retry."""
        work = msgspec.json.encode(job.work)
        with self._db.write() as session:
            connection = session.connection()
            if retry_key and (earlier := connection.execute(_RETRIED, {"key": retry_key}).first()):
                if (earlier.exercise_id, earlier.work) != (job.exercise_id, work):
                    raise Refusal(409, "key_reused")
                return earlier.id, False
            row = {
                "user_id": user_id,
                "exercise_id": job.exercise_id,
                "submitted_at": time.time(),
                "retry_key": retry_key,
                "work": work,
            }
            return connection.execute(_ADD, row).scalar_one(), True

    def settle(self, ticket: Ticket, exercise_id: str, outcome: JobResult) -> None:
        """Records an outcome. Only the first for a ticket has any effect, so grading twice is harmless."""
        result, public = outcome.result, outcome.public or outcome.result
        values: dict[str, Any] = {"attempt": ticket.attempt_id, "of": ticket.round, "waiting": False}
        with self._db.write() as session:
            connection = session.connection()
            # A regrade that fails must not take away the verdict that the attempt had.
            pair = {"one": ticket.attempt_id, "other": None}
            if result.fault is None or not connection.execute(_OF_TWO, pair).first():
                values |= {
                    "version": outcome.version,
                    "faulted": result.fault is not None,
                    "status": result.status,
                    "score": result.score,
                    "max_score": result.max_score,
                    "written_questions": sum(question.diagnosis == "manual" for question in result.questions),
                    "public_status": public.status,
                    "public_score": public.score,
                    "result": msgspec.json.encode(result),
                    "public_result": outcome.public and msgspec.json.encode(outcome.public),
                }
            if connection.execute(_SETTLE, values).rowcount and ticket.user_id and result.fault is None:
                score = _score_row(session, ticket.user_id, exercise_id, result.max_score)
                if score.marks and not ticket.round:
                    score.rewritten |= _rewrites_a_marked_answer(session, score, ticket.attempt_id)
                self._recount(session, score, newcomer=None if ticket.round else ticket.attempt_id)

    def adjust(
        self, user_id: int, exercise_id: str, max_score: float, override: float | None, marks: Mapping[str, float]
    ) -> None:
        """Sets the instructor's override and marks."""
        with self._db.write() as session:
            score = _score_row(session, user_id, exercise_id, max_score)
            score.override, score.marks, score.rewritten = override, dict(marks), False
            self._recount(session, score, override_out_of=max_score)

    def reopen(self, *conditions: ColumnExpressionArgument[bool]) -> int:
        """Marks attempts to be graded again, and counts them. Each keeps its result until it has a new one."""
        with self._db.write() as session:
            statement = update(StoredAttempt).where(*conditions).values(waiting=True, round=StoredAttempt.round + 1)
            return session.connection().execute(statement).rowcount

    def waiting(self) -> list[Ticket]:
        with self._db.read() as session:
            rows = session.execute(
                select(StoredAttempt.id, StoredAttempt.round, StoredAttempt.user_id).where(StoredAttempt.waiting)
            )
            return sorted(Ticket(*row) for row in rows)

    def job(self, attempt_id: int) -> Job:
        query = select(StoredAttempt.exercise_id, StoredAttempt.work, User.student_id).outerjoin(User)
        with self._db.read() as session:
            exercise_id, work, student = session.execute(query.where(StoredAttempt.id == attempt_id)).one()
        return Job(exercise_id, read_work(work), student)

    def attempt(self, attempt_id: int) -> StoredAttempt | None:
        with self._db.read() as session:
            return session.get(StoredAttempt, attempt_id)

    def latest(self, user_id: int, exercise_id: str) -> StoredAttempt | None:
        query = (
            select(StoredAttempt).filter_by(user_id=user_id, exercise_id=exercise_id).order_by(StoredAttempt.id.desc())
        )
        with self._db.read() as session:
            return session.scalar(query.limit(1))

    def progress(self, user_id: int) -> dict[str, Standing]:
        """By exercise. It is worked out from public results, so that it tells nothing of hidden checks."""
        passed = func.max(case((StoredAttempt.public_status == "passed", 1), else_=0))
        query = select(StoredAttempt.exercise_id, func.count(), func.max(StoredAttempt.public_score), passed)
        with self._db.read() as session:
            rows = session.execute(query.where(StoredAttempt.user_id == user_id).group_by(StoredAttempt.exercise_id))
            standings = {exercise: Standing(count, best, bool(done)) for exercise, count, best, done in rows}
            for score in session.scalars(select(Score).filter_by(user_id=user_id)):
                standing = standings.get(score.exercise_id, Standing())
                points = _total(standing.score, score)
                standings[score.exercise_id] = standing._replace(score=points)
        return standings

    def _recount(
        self, session: Session, score: Score, newcomer: int | None = None, override_out_of: float | None = None
    ) -> None:
        before = (score.counted, score.max_score, score.awaits_marks)
        if newcomer:  # No other attempt has changed, so it need only be held against the best so far.
            rivals = session.connection().execute(_OF_TWO, {"one": newcomer, "other": score.attempt_id})
        else:
            rivals = session.connection().execute(_OF_STUDENT, {"user": score.user_id, "exercise": score.exercise_id})
        best = max(rivals, key=lambda attempt: (_share(attempt.score, attempt.max_score), -attempt.id), default=None)
        if best:
            score.attempt_id, score.submitted_at = best.id, best.submitted_at
        score.counted = _total(best.score if best else None, score)
        if score.override is not None:
            score.max_score = override_out_of or score.max_score
        elif best:
            score.max_score = best.max_score
        score.awaits_marks = bool(best and score.override is None and len(score.marks) < best.written_questions)
        if (score.counted, score.max_score, score.awaits_marks) != before:
            change = ScoreChange(
                score.user_id, score.exercise_id, score.counted, score.max_score, score.awaits_marks, score.submitted_at
            )
            for listener in self.listeners:
                listener(session, change)


def read_work(stored: bytes) -> Submission:
    return msgspec.json.decode(stored, type=Submission)


def read_result(stored: bytes) -> Result:
    return msgspec.json.decode(stored, type=Result)


def outcome_of(attempt: StoredAttempt) -> JobResult | None:
    """None until the attempt is first graded."""
    if attempt.result is None:
        return None
    public = read_result(attempt.public_result) if attempt.public_result else None
    return JobResult(read_result(attempt.result), public, attempt.version)


def _score_row(session: Session, user_id: int, exercise_id: str, max_score: float) -> Score:
    score = session.get(Score, (user_id, exercise_id))
    if score is None:
        score = Score(user_id=user_id, exercise_id=exercise_id, marks={}, max_score=max_score, awaits_marks=False)
        session.add(score)
    return score


def _rewrites_a_marked_answer(session: Session, score: Score, attempt_id: int) -> bool:
    query = select(StoredAttempt.work).filter_by(user_id=score.user_id, exercise_id=score.exercise_id)
    last_two = session.scalars(query.where(StoredAttempt.id <= attempt_id).order_by(StoredAttempt.id.desc()).limit(2))
    new, old, *_ = [*(read_work(work).written for work in last_two), {}]
    return any(new.get(question) and new[question] != old.get(question) for question in score.marks)


def _share(score: float | None, max_score: float | None) -> float:
    """Attempts compare by share, because an edit may have changed what the exercise is worth."""
    return (score or 0) / max_score if max_score else 0


def _total(automatic: float | None, score: Score) -> float | None:
    if score.override is not None:
        return score.override
    return (automatic or 0) + sum(score.marks.values()) if score.marks else automatic
