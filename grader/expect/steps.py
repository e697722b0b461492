"""The values that a solution passes through. `(SST - SSE) / SST` has the step `SST - SSE`, named or not."""

import ast
from typing import Any

from grader import trees
from grader.evidence import values as v
from grader.expect.solution import Solution
from grader.runner.modes import Mode

_STEPS = (ast.Name, ast.Call, ast.BinOp, ast.Subscript, ast.Attribute, ast.Compare)
_OWN_SCOPES = (ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAX_STEPS = 200


def with_steps_named(source: str) -> str:
    """The same code, in which each step is also kept in a variable."""
    return ast.unparse(_StepNamer().visit(trees.parse(source)))


def values_of(stepwise: Solution, mode: Mode) -> list[v.Value]:
    """For a solution that `with_steps_named` has rewritten. What it shows on its way counts too."""
    run = stepwise.runner.run(mode)
    return [each.value for each in run.assigned(stepwise.place) + run.events("value", stepwise.place)]


class _StepNamer(ast.NodeTransformer):
    def __init__(self) -> None:
        self._count = 0

    def visit(self, node: Any) -> Any:
        if isinstance(node, _OWN_SCOPES):
            return node
        if isinstance(node, ast.Call):  # A method is no value, though what it belongs to is.
            method, node.func = node.func, ast.Constant(None)
            self.generic_visit(node)
            node.func = method
            if isinstance(method, ast.Attribute):
                method.value = self.visit(method.value)
        else:
            self.generic_visit(node)
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if not isinstance(node, _STEPS) or is_stored or self._count >= _MAX_STEPS:
            return node
        self._count += 1
        return ast.NamedExpr(ast.Name(f"step_{self._count}_", ast.Store()), node)
