"""A student's function as a table of the calls made of it, so that the solution can use it without its code."""

import functools
import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.evidence import values as v
from grader.evidence.restore import restore

_MAX_CALLS = 5000


class Calls:
    def __init__(self, names: tuple[str, ...], capture: Callable[[object], v.Value]) -> None:
        self._capture = capture
        self._results: dict[str, dict[v.Value, v.Value]] = {name: {} for name in names}

    def watch(self, namespace: dict[str, Any]) -> None:
        for name in self._results:
            if callable(function := namespace.get(name)) and not hasattr(function, "__wrapped__"):
                namespace[name] = self._recording(function, self._results[name])

    def tables(self) -> dict[str, v.Mapping]:
        return {
            name: v.Mapping("calls", tuple(results), items, v.depth_of(items))
            for name, results in self._results.items()
            if (items := tuple(results.values())) and v.depth_of(items) <= v.MAX_DEPTH
        }

    def _recording(self, function: Callable[..., Any], results: dict[v.Value, v.Value]) -> Callable[..., Any]:
        @functools.wraps(function)
        def recording(*arguments: object, **options: object) -> Any:
            key = _key(*arguments, *options.values())
            result = function(*arguments, **options)
            if len(results) < _MAX_CALLS:
                results[key] = self._capture(result)
            return result

        return recording


def replaying(table: v.Mapping) -> Callable[..., Any]:
    """It raises KeyError for a call that the student did not make."""
    results = dict(zip(table.keys, table.items, strict=True))
    return lambda *arguments, **options: restore(results[_key(*arguments, *options.values())])


def _key(*arguments: object) -> v.Text:
    """The same for a list, an array and a Series of the same values."""
    plain = [np.asarray(each).tolist() if hasattr(each, "shape") else each for each in arguments]
    return v.Text(hashlib.sha256(repr(plain).encode(errors="replace")).hexdigest()[:32])
