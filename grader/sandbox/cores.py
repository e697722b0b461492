"""How many submissions are worth running at once, and where."""

import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def grading_threads(jobs: int) -> ThreadPoolExecutor:
    """With one for every core, each keeps to its own, and so does its fork server, whose pages stay in that cache."""
    if sys.platform != "linux" or jobs != usable_cores():
        return ThreadPoolExecutor(jobs)
    free = os.sched_getaffinity(0)
    return ThreadPoolExecutor(jobs, initializer=lambda: keep_to(0, {free.pop()}))


def keep_to(process: int, cores: set[int]) -> None:
    with contextlib.suppress(OSError):  # It only saves time.
        os.sched_setaffinity(process, cores)
