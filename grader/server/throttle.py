"""Limits on how often something is done."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from grader.server.refusal import Refusal


class Throttle:
    """Allows each key a burst, and after it `per_second`."""

    def __init__(self, burst: float, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cost = 1 / per_second
        self._credit = burst * self._cost
        self._clock = clock
        self._paid_off: OrderedDict[Hashable, float] = OrderedDict()  # When each key has its whole burst again.
        self._lock = threading.Lock()

    def spend(self, key: Hashable) -> None:
        with self._lock:
            now = self._clock()
            while self._paid_off and next(iter(self._paid_off.values())) <= now:
                self._paid_off.popitem(last=False)
            debt = max(self._paid_off.get(key, now) - now, 0) + self._cost
            if debt > self._credit:
                seconds = math.ceil(debt - self._credit)
                raise Refusal(429, "too_often", headers={"Retry-After": str(seconds)}, seconds=seconds)
            self._paid_off[key] = now + debt
            self._paid_off.move_to_end(key)

    def forgive(self, key: Hashable) -> None:
        with self._lock:
            self._paid_off.pop(key, None)
