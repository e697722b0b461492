"""Small tools for rewriting code, and for telling the student's frames from a library's."""

import ast

located = ast.copy_location
SHOW = "@show"  # No identifier can collide with the names of our hooks.
_PREFIX = "<cell "


def filename_of(cell: int) -> str:
    return f"{_PREFIX}{cell}>"


def cell_of(filename: str) -> int | None:
    """The cell that a frame belongs to, or None for a library's frame."""
    number = filename.removeprefix(_PREFIX).removesuffix(">")
    return int(number) if filename.startswith(_PREFIX) and number.lstrip("-").isdecimal() else None


def call_hook(hook: str, *arguments: ast.expr) -> ast.Call:
    return located(ast.Call(located(ast.Name(hook, ast.Load()), arguments[-1]), list(arguments), []), arguments[-1])


def constant(value: int | str, at: ast.AST) -> ast.expr:
    return located(ast.Constant(value), at)
