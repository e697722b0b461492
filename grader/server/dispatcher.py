"""Takes work in, stores it, and sees that every stored attempt is graded, across restarts and failures."""

import logging
import threading
import time
from collections.abc import Hashable
from concurrent.futures import Future
from functools import partial

from grader.result import RunResult
from grader.server.catalog import Catalog, CatalogEntry
from grader.server.fair_queue import THREADS_PER_JOB, FairQueue
from grader.server.jobs import Engine, Job, JobResult
from grader.server.ledger import Ledger, Ticket
from grader.server.storage.tables import StoredAttempt

log = logging.getLogger(__name__)

_PREPARED_AT_START = 3  # The rest are prepared when a student opens them: warm processes are few.


class Dispatcher:
    def __init__(self, ledger: Ledger, catalog: Catalog, engine: Engine, queue: FairQueue) -> None:
        self._ledger, self._catalog, self._engine, self._queue = ledger, catalog, engine, queue
        self._in_hand: dict[Ticket, Future[JobResult]] = {}
        self._known: dict[str, CatalogEntry] = {}
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="dispatcher", daemon=True)

    def open(self) -> None:
        self._known = {entry.id: entry for entry in self._catalog.entries()}
        for exercise_id in list(self._known)[:_PREPARED_AT_START]:
            self.prepare(exercise_id)
        self._ledger.reopen(StoredAttempt.faulted)
        self._keeper.start()

    def close(self) -> None:
        self._closing.set()
        self._queue.close()
        self._engine.close()
        self._keeper.join()

    def submit(self, user_id: int | None, job: Job, retry_key: str | None) -> tuple[int, Future[JobResult] | None]:
        """Stores an attempt and queues it. A retry gets the earlier attempt's id and no future."""
        attempt_id, new = self._ledger.accept(user_id, job, retry_key)
        return attempt_id, self.take_up(Ticket(attempt_id, 0, user_id), job) if new else None

    def take_up(self, ticket: Ticket, job: Job | None = None) -> Future[JobResult]:
        """Queues a stored attempt, unless it is queued already."""
        owner, width = self._lane(ticket)
        with self._lock:
            if (future := self._in_hand.get(ticket)) is None:
                future = self._in_hand[ticket] = self._queue.put(owner, partial(self._grade, ticket, job), width)
                future.add_done_callback(partial(self._put_down, ticket))
        return future

    def run(self, user_id: int, job: Job) -> Future[RunResult | None]:
        return self._queue.put(user_id, partial(self._engine.run, job))

    def prepare(self, exercise_id: str) -> None:
        self._queue.put("prepare", partial(self._engine.prepare, exercise_id))

    def load(self, user_id: int) -> int:
        return self._queue.load(user_id)

    def _lane(self, ticket: Ticket) -> tuple[Hashable, int]:
        """Whose turn an attempt takes, and how many of theirs may run at once."""
        if ticket.round:
            return "regrade", self._queue.jobs
        if ticket.user_id is None:  # It may stand for a whole class.
            return "hook", THREADS_PER_JOB * self._queue.jobs - 1
        return ticket.user_id, 1

    def _grade(self, ticket: Ticket, job: Job | None) -> JobResult:
        job = job or self._ledger.job(ticket.attempt_id)
        outcome = self._engine.grade(job)
        if outcome.result.fault is not None and not self._closing.is_set():
            outcome = self._engine.grade(job)  # A fault may pass, as when a warm process was killed.
        if not self._closing.is_set():  # Closing the sandbox cuts gradings short; the next start does them again.
            self._ledger.settle(ticket, job.exercise_id, outcome)
        return outcome

    def _put_down(self, ticket: Ticket, future: Future[JobResult]) -> None:
        with self._lock:
            del self._in_hand[ticket]
        if (error := future.exception()) and not self._closing.is_set():
            log.error("Attempt %d will be graded again", ticket.attempt_id, exc_info=error)

    def _keep(self) -> None:
        pause = 0.0
        while not self._closing.wait(pause):
            started = time.thread_time()
            try:
                self._notice_edits()
                for ticket in self._ledger.waiting():
                    self.take_up(ticket)
            except Exception:  # The database may be back in a moment.
                log.exception("Could not look for waiting attempts")
            pause = max(1, 50 * (time.thread_time() - started))  # A huge folder or backlog gets 2% of a core.

    def _notice_edits(self) -> None:
        self._catalog.refresh()
        for entry in self._catalog.entries():
            if self._known.get(entry.id) is not entry:
                self._ledger.reopen(StoredAttempt.exercise_id == entry.id, StoredAttempt.faulted)
                self._known[entry.id] = entry
                self.prepare(entry.id)
