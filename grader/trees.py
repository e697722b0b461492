"""Python's syntax trees, for the author's code in the grader and for students' code in the sandbox."""

import ast
import threading
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

_parsing = threading.Lock()  # In Python 3.11.7, `ast.parse` can raise SystemError when two threads are in it.
_GLANCES = ("head", "tail", "sample")
_NAMING_FIELDS: dict[type, tuple[str, ...]] = {
    ast.Name: ("id",), ast.Attribute: ("attr",), ast.Constant: ("value",), ast.keyword: ("arg",), ast.arg: ("arg",),
    ast.FunctionDef: ("name",), ast.alias: ("name", "asname"), ast.ImportFrom: ("module",),
}  # fmt: skip


def parse(source: str) -> ast.Module:
    with _parsing:
        return ast.parse(source)


def expression(source: str) -> ast.expr:
    with _parsing:
        return ast.parse(source, mode="eval").body


def shape_of(nodes: Iterable[ast.AST]) -> int:
    """A digest of `ast.walk(statement)` that comments, spacing and quotes do not change: `x=1  # one` is `x = 1`."""
    parts: list[object] = []
    for node in nodes:
        parts.append(type(node).__name__)
        for name in _NAMING_FIELDS.get(type(node), ()):
            value = getattr(node, name)
            parts.append(hex(value) if type(value) is int else value)  # A huge integer has no decimal text.
    return zlib.crc32(ascii(parts).encode())


def function_name(node: ast.AST) -> str:
    """What a call calls: "mean" for both `mean(x)` and `x.mean()`. Empty for anything but a call."""
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


def looked_at(node: ast.expr) -> str | None:
    """The variable that an expression only looks at: `table` for `print(table[["a", "b"]].head(3))`."""
    match node:
        case ast.Name(name):
            return name
        case ast.Call(ast.Name("print" | "display"), arguments):
            shown = [each for each in arguments if not isinstance(each, ast.Constant)]
            return looked_at(shown[0]) if len(shown) == 1 else None
        case ast.Call(ast.Attribute(inner, method)) if method in (*_GLANCES, "round", "to_string"):
            return looked_at(inner)
        case ast.Subscript(inner, ast.List()):
            return looked_at(inner)
    return None


def is_glance(node: ast.expr) -> bool:
    """Whether an expression shows just a few rows of a variable, as `print(table.head())` does."""
    return any(function_name(part) in _GLANCES for part in ast.walk(node)) and looked_at(node) is not None


def rewritten(node: Any, replacements: Mapping[int, ast.AST]) -> Any:
    """A copy in which nodes, by their ids, are replaced. A replacement may hold other nodes, but not its own."""
    node = replacements.get(id(node), node)
    if isinstance(node, list):
        return [rewritten(item, replacements) for item in node]
    if not isinstance(node, ast.AST) or isinstance(node, ast.Name | ast.Constant) or not node._fields:
        return node
    parts = [rewritten(getattr(node, name, None), replacements) for name in node._fields]
    return ast.copy_location(type(node)(*parts), node)
