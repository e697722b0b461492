"""Splits an author's `test` block in two: steps for the sandbox to run, and what each must give, which stays here.

Of `assert abs(m - 4.2) < 0.1`, the sandbox is sent only `m`. A condition that cannot be split, such as one inside a
loop, is sent whole.
"""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader import trees
from grader.evidence.requests import TestStep

if TYPE_CHECKING:
    import doctest

VALUE = "value"  # The name of the student's value in a `condition`.
_COMPARISONS = (ast.Eq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In)
_ARITHMETIC = (ast.Add, ast.Sub, ast.Div)  # Not `*` or `**`, with which a student's value could exhaust this process.
# Functions that may be applied to a student's value here. judge/author_tests.py holds the functions themselves.
SAFE_CALLS = (
    "abs", "round", "all", "np.abs", "np.round", "np.all", "np.isclose", "np.allclose", "np.array_equal",
    "math.isclose",
)  # fmt: skip
_CONSTRUCTORS = ("np.array", "make_array")


@dataclass(frozen=True)
class Step:
    sent: TestStep
    condition: str = ""  # For a "value": an expression in VALUE that must be true.
    shows: str = ""  # For an "example": the text that the doctest expects.
    message: str = ""  # The author's own, as in `assert x > 0, "x must be positive"`.
    whole: str = ""  # For a "value": the condition as written, for a value that cannot leave the sandbox.


def read_test(source: str) -> tuple[Step, ...]:
    """Raises SyntaxError or ValueError for a test that is neither Python nor a doctest."""
    if not re.search(r"^\s*>>>", source, re.MULTILINE):
        return tuple(step for statement in trees.parse(source).body for step in _steps_of(statement))
    import doctest  # It brings a debugger with it, which would slow every command's start.

    examples = doctest.DocTestParser().get_examples(source, "the test")
    return tuple(step for example in examples for step in _steps_of_example(example))


def names_in(steps: tuple[Step, ...]) -> tuple[str, ...]:
    nodes = (node for step in steps for node in ast.walk(trees.parse(step.sent.code)))
    return tuple(dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name)))


def _steps_of_example(example: "doctest.Example") -> Iterator[Step]:
    body = trees.parse(example.source).body
    match body, example.want.strip():
        case [ast.Expr(ast.Compare() | ast.Call() as expression)], "True" | "np.True_" if _split(expression):
            yield from _asserted(expression, "")
        case [ast.Expr(ast.BoolOp(ast.And()) as expression)], "True" | "np.True_":
            yield from _asserted(expression, "")
        case [ast.Assert() as statement], "":
            yield from _steps_of(statement)
        case [_, *_], shown:
            may_raise = example.exc_msg is not None
            yield Step(TestStep("example", example.source, may_raise), shows=example.exc_msg or shown)


def _steps_of(statement: ast.stmt) -> Iterator[Step]:
    match statement:
        case ast.Assert(condition, message):
            text = message.value if isinstance(message, ast.Constant) and isinstance(message.value, str) else ""
            yield from _asserted(condition, text)
        case _:
            yield Step(TestStep("statement", ast.unparse(statement)))


def _asserted(condition: ast.expr, message: str) -> Iterator[Step]:
    if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And):
        for part in condition.values:
            yield from _asserted(part, message)
    elif split := _split(condition):
        yield Step(TestStep("value", split[0]), split[1], message=message, whole=ast.unparse(condition))
    else:
        yield Step(TestStep("truth", ast.unparse(condition)), message=message)


def _split(condition: ast.expr) -> tuple[str, str] | None:
    """The one part that is the student's, and the rest, when that rest compares the part with constants."""
    theirs: list[ast.expr] = []
    rest = _hollowed(copy.deepcopy(condition), theirs)
    compares = any(isinstance(node, ast.Compare) or "close" in _called(node) or "equal" in _called(node)
                   for node in ast.walk(rest))  # fmt: skip
    return (ast.unparse(theirs[0]), ast.unparse(rest)) if len(theirs) == 1 and compares else None


def _hollowed(node: ast.expr, theirs: list[ast.expr]) -> ast.expr:
    """The expression with VALUE in place of each part that only the sandbox can work out. Those go into `theirs`."""
    if _is_constant(node):
        return node
    if _holds_a_constant(node):
        match node:
            case ast.Compare():
                node.left = _hollowed(node.left, theirs)
                node.comparators = [_hollowed(each, theirs) for each in node.comparators]
            case ast.BinOp():
                node.left, node.right = _hollowed(node.left, theirs), _hollowed(node.right, theirs)
            case ast.Call():
                node.args = [_hollowed(each, theirs) for each in node.args]
        return node
    theirs.append(node)
    return ast.Name(VALUE, ast.Load())


def _holds_a_constant(node: ast.expr) -> bool:
    """Whether it is safe to work out here, and doing so keeps a constant from the sandbox."""
    match node:
        case ast.Compare(left, operators, others) if all(isinstance(each, _COMPARISONS) for each in operators):
            searches_theirs = any(isinstance(each, ast.In) for each in operators) and not all(map(_is_constant, others))
            parts = [] if searches_theirs else [left, *others]
        case ast.BinOp(left, operator, right) if isinstance(operator, _ARITHMETIC):
            parts = [left, right]
        case ast.Call(_, arguments, options) if _called(node) in SAFE_CALLS:
            settings = [option.value for option in options] + arguments[1:] * _called(node).endswith("round")
            parts = arguments if all(map(_is_constant, settings)) else []
        case _:
            parts = []
    return any(_is_constant(part) or _holds_a_constant(part) for part in parts)


def _is_constant(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value):
            return value is None or isinstance(value, str | float) or (isinstance(value, int) and value < 2**63)
        case ast.UnaryOp(ast.USub(), operand):
            return _is_constant(operand)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return all(map(_is_constant, items))
        case ast.Dict(keys, items):
            return all(each is not None and _is_constant(each) for each in (*keys, *items))
        case ast.BinOp(left, ast.Div() | ast.Add() | ast.Sub(), right):
            return _is_constant(left) and _is_constant(right)
        case ast.Call(_, arguments, []) if _called(node) in _CONSTRUCTORS:
            return all(map(_is_constant, arguments))
    return False


def _called(node: ast.AST) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""
