"""Judges an author's `test` block from what its steps gave in the sandbox."""

import ast
import math
import re
from types import SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from grader import trees
from grader.checks import spec
from grader.checks.author_tests import VALUE, Step
from grader.evidence import values as v
from grader.evidence.record import Seen
from grader.evidence.requests import TestStep
from grader.evidence.restore import restore
from grader.exercise.analysis import names_read
from grader.judge import misses
from grader.judge.attempt import Attempt
from grader.judge.outcome import PASSED, Outcome, failed
from grader.runner.index import EvidenceIndex
from grader.runner.modes import Mode
from grader.runner.runner import Runner

_AFTER_EACH_STATEMENT = Mode(probes_often=True)
_FLOAT_NOISE = 1e-9
_NUMPY_SCALAR = re.compile(r"np\.(?:float|int|uint|str_|bool)\w*\(([^()]*)\)|np\.(True|False)_")
_ARRAY = re.compile(r"\barray\((.*?)(?:,\s*dtype=[^()]*)?\)", re.DOTALL)
_NUMPY = ("abs", "round", "all", "isclose", "allclose", "array_equal", "array")


def judge_test(attempt: Attempt, rule: spec.Test) -> Outcome:
    runner, place = attempt.runner, attempt.runner.prepared.plan.probes.index(rule.probe(attempt.question.id))
    trial = _trials(runner.run(), place)[-1]
    if stuck := {seen.ordinal for seen in trial if seen.kind == "result" and _is_stuck(rule, seen)}:
        steps = (
            Step(TestStep("truth", s.whole), message=s.message) if n in stuck else s for n, s in enumerate(rule.steps)
        )
        return _judge_in_the_sandbox(attempt, rule, tuple(steps), place)
    outcome = _judge_trial(attempt, rule, rule.steps, trial)
    if outcome.failed and outcome.diagnosis != "timeout" and attempt.is_shared:
        # A later question's code may have changed what the test reads.
        earlier = _trials(runner.run(_AFTER_EACH_STATEMENT), place)
        return PASSED if any(_judge_trial(attempt, rule, rule.steps, each).passed for each in earlier) else outcome
    return outcome


def _is_stuck(rule: spec.Test, seen: Seen) -> bool:
    """Whether a value that was to be compared here is too large to bring, or is of a rare kind such as a dtype."""
    is_large = isinstance(seen.value, v.Opaque) and seen.value.shape is not None
    is_compared = 0 <= seen.ordinal < len(rule.steps) and rule.steps[seen.ordinal].sent.kind == "value"
    return is_compared and (is_large or isinstance(seen.value, v.Atom))


def _judge_in_the_sandbox(attempt: Attempt, rule: spec.Test, steps: tuple[Step, ...], place: int) -> Outcome:
    runner, probes = attempt.runner, list(attempt.runner.plan.probes)
    probes[place] = msgspec.structs.replace(probes[place], steps=tuple(step.sent for step in steps))
    again = Runner(runner.prepared, runner.cells, msgspec.structs.replace(runner.plan, probes=tuple(probes)))
    return _judge_trial(attempt, rule, steps, _trials(again.run(), place)[-1])


def _trials(run: EvidenceIndex, place: int) -> list[list[Seen]]:
    """For each time that the test ran: each step's result or error, followed by what that step printed."""
    trials: list[list[Seen]] = [[]]
    for seen in run.probe_records(str(place)):
        trials += [[]] if seen.ordinal == 0 and seen.kind != "probe-output" else []
        trials[-1].append(seen)
    return trials


def _judge_trial(attempt: Attempt, rule: spec.Test, steps: tuple[Step, ...], trial: list[Seen]) -> Outcome:
    for number, step in enumerate(steps):
        if len(pair := trial[2 * number : 2 * number + 2]) < 2:
            return failed("timeout", "checks.test_unfinished")
        gave, printed = pair
        if gave.kind == "raised" and not (step.sent.may_raise and _is_expected_error(step, gave)):
            return _stopped(attempt, rule, step, gave)
        if gave.kind != "raised" and not _holds(step, gave.value, printed.value):
            return _not_met(attempt, rule, step)
    return PASSED


def _not_met(attempt: Attempt, rule: spec.Test, step: Step) -> Outcome:
    names = _students_names(attempt, step)[:3]
    return failed("wrong-value", "checks.test_fails", step.message or rule.message, names=names)


