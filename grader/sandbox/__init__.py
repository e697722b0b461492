"""The trusted side of the sandbox: warm processes, limits and supervision."""

import functools
import os

from grader.sandbox.pool import Sandbox

__all__ = ["Sandbox", "shared_sandbox"]


def shared_sandbox() -> Sandbox:
    return _sandbox_of(os.getpid())


@functools.cache
def _sandbox_of(process: int) -> Sandbox:
    """A forked copy of the grader must not talk to its parent's workers."""
    return Sandbox()
