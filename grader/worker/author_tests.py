"""Runs an author's `test` block among the student's variables, and leaves those variables as they were."""

import contextlib
import copy
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from grader.evidence.requests import Probe, TestStep

_NOT_DATA = (types.ModuleType, type, types.FunctionType)


class TestBench:
    """For one run. A test sees what earlier tests defined, as a later cell of a notebook would."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._defined: dict[str, object] = {}
        self._question = ""
        self._latest: set[str] = set()  # The names that this question's tests have set.

    @contextlib.contextmanager
    def copies_for(self, probe: Probe) -> Iterator[None]:
        """The student's functions read this very namespace, so it is changed and then put back."""
        namespace, before = self._namespace, dict(self._namespace)
        namespace.update(_copies(namespace, probe.reads))
        if probe.question != self._question:
            self._question, self._latest = probe.question, set()
        namespace.update({n: value for n, value in self._defined.items() if n not in before or n in self._latest})
        start = dict(namespace)
        try:
            yield
        finally:
            made = {name: value for name, value in namespace.items() if name not in start or start[name] is not value}
            self._defined |= made
            self._latest.update(made)
            namespace.clear()
            namespace.update(before)

    def run(self, step: TestStep, write: Callable[[str], object]) -> object:
        """The step's value. A doctest's example also writes what the interpreter would show."""
        if step.kind != "example":
            value = eval(compile(step.code, "<test>", "exec" if step.kind == "statement" else "eval"), self._namespace)
            return bool(value) if step.kind == "truth" else value
        shown: list[object] = [None]

        def show(value: object) -> None:
            if value is not None:
                shown.append(value)
                write(f"{value!r}\n")

        usual, sys.displayhook = sys.displayhook, show
        try:
            exec(compile(step.code, "<test>", "single"), self._namespace)
        finally:
            sys.displayhook = usual
        return shown[-1]


def _copies(namespace: dict[str, Any], names: tuple[str, ...]) -> dict[str, object]:
    """Of the data that the test names, and that the student's functions among those names read."""
    functions = (value for name in names if isinstance(value := namespace.get(name), types.FunctionType))
    reached = {
        *names,
        *(name for each in functions if each.__globals__ is namespace for name in each.__code__.co_names),
    }
    copies, memo = {}, dict[int, Any]()
    for name in reached & namespace.keys():
        if not isinstance(value := namespace[name], _NOT_DATA) and _is_data(value):
            with contextlib.suppress(Exception):  # An open file or a generator cannot be copied, and is shared.
                copies[name] = copy.deepcopy(value, memo)
    return copies


def _is_data(value: object) -> bool:
    """Figures and connections are not copied: a copy would be slow to make, or would not work."""
    library = str(type(value).__module__).partition(".")[0]
    is_table = isinstance(value, pd.DataFrame | pd.Series)
    return is_table or library in ("builtins", "collections", "numpy", "datascience", "polars", "sklearn", "__main__")