def _stopped(attempt: Attempt, rule: spec.Test, step: Step, error: Seen) -> Outcome:
    if error.needs:
        return Outcome("runtime-error", needs=error.needs)
    if error.value == v.Text("AssertionError"):
        return _not_met(attempt, rule, step)
    if error.value == v.Text("NameError") and error.parameter in names_read(trees.parse(step.sent.code)):
        return Outcome("unanswered", (misses.missing(attempt, spec.Subject("object", error.parameter)),))
    called = (name for name in _students_names(attempt, step) if re.search(rf"\bdef +{name}\b", attempt.code))
    if function := next(called, None):
        return Outcome("runtime-error", advice=rule.message, raised=(spec.Subject("result", f"{function}()"), error))
    return _not_met(attempt, rule, step)  # As when the test asks a number for its columns.


def _students_names(attempt: Attempt, step: Step) -> list[str]:
    """The names in a step that the question's code sets."""
    names = sorted(names_read(trees.parse(step.sent.code)))
    code = f"{attempt.code}\n{attempt.question.starter}"
    return [name for name in names if re.search(rf"^(?:(?:def|class) +{name}\b|{name} *=)", code, re.MULTILINE)]


def _is_expected_error(step: Step, error: Seen) -> bool:
    """By its kind, since each student words an error in their own way."""
    return error.value == v.Text(step.shows.partition(":")[0].strip().rpartition(".")[2])


def _holds(step: Step, value: v.Value, printed: v.Value) -> bool:
    match step.sent.kind:
        case "truth":
            return value == v.Flag(True)
        case "value":
            return _meets(step.condition, restore(value))
        case "example":
            return not step.sent.may_raise and _shows(step.shows, value, printed)
    return True


class _EqualWithinNoise(ast.NodeTransformer):
    """`0.1 + 0.2 == 0.3` holds here: the order in which a sum is taken is not what a test is about."""

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) > 1 or not isinstance(node.ops[0], ast.Eq):
            return node
        return ast.Call(ast.Name("same", ast.Load()), [node.left, *node.comparators], [])


def _meets(condition: str, value: object) -> bool:
    """The condition is the author's and holds only constants and `SAFE_CALLS`. The value is plain data."""
    scope = {
        "__builtins__": {"abs": abs, "round": round, "all": all},
        "np": SimpleNamespace(**{name: getattr(np, name) for name in _NUMPY}),
        "math": SimpleNamespace(isclose=math.isclose),
        "make_array": lambda *items: np.array(items),
        "same": lambda one, other: _is_same(one, other, _FLOAT_NOISE) or one == other,
        VALUE: value,
    }
    source = ast.unparse(_EqualWithinNoise().visit(trees.parse(condition)))
    try:
        return bool(eval(source, scope))
    except Exception:  # The value is of a kind that the condition cannot take.
        return False


def _shows(wanted: str, value: v.Value, printed: v.Value) -> bool:
    """Whether an example gave the value that the doctest spells out, or else the same text."""
    if not wanted:
        return isinstance(value, v.Nothing)
    wanted = _plain_text(wanted)
    if isinstance(printed, v.Text) and _plain_text(printed.value).split() == wanted.split():
        return True
    try:
        expected = ast.literal_eval(trees.parse(wanted).body[0].value)  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, TypeError, AttributeError, IndexError):
        return False
    actual = restore(value)
    is_array = isinstance(actual, np.ndarray)  # NumPy shows eight digits.
    if isinstance(actual, bool) != isinstance(expected, bool) or actual is None or len(trees.parse(wanted).body) > 1:
        return False
    return _is_same(actual.tolist() if is_array else actual, expected, 1e-7 if is_array else _FLOAT_NOISE)


def _plain_text(text: str) -> str:
    """As NumPy 1 and 2 both would show it."""
    return _ARRAY.sub(r"\1", _NUMPY_SCALAR.sub(r"\1\2", text[:20_000])).replace("<BLANKLINE>", "")


def _is_same(one: Any, other: Any, rtol: float) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return one == other or (float in (type(one), type(other)) and math.isclose(one, other, rel_tol=rtol))
    if isinstance(one, list | tuple) and type(one) is type(other):
        return len(one) == len(other) and all(_is_same(*pair, rtol) for pair in zip(one, other, strict=True))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(one[key], other[key], rtol) for key in one)
    return isinstance(one, str | set | None) and isinstance(other, str | set | None) and one == other
