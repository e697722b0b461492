"""Remembers what a method gave."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


def once(method: _Method) -> _Method:
    """Keeps a method's result on its object, for each set of positional arguments.

    `functools.cached_property` will not do for a method that runs code in the sandbox: in Python 3.11 all objects share
    its lock, so one slow exercise would hold up every other. Two threads may both do the work here, and then both get
    the result that was stored first.
    """
    slot = f"_once_{method.__qualname__}"

    @functools.wraps(method)
    def remembering(self: object, *arguments: object) -> Any:
        results = self.__dict__.setdefault(slot, {})
        if arguments not in results:
            results.setdefault(arguments, method(self, *arguments))
        return results[arguments]

    return cast(_Method, remembering)
