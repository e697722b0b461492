"""Compiles a cell into top-level statements that run one at a time."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import CodeType

from grader.worker import magics

_PREFIX = "<cell "
_STRING_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|#.*""")
SHOW = "@show"  # No identifier can collide with the names of our hooks.


@dataclass(frozen=True, slots=True)
class Statement:
    code: CodeType
    node: ast.stmt


def filename_of(cell: int) -> str:
    return f"{_PREFIX}{cell}>"


def cell_of(filename: str) -> int | None:
    """The cell that a frame belongs to, or None for a library's frame."""
    number = filename.removeprefix(_PREFIX).removesuffix(">")
    return int(number) if filename.startswith(_PREFIX) and number.lstrip("-").isdecimal() else None


def compile_cell(
    source: str, cell: int, rewrites: Sequence[Callable[[ast.stmt], ast.stmt]], skipped: list[str]
) -> list[Statement]:
    """A bare expression compiles to code that returns its value."""
    filename = filename_of(cell)
    statements = []
    for node in magics.parse(source, filename, skipped).body:
        for rewrite in rewrites:
            node = ast.fix_missing_locations(rewrite(node))
        if isinstance(node, ast.Expr):
            code = compile(ast.Expression(node.value), filename, "eval", dont_inherit=True)
        else:
            _show_nested_expressions(node)
            code = compile(ast.Module([node], []), filename, "exec", dont_inherit=True)
        statements.append(Statement(code, node))
    return statements


def without_comments(source: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", source)


def call_hook(hook: str, *arguments: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), list(arguments), []), arguments[-1])


def _show_nested_expressions(node: ast.stmt) -> None:
    """A bare expression under `if`, `with` or `try` counts as shown. One in a loop or a function does not."""
    if isinstance(node, ast.Expr):
        node.value = ast.fix_missing_locations(call_hook(SHOW, node.value))
    elif isinstance(node, ast.If | ast.With | ast.Try):
        for child in node.body + getattr(node, "orelse", []):
            _show_nested_expressions(child)
