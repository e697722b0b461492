"""The fair queue and the throttle."""

import threading
from functools import partial

import pytest

from grader.server.fair_queue import FairQueue
from grader.server.refusal import Refusal
from grader.server.throttle import Throttle
from tests.server.harness import wait_until


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def test_owners_take_turns_however_long_their_backlogs(gate):
    queue, order, last_thread = FairQueue(jobs=1), [], threading.Event()
    queue.put("blocker 1", gate.wait)
    queue.put("blocker 2", gate.wait)
    queue.put("blocker 3", last_thread.wait)
    futures = [queue.put(owner, partial(order.append, owner)) for owner in "aaaabbc"]
    last_thread.set()
    for future in futures:
        future.result(30)
    assert "".join(order) == "abcabaa"
    queue.close()


def test_one_owner_takes_one_thread(gate):
    queue = FairQueue(jobs=1)
    for _ in range(10):
        queue.put("looper", gate.wait)
    assert queue.put("other", lambda: "graded").result(30) == "graded"
    assert queue.load("looper") == 10
    queue.close()


def test_owners_who_were_slow_cannot_fill_the_threads_between_them(gate):
    queue = FairQueue(jobs=1, slow_seconds=-1)
    for looper in range(10):
        queue.put(looper, int).result(30)
    loops = [queue.put(looper, gate.wait) for looper in range(10)]
    assert queue.put("other", lambda: "graded").result(30) == "graded"
    gate.set()
    wait_until(lambda: all(loop.done() for loop in loops))
    queue.close()


def test_a_failing_task_costs_no_thread():
    queue = FairQueue(jobs=1)
    for _ in range(5):
        assert isinstance(queue.put("owner", partial(divmod, 1, 0)).exception(30), ZeroDivisionError)
    queue.close()


def test_the_throttle_allows_a_burst_and_then_its_rate():
    now = 0
    throttle = Throttle(3, 0.5, clock=lambda: now)

    def allowed(key):
        try:
            throttle.spend(key)
        except Refusal:
            return False
        return True

    assert [allowed("a") for _ in range(4)] == [True, True, True, False]
    assert allowed("b")
    now = 2
    assert [allowed("a") for _ in range(2)] == [True, False]
    now = 1000
    assert [allowed("a") for _ in range(4)] == [True, True, True, False]
