"""Runs an author's `check` block, and collects the chains that stand in it as statements."""

import ast
import difflib
import importlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from grader import trees
from grader.checks.chains import Chain, Start, Success
from grader.checks.spec import Check

_FILENAME = "<check>"
_CONVENIENCES = {"np": "numpy", "pd": "pandas", "math": "math"}


class BlockError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass
class CheckBlock:
    checks: list[Check] = field(default_factory=list)
    success: str | None = None


def read_block(source: str, place: Callable[[int], int | str], hidden: bool) -> CheckBlock:
    block = CheckBlock()

    def collect(value: object) -> None:
        if isinstance(value, Success):
            block.success, value = value.message, value.chain
        if isinstance(getattr(value, "__self__", None), Chain) or value is Start:
            raise ValueError("this chain asserts nothing: its last method needs ()")
        for chain in value if isinstance(value, list | tuple) else [value]:
            if isinstance(chain, Chain):
                line = sys._getframe(1).f_lineno
                block.checks.append(Check(chain.rule(), place(line), chain.points, hidden or chain.is_hidden))

    start = Start()
    scope: dict[str, object] = {"ex": Start, "@collect": collect}
    scope.update({name: getattr(start, name) for name in ("check_or", "check_not", "check_correct", "success_msg")})
    tree = trees.parse(source)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Expr):
            node.value = ast.copy_location(ast.Call(ast.Name("@collect", ast.Load()), [node.value], []), node)
        elif isinstance(node, ast.Name) and node.id in _CONVENIENCES:
            scope[node.id] = importlib.import_module(_CONVENIENCES[node.id])
    try:
        exec(compile(ast.fix_missing_locations(tree), _FILENAME, "exec"), scope)
    except (Exception, SystemExit) as error:
        lines = [entry.lineno for entry in traceback.extract_tb(error.__traceback__) if entry.filename == _FILENAME]
        raise BlockError((lines and lines[-1]) or 1, _cause(error)) from None
    if not block.checks and block.success is None:
        raise BlockError(1, "this check block asserts nothing: each check is a chain on a line of its own")
    return block


def _cause(error: BaseException) -> str:
    if isinstance(error, AttributeError) and isinstance(error.obj, Chain):
        known = [name for name in dir(error.obj) if name.startswith(("check_", "override_"))]
        close = difflib.get_close_matches(error.name or "", known, 1, 0.85)
        return f"{error.name}() cannot stand here. " + (
            f"Did you mean {close[0]}()?" if close else f"These can: {', '.join(known)}"
        )
    if isinstance(error, NameError):
        return (
            f"{error}. A check block does not see the exercise's variables: name them in quotes, as check_expr() does"
        )
    return str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
