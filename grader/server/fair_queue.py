"""Shares the graders among students, so that nobody's backlog or endless loop holds up the class."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")

THREADS_PER_JOB = 3


@dataclass
class _Lane:
    width: int
    tasks: deque[tuple[Callable[[], Any], Future[Any]]] = field(default_factory=deque)
    running: int = 0


class FairQueue:
    """Owners take turns, and each runs at most `width` tasks at once.

    There are three threads for each of `jobs`, so that quick tasks can pass slow ones. Owners whose last task was slow
    share one of the three: however many keep sending loops, the rest of the class has the other two.
    """

    def __init__(self, jobs: int, slow_seconds: float = 3) -> None:
        self.jobs, self._slow_seconds = jobs, slow_seconds
        self._lanes: dict[Hashable, _Lane] = {}
        self._turns: dict[Hashable, None] = {}  # The owners who have a task waiting, next first.
        self._slow_owners: set[Hashable] = set()
        self._slow_running = 0
        self._closed = False
        self._changed = threading.Condition()
        for _ in range(jobs * THREADS_PER_JOB):
            threading.Thread(target=self._serve, name="grading", daemon=True).start()

    def put(self, owner: Hashable, task: Callable[[], T], width: int = 1) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # A request that stops waiting must not cancel it.
        with self._changed:
            self._lanes.setdefault(owner, _Lane(width)).tasks.append((task, future))
            self._turns.setdefault(owner)
            self._changed.notify()
        return future

    def load(self, owner: Hashable) -> int:
        """How many of the owner's tasks wait or run."""
        with self._changed:
            lane = self._lanes.get(owner)
            return len(lane.tasks) + lane.running if lane else 0

    def close(self) -> None:
        """Starts no more tasks."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _serve(self) -> None:
        while True:
            with self._changed:
                while not self._closed and (owner := self._next_owner()) is None:
                    self._changed.wait()
                if self._closed:
                    return
                lane = self._lanes[owner]
                task, future = lane.tasks.popleft()
                del self._turns[owner]
                if lane.tasks:
                    self._turns[owner] = None
                was_slow = owner in self._slow_owners
                self._slow_running += was_slow
                lane.running += 1
            started = time.monotonic()
            try:
                value, failure = task(), None
            except Exception as error:
                value, failure = None, error
            self._finish(owner, was_slow, is_slow=time.monotonic() - started > self._slow_seconds)
            if failure:
                future.set_exception(failure)
            else:
                future.set_result(value)

    def _next_owner(self) -> Hashable | None:
        for owner in self._turns:
            lane = self._lanes[owner]
            if lane.running < lane.width and (owner not in self._slow_owners or self._slow_running < self.jobs):
                return owner
        return None

    def _finish(self, owner: Hashable, was_slow: bool, is_slow: bool) -> None:
        with self._changed:
            lane = self._lanes[owner]
            lane.running -= 1
            if not lane.running and not lane.tasks:
                del self._lanes[owner]
            self._slow_running -= was_slow
            if is_slow and lane.width == 1:  # A wider lane carries many people's work.
                self._slow_owners.add(owner)
            else:
                self._slow_owners.discard(owner)
            if was_slow:
                self._changed.notify_all()  # Several of this owner's tasks may have become free to run.
