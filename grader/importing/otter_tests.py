"""Otter's tests, in the OK format or as functions, with their points. No test file is ever executed."""

import ast
import contextlib
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec

from grader import trees
from grader.importing.assignment import TestCase


class Case(msgspec.Struct):
    code: str
    hidden: bool = True
    points: float | None = None
    failure_message: str | None = None


class _Suite(msgspec.Struct):
    cases: list[Case] = []


class _OkTest(msgspec.Struct):
    suites: list[_Suite]
    points: float | list[float] | None = None
    all_or_nothing: bool = False


def stored_tests(stored: object) -> list[TestCase]:
    """From a notebook's metadata or a file of `tests/`. Raises ValueError or SyntaxError when it is damaged."""
    if isinstance(stored, str):
        settings = _constants(tree := trees.parse(stored))
        if not isinstance(settings.get("test"), dict):
            cases = [_decorated_case(each, tree) for each in tree.body if _decorator(each)]
            return with_points(cases, settings.get("points"), bool(settings.get("all_or_nothing")))
        stored = settings["test"]
    test = msgspec.convert(stored, _OkTest, strict=False)
    cases = [case for suite in test.suites for case in suite.cases]
    cases = [msgspec.structs.replace(case, code=textwrap.dedent(case.code).strip("\n")) for case in cases]
    return with_points(cases, test.points, test.all_or_nothing)


def with_points(cases: list[Case], total: Any, all_or_nothing: bool) -> list[TestCase]:
    """Cases without points of their own share what is left of the total. With no points anywhere, the total is 1."""
    if isinstance(total, dict):
        total = [total["each"]] * len(cases)
    points = total if isinstance(total, list) else [case.points for case in cases]
    priced = sum(float(each) for each in points if each is not None)
    left = float(not priced) if total is None or isinstance(total, list) else float(total) - priced
    if len(points) != len(cases) or left < -1e-9:
        raise ValueError("its points do not match its cases")
    share = max(left, 0) / max(points.count(None), 1)
    tests = [
        TestCase(case.code, share if own is None else float(own), case.hidden, case.failure_message or "")
        for case, own in zip(cases, points, strict=True)
    ]
    if not all_or_nothing or len(tests) < 2:
        return tests
    # One test that holds them all carries the points. The public ones stay, so that students can check their work.
    whole = TestCase("\n".join(test.source for test in tests), sum(test.points for test in tests))
    if not any(test.hidden for test in tests):
        return [whole]
    return [*(replace(test, points=0) for test in tests if not test.hidden), replace(whole, hidden=True)]


def function_as_test(function: ast.FunctionDef, beside: Sequence[ast.stmt]) -> str:
    """Otter passes a test function the student's variables of its parameters' names, and all of them as `env`."""
    parameters = [each.arg for each in function.args.args]
    lines = [*map(ast.unparse, beside), *["env = globals()"] * ("env" in parameters)]
    if any(isinstance(node, ast.Return | ast.Nonlocal) for node in ast.walk(function)):
        function.decorator_list = []
        return "\n".join([*lines, ast.unparse(function), f"{function.name}({', '.join(parameters)})"])
    return "\n".join([*lines, *map(ast.unparse, function.body)])


def _constants(tree: ast.Module) -> dict[str, Any]:
    found = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            with contextlib.suppress(ValueError, TypeError):
                found[statement.targets[0].id] = ast.literal_eval(statement.value)
    return found


def _decorator(statement: ast.stmt) -> ast.Call | None:
    calls = (each for each in getattr(statement, "decorator_list", ()) if isinstance(each, ast.Call))
    return next((each for each in calls if trees.function_name(each) == "test_case"), None)


def _decorated_case(function: Any, file: ast.Module) -> Case:
    options = {each.arg: ast.literal_eval(each.value) for each in getattr(_decorator(function), "keywords", ())}
    helpers = [each for each in file.body if isinstance(each, ast.Import | ast.ImportFrom | ast.FunctionDef)]
    helpers = [each for each in helpers if not _decorator(each) and "otter" not in ast.unparse(each)]
    return msgspec.convert({"hidden": False, **options, "code": function_as_test(function, helpers)}, Case)
