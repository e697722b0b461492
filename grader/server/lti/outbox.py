"""Which gradebook cells need sending. Each function works inside the caller's transaction; sender.py does the rest."""

import time
from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, bindparam, or_, select, update
from sqlalchemy.orm import Session

from grader.server.ledger import ScoreChange
from grader.server.lti.tables import WHOLE_COURSE, Delivery

_WAITING: dict[str, Any] = {"state": "waiting", "detail": "", "failures": 0, "revision": Delivery.revision + 1}


def _counts(exercise_id: object) -> ColumnElement[bool]:
    return or_(Delivery.exercise_id == exercise_id, Delivery.exercise_id == WHOLE_COURSE)


_CHANGED = (
    update(Delivery)
    .where(Delivery.user_id == bindparam("user"), _counts(bindparam("exercise")))
    .values(**_WAITING, due=bindparam("now"), time=bindparam("now"))
)


def score_changed(session: Session, change: ScoreChange) -> None:
    """The score itself is read when its turn comes, so only the newest is ever sent."""
    session.connection().execute(_CHANGED, {"user": change.user_id, "exercise": change.exercise_id, "now": time.time()})


def connect(
    session: Session, registration_id: int, user_id: int, exercise_id: str, line_item: str, *, readable: bool
) -> None:
    """Notes the column that a launch named. It gets any score that is missing from it, such as one that it refused."""
    delivery = session.scalar(select(Delivery).filter_by(user_id=user_id, line_item=line_item))
    if delivery is None:
        delivery = Delivery(registration_id=registration_id, user_id=user_id, line_item=line_item, revision=0)
        delivery.state = "idle"
        session.add(delivery)
    elif delivery.exercise_id != exercise_id:  # The link was edited. Its grade stays until there is a new one.
        delivery.score, delivery.timestamp, delivery.arrived, delivery.state = None, None, False, "idle"
        delivery.turn += 1
    delivery.exercise_id, delivery.readable = exercise_id, readable
    delivery.due = delivery.time = time.time()
    delivery.revision += 1


def retry(session: Session, user_id: int, exercise_id: str) -> None:
    """Sends a student's score again, over whatever the LMS holds."""
    _send_afresh(session, Delivery.user_id == user_id, _counts(exercise_id))


def retry_unsent(session: Session) -> None:
    _send_afresh(session, Delivery.state.in_(("refused", "retrying")))


def _send_afresh(session: Session, *conditions: ColumnElement[bool]) -> None:
    now = time.time()
    values = _WAITING | {"due": now, "time": now, "timestamp": None, "arrived": False}
    session.execute(update(Delivery).where(*conditions).values(values))


def deliveries(session: Session, exercise_id: str | None = None) -> dict[int, list[Delivery]]:
    """By user id: the cells that have a score to carry, for one exercise or for all."""
    query = select(Delivery).where(Delivery.state != "idle")
    found = defaultdict(list)
    for delivery in session.scalars(query if exercise_id is None else query.where(_counts(exercise_id))):
        found[delivery.user_id].append(delivery)
    return dict(found)
