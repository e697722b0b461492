"""Measures how heavy code is by the function calls that it makes. Unlike time, that is the same on every run."""

import sys
from typing import Self


class WorkCounter:
    """Counts within a `with` block, and stops slowing the code once it has reached `most`. With 0 it does nothing."""

    def __init__(self, most: int) -> None:
        self._most, self.calls = most, 0

    def __enter__(self) -> Self:
        if self._most:
            sys.setprofile(self._count)
        return self

    def __exit__(self, *error: object) -> None:
        if self._most:
            sys.setprofile(None)

    def _count(self, frame: object, event: str, argument: object) -> None:
        if event.endswith("call"):
            self.calls += 1
            if self.calls >= self._most:
                sys.setprofile(None)
