"""Grading on other machines, through Celery and Redis.

Nothing in Redis or on a worker has to survive. The attempt is in the server's database, and the server sends a job
again whenever the worker that took it falls silent. A message carries only a job's id: a worker claims the job by
taking it from Redis, so a message that comes late or twice finds nothing to do.
"""

import logging
import threading
import time
import uuid
import warnings
from contextlib import suppress
from typing import Literal, cast

import msgspec
from celery import Celery
from celery.exceptions import SecurityWarning
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from grader.errors import GraderError
from grader.result import RunResult
from grader.server.catalog import Catalog
from grader.server.jobs import Job, JobResult, LocalEngine, faulted

log = logging.getLogger(__name__)

_TASK = "statgrader.work"
_HEARTBEAT_SECONDS = 1
_LEASE_SECONDS = 4
_LONGEST_WAIT_SECONDS = 32
_KEY_SECONDS = 4 * _LONGEST_WAIT_SECONDS
_SECONDS_TO_COPY_AN_EDIT = 20

_Action = Literal["grade", "run"]


class _Order(msgspec.Struct):
    action: _Action
    job: Job
    version: str


class _Report(msgspec.Struct):
    state: Literal["working", "done", "other-version"]
    outcome: JobResult | None = None
    shown: RunResult | None = None


class _Broker:
    def __init__(self, url: str) -> None:
        if not url.startswith(("redis://", "rediss://")):
            raise GraderError("The broker's URL should look like redis://:PASSWORD@HOST:6379/0.")
        try:
            self.redis = Redis.from_url(
                url, socket_connect_timeout=5, socket_timeout=2 * _LONGEST_WAIT_SECONDS, max_connections=1024
            )
        except ValueError as error:
            raise GraderError(f"The broker's URL cannot be read: {error}") from error
        self.celery = Celery("statgrader", broker=url, set_as_current=False, fixups=[])
        self.celery.conf.update(
            task_default_queue="statgrader",
            task_ignore_result=True,
            task_publish_retry=False,
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            # With any limit, Celery's thread pool stalls until its loop next wakes. The server bounds what is sent.
            worker_prefetch_multiplier=0,
        )


class ClusterEngine:
    """The server's side."""

    def __init__(self, url: str, catalog: Catalog) -> None:
        self._broker, self._catalog = _Broker(url), catalog
        self._closing = threading.Event()
        self._reachable = True

    def grade(self, job: Job) -> JobResult:
        report = self._order("grade", job)
        if report is None:
            return faulted(job.exercise_id, "The exercise could not be read.")
        return report.outcome or faulted(job.exercise_id, "A worker's copy of the exercise is not the server's.")

    def run(self, job: Job) -> RunResult | None:
        report = self._order("run", job)
        return report.shown if report else None

    def prepare(self, exercise_id: str) -> None:
        """Each worker prepares an exercise when it first grades it."""

    def close(self) -> None:
        self._closing.set()

    def _order(self, action: _Action, job: Job) -> _Report | None:
        """A worker's last word on the job, or None if the exercise cannot be read."""
        job_id, wait = uuid.uuid4().hex, _LEASE_SECONDS
        give_up_on_version = time.monotonic() + _SECONDS_TO_COPY_AN_EDIT
        while not self._closing.is_set():
            entry = self._catalog.get(job.exercise_id)
            if entry is None or entry.exercise is None:
                return None
            try:
                report = self._send(job_id, _Order(action, job, entry.version), wait)
            except (RedisError, OperationalError) as error:
                if self._reachable:
                    log.warning("Submissions are stored, and will be graded when Redis answers: %s", error)
                self._reachable = False
                self._closing.wait(0.5)
                continue
            self._reachable = True
            if report is None:
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)  # So that messages do not pile up while no worker runs.
            elif report.state == "done" or time.monotonic() > give_up_on_version:
                return report
            else:
                self._closing.wait(1)
        raise GraderError("The server is stopping.")

    def _send(self, job_id: str, order: _Order, wait: int) -> _Report | None:
        """None if no worker takes the job within `wait` seconds, or the one that does falls silent."""
        self._broker.redis.set(_order_key(job_id), msgspec.json.encode(order), ex=_KEY_SECONDS)
        self._broker.celery.send_task(_TASK, [job_id], ignore_result=True)
        while heard := cast(tuple[bytes, bytes] | None, self._broker.redis.blpop([_reports_key(job_id)], wait)):
            report = msgspec.json.decode(heard[1], type=_Report)
            if report.state != "working":
                return report
            wait = _LEASE_SECONDS
        return None


class ClusterWorker:
    """The worker's side. It needs the exercises and Redis, and neither the database nor the server's secrets."""

    def __init__(self, url: str, catalog: Catalog) -> None:
        self._broker, self._catalog, self._engine = _Broker(url), catalog, LocalEngine(catalog)
        self._in_hand: set[str] = set()

    def serve(self, threads: int) -> None:
        @self._broker.celery.task(name=_TASK)  # type: ignore[untyped-decorator]
        def work(job_id: str) -> None:
            self._work(job_id)

        warnings.simplefilter("ignore", SecurityWarning)  # It advises root to use an option of Celery's own command.
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        self._broker.celery.Worker(
            pool="threads",
            concurrency=threads,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            redirect_stdouts=False,
        ).start()

    def _work(self, job_id: str) -> None:
        claimed = cast(bytes | None, self._broker.redis.getdel(_order_key(job_id)))
        if claimed is None:
            return
        self._in_hand.add(job_id)
        try:
            report = self._carry_out(msgspec.json.decode(claimed, type=_Order))
        finally:
            self._in_hand.discard(job_id)
        self._report(job_id, report)

    def _carry_out(self, order: _Order) -> _Report:
        entry = self._catalog.get(order.job.exercise_id)
        if entry is None or entry.version != order.version:
            log.warning("This copy of %s is not the same as the server's.", order.job.exercise_id)
            return _Report("other-version")
        if order.action == "run":
            return _Report("done", shown=self._engine.run(order.job))
        return _Report("done", self._engine.grade(order.job))

    def _beat(self) -> None:
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            for job_id in self._in_hand.copy():
                self._report(job_id, _Report("working"))

    def _report(self, job_id: str, report: _Report) -> None:
        key = _reports_key(job_id)
        with suppress(RedisError), self._broker.redis.pipeline() as commands:  # The server would send the job again.
            commands.rpush(key, msgspec.json.encode(report))
            commands.expire(key, _KEY_SECONDS)
            commands.execute()


def _order_key(job_id: str) -> str:
    return f"statgrader:1:order:{job_id}"


def _reports_key(job_id: str) -> str:
    return f"statgrader:1:reports:{job_id}"
