"""Takes the outbox's scores to each LMS, one request at a time for each gradebook cell, until they arrive."""

import logging
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from grader.lms.lti import grades
from grader.lms.lti.platform import LtiError, Platform, Unreachable
from grader.server.catalog import Catalog
from grader.server.lti.tables import WHOLE_COURSE, Delivery, Registration
from grader.server.storage.database import Database
from grader.server.storage.tables import Score, User

log = logging.getLogger(__name__)

THREADS = 6
POLL_SECONDS = 0.25
LEASE_SECONDS = 10  # Renewed during a request, so this is how long a killed server holds up a score.
PAUSE_SECONDS = 1.05  # Between scores for one cell: Moodle compares their timestamps in whole seconds.
LONGEST_WAIT_SECONDS = 300
CONFLICT_TRIES = 7  # With the waits between them, about two minutes.

_DUE = (
    select(Delivery, Registration, User.student_id)
    .join(Registration)
    .join(User)
    .where(Delivery.due <= bindparam("now"), Delivery.busy_until <= bindparam("now"), Registration.enabled)
    .order_by(Delivery.due)
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class Parcel:
    """One try at one cell."""

    delivery_id: int
    turn: int
    revision: int
    platform: Platform
    score: grades.Score
    again: bool


class Sender:
    def __init__(
        self,
        db: Database,
        catalog: Catalog,
        gradebooks: Callable[[], grades.Gradebooks],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._db, self._catalog, self._gradebooks, self._clock = db, catalog, gradebooks, clock
        self._wake, self._stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="lti-sender", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        flying: dict[int, Future[None]] = {}
        renewed = self._clock()
        with ThreadPoolExecutor(THREADS, "lti-sender") as pool:
            while not self._stopping:
                self._wake.clear()
                flying = {delivery_id: future for delivery_id, future in flying.items() if not future.done()}
                try:
                    if self._clock() > renewed + LEASE_SECONDS / 3:
                        self._renew(list(flying))
                        renewed = self._clock()
                    for parcel in self.claim(THREADS - len(flying)):
                        flying[parcel.delivery_id] = pool.submit(self.deliver, parcel)
                        flying[parcel.delivery_id].add_done_callback(self._landed)
                except Exception:  # The database may be back in a moment, and the scores must not stop for good.
                    log.exception("The outbox could not be read")
                    self._wake.wait(LEASE_SECONDS / 3)
                self._wake.wait(POLL_SECONDS)

    def _landed(self, future: Future[None]) -> None:
        if error := future.exception():  # Its lease runs out, and it is tried again.
            log.error("A score could not be sent", exc_info=error)
        self._wake.set()

    def _renew(self, delivery_ids: list[int]) -> None:
        if delivery_ids:
            with self._db.write() as session:
                until = self._clock() + LEASE_SECONDS
                unfinished = Delivery.id.in_(delivery_ids), Delivery.due.is_not(None), Delivery.busy_until < until
                session.execute(update(Delivery).where(*unfinished).values(busy_until=until))

    def claim(self, most: int) -> list[Parcel]:
        """Leases cells that are due. What is about to be sent is on disk before the request starts."""
        with self._db.read() as session:
            if not session.execute(_DUE, {"now": self._clock(), "most": min(most, 1)}).first():
                return []
        with self._db.write() as session:
            rows = session.execute(_DUE, {"now": self._clock(), "most": most}).all()
            parcels = [self._pack(session, *row) for row in rows]
        if not all(parcels):  # Those needed no request, so there is room for more.
            self._wake.set()
        return [parcel for parcel in parcels if parcel]

    def _pack(self, session: Session, delivery: Delivery, registration: Registration, user: str) -> Parcel | None:
        now = self._clock()
        try:
            given, maximum, submitted = self._current(session, delivery)
        except LtiError as error:
            self._postpone(delivery, error)
            return None
        unchanged = given == delivery.score and (given is None or maximum == delivery.max_score)
        never_sent = delivery.timestamp is None and delivery.known_share is None
        if maximum <= 0 or (given is None and unchanged and (never_sent or delivery.state == "idle")):
            self._close(delivery, "idle")
            return None
        if unchanged and delivery.arrived:
            self._close(delivery, "sent")
            return None
        if not unchanged or delivery.timestamp is None:
            delivery.score, delivery.max_score, delivery.timestamp, delivery.arrived = given, maximum, now, False
        if delivery.state in ("idle", "sent"):
            delivery.state = "waiting"
        delivery.turn += 1
        delivery.busy_until = now + LEASE_SECONDS
        news = submitted if submitted > delivery.known_submission else None
        score = grades.Score(delivery.line_item, user, given, maximum, delivery.timestamp, delivery.readable, news)
        return Parcel(delivery.id, delivery.turn, delivery.revision, registration.platform, score, again=unchanged)

    def _current(self, session: Session, delivery: Delivery) -> tuple[float | None, float, float]:
        """The score that the cell should hold, its maximum, and when the newest work in it was handed in."""
        query = select(Score).where(Score.user_id == delivery.user_id, Score.counted.is_not(None))
        if delivery.exercise_id != WHOLE_COURSE:
            score = session.scalar(query.where(Score.exercise_id == delivery.exercise_id))
            return (score.counted, score.max_score, score.submitted_at or 0) if score else (None, 1, 0)
        scores = {score.exercise_id: score for score in session.scalars(query)}
        counted, maximum = [], 0.0
        for entry in self._catalog.entries():
            if score := scores.get(entry.id):
                counted.append(score)
                maximum += score.max_score
            elif entry.exercise:
                maximum += entry.exercise.max_score
            else:
                raise LtiError(f"The course's total is unknown while the exercise {entry.id} cannot be read.")
        given = sum(score.counted or 0 for score in counted) if counted else None
        return given, maximum, max((score.submitted_at or 0 for score in counted), default=0)

    def deliver(self, parcel: Parcel) -> None:
        failure = None
        try:
            self._gradebooks().send(parcel.platform, parcel.score, again=parcel.again)
        except LtiError as error:
            failure = error
        with self._db.write() as session:
            delivery = session.get_one(Delivery, parcel.delivery_id)
            if delivery.turn != parcel.turn:
                return
            asked = min(failure.retry_after, 3600) if isinstance(failure, Unreachable) else 0
            delivery.busy_until = self._clock() + max(PAUSE_SECONDS, asked)
            if failure is None:
                delivery.arrived, delivery.known_share = delivery.timestamp is not None, parcel.score.share
                delivery.known_submission = parcel.score.submitted or delivery.known_submission
            if delivery.revision == parcel.revision:  # Else it has changed meanwhile, and is due again.
                self._conclude(delivery, failure)

    def _conclude(self, delivery: Delivery, failure: LtiError | None) -> None:
        match failure:
            case None:
                self._close(delivery, "sent")
            case Unreachable():
                self._postpone(delivery, failure)
            case grades.Conflict(held=grades.LmsResult() as held) if not held.equals(delivery.known_share):
                self._close(delivery, "refused", f"The grade was changed in the LMS, and was left as it is. {failure}")
            case grades.Conflict() if delivery.conflicts < CONFLICT_TRIES:
                # Nobody is known to have changed the grade, so the platform's clock may be ahead of ours.
                delivery.timestamp, delivery.conflicts = None, delivery.conflicts + 1
                self._postpone(delivery, failure)
            case _:
                self._close(delivery, "refused", str(failure))

    def _close(self, delivery: Delivery, state: str, detail: str = "") -> None:
        delivery.state, delivery.detail, delivery.time = state, detail, self._clock()
        delivery.due, delivery.failures, delivery.conflicts = None, 0, 0

    def _postpone(self, delivery: Delivery, cause: LtiError) -> None:
        delivery.state, delivery.detail, delivery.time = "retrying", str(cause), self._clock()
        wait = min(2 ** min(delivery.failures, 16), LONGEST_WAIT_SECONDS)
        delivery.due = delivery.time + wait * random.uniform(0.75, 1)
        delivery.failures += 1
