"""Rewrites code so that it neither rounds nor formats digits away."""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.worker.syntax import call_hook, constant, located

HOOK = "@unround"
_ROUNDERS = {"round", "around", "rint"}
_PERCENT_STYLE = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?[feg]")
_BRACE_STYLE = re.compile(r"(\{[^{}:]{0,40}):[^{}]{0,10}\.\d+[feg]?(%?)\}")
_WIDTH = re.compile(r"\d[,_]?\.")
_WHOLE_SPEC = re.compile(r"[<>^+ ]*\d*[,_]?\.\d+[feg]?(%?)")


def _full_precision(percent: str, spec: str = "") -> str:
    """A column that was padded to a width stays apart from its neighbours."""
    return (">30" if _WIDTH.search(spec) else "") + (".17%" if percent else ".17g")


def rounds(nodes: list[ast.AST]) -> bool:
    """Whether `Unround` would have anything to do among these nodes."""
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute):
            if (node.id if isinstance(node, ast.Name) else node.attr) in _ROUNDERS:
                return True
        elif isinstance(node, ast.FormattedValue):
            if node.format_spec:
                return True
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and _is_a_format(node.value):
            return True
    return False


def _is_a_format(text: str) -> bool:
    return bool(_PERCENT_STYLE.search(text) or _BRACE_STYLE.search(text) or _WHOLE_SPEC.fullmatch(text))


class Unround(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        for argument in node.args:  # As in `.apply(round)`.
            if isinstance(argument, ast.Name) and argument.id == "round":
                node.args[node.args.index(argument)] = call_hook(HOOK, argument)
        if getattr(node.func, "id", None) in _ROUNDERS or getattr(node.func, "attr", None) in _ROUNDERS:
            node.func = call_hook(HOOK, node.func)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        node.value = self.visit(node.value)
        parts = node.format_spec.values if isinstance(node.format_spec, ast.JoinedStr) else []
        spec = "".join(str(part.value) if isinstance(part, ast.Constant) else "0" for part in parts)
        if precision := _WHOLE_SPEC.fullmatch(spec):
            node.format_spec = located(ast.JoinedStr([constant(_full_precision(precision[1], spec), node)]), node)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, str):
            if (precision := _WHOLE_SPEC.fullmatch(node.value)) and not node.value[-1].isdigit():
                node.value = _full_precision(precision[1])
            text = _PERCENT_STYLE.sub(lambda field: "%30.17g" if _WIDTH.search(field[0]) else "%.17g", node.value)
            node.value = _BRACE_STYLE.sub(
                lambda field: f"{field[1]}:{_full_precision(field[2], field[0].partition(':')[2])}}}", text
            )
        return node


def unrounded(rounder: object) -> Callable[..., Any]:
    """Stands in for `round`, `np.round` or a bound `.round`."""
    owner = getattr(rounder, "__self__", None)
    is_method = isinstance(owner, np.generic) or hasattr(owner, "shape")

    def leave_alone(*arguments: Any, **options: Any) -> Any:
        return owner if is_method else [*arguments, *options.values()][0]

    return leave_alone
