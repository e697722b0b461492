"""The questions that the instructor's pages ask of the database. The instructor's own previews never count."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, case, distinct, func, select
from sqlalchemy.orm import Session

from grader.result import Result
from grader.server.accounts import PREVIEW
from grader.server.ledger import read_result
from grader.server.refusal import Refusal
from grader.server.storage.tables import Score, StoredAttempt, User

_IS_STUDENT = User.realm != PREVIEW


class Activity(NamedTuple):
    students: int = 0
    passed: int = 0
    attempts: int = 0
    waiting: int = 0
    faulted: int = 0
    latest: float | None = None


def students(session: Session) -> list[User]:
    return sorted(session.scalars(select(User).where(_IS_STUDENT)), key=lambda user: (user.name.casefold(), user.id))


def student(session: Session, user_id: int) -> User:
    if (user := session.get(User, user_id)) is None:
        raise Refusal(404, "no_student")
    return user


def scores(session: Session, *conditions: ColumnElement[bool]) -> Sequence[Row[Any]]:
    query = select(*Score.__table__.columns).join(User).where(_IS_STUDENT, *conditions)
    return session.execute(query).all()


def activity(session: Session, by: Any, *conditions: ColumnElement[bool]) -> dict[Any, Activity]:
    """Counts of attempts for each value of the column `by`."""
    query = select(
        by,
        func.count(distinct(StoredAttempt.user_id)),
        func.count(distinct(case((StoredAttempt.status == "passed", StoredAttempt.user_id)))),
        func.count(),
        func.count(case((StoredAttempt.waiting, 1))),
        func.count(case((StoredAttempt.faulted, 1))),
        func.max(StoredAttempt.submitted_at),
    )
    query = query.select_from(StoredAttempt).outerjoin(User).where(User.id.is_(None) | _IS_STUDENT, *conditions)
    return {key: Activity._make(counts) for key, *counts in session.execute(query.group_by(by))}


def standing_results(session: Session, exercise_id: str) -> dict[int, Result]:
    """Each student's best result and, among equals, the latest: where they are stuck now."""
    order = (
        StoredAttempt.faulted,
        func.coalesce(StoredAttempt.score / func.nullif(StoredAttempt.max_score, 0), 0).desc(),
    )
    place = func.row_number().over(partition_by=StoredAttempt.user_id, order_by=(*order, StoredAttempt.id.desc()))
    ranked = (
        select(StoredAttempt.id, place.label("place"))
        .where(
            StoredAttempt.exercise_id == exercise_id,
            StoredAttempt.user_id.is_not(None),
            StoredAttempt.status.is_not(None),
        )
        .subquery()
    )
    query = (
        select(StoredAttempt.user_id, StoredAttempt.result)
        .join(ranked, ranked.c.id == StoredAttempt.id)
        .where(ranked.c.place == 1)
    )
    return {user_id: read_result(result) for user_id, result in session.execute(query) if user_id and result}


def outdated(session: Session, exercise_id: str, version: str) -> int:
    """How many attempts were graded by an earlier state of the exercise."""
    conditions = (StoredAttempt.exercise_id == exercise_id, StoredAttempt.version != version, ~StoredAttempt.waiting)
    return (
        session.scalar(select(func.count()).select_from(StoredAttempt).join(User).where(_IS_STUDENT, *conditions)) or 0
    )


def latest_fault(session: Session, exercise_id: str) -> str | None:
    query = select(StoredAttempt.result).where(StoredAttempt.exercise_id == exercise_id, StoredAttempt.faulted)
    stored = session.scalar(query.order_by(StoredAttempt.id.desc()).limit(1))
    return read_result(stored).fault if stored else None


def attempts(session: Session, user_id: int, exercise_id: str, skip: int, most: int) -> Sequence[StoredAttempt]:
    """The newest first."""
    query = select(StoredAttempt).filter_by(user_id=user_id, exercise_id=exercise_id).order_by(StoredAttempt.id.desc())
    return session.scalars(query.offset(skip).limit(most)).all()
