"""Records the results of operators, and the arguments and results of calls, as they occur.

Results are wrapped and functions are not: a proxy would add a frame, which breaks `df.query("a > @cut")` and formulas.
"""

import ast
import builtins
import copy
import inspect
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from grader.evidence.record import Kind, Site
from grader.evidence.requests import Plan
from grader.evidence.values import Value
from grader.worker.program import call_hook

_SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=",
    ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_SPELT_AS_FUNCTIONS = {
    "+": "add radd", "-": "subtract sub rsub", "*": "multiply mul rmul", "/": "divide div truediv rdiv rtruediv",
    "//": "floor_divide floordiv", "%": "mod remainder", "**": "power pow square float_power", "@": "matmul dot",
    "&": "logical_and", "|": "logical_or", "==": "equal eq", "!=": "not_equal ne", "<": "less lt",
    "<=": "less_equal le", ">": "greater gt", ">=": "greater_equal ge",
}  # fmt: skip
_TAKES_A_FUNCTION = {"agg", "aggregate", "apply", "transform", "map", "pipe"}
_REPEATED = (ast.For, ast.While, ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_RECORDS_PER_STATEMENT = 20


@dataclass
class _Spot:
    """An instrumented site. In a loop, the plain code runs instead once the builtin `switch` is false."""

    site: Site
    switch: str
    spelling: str
    texts: dict[int | str, str] = field(default_factory=dict)
    count: int = 0
    pending: list["_Call"] = field(default_factory=list)


@dataclass
class _Call:
    function: Any
    names: set[str]
    positional: list[tuple[Value, str]] = field(default_factory=list)
    named: dict[str, tuple[Value, str]] = field(default_factory=dict)


class Sites:
    def __init__(self, plan: Plan, capture: Callable[[object], Value], note: Callable[..., None]) -> None:
        self.plan, self._capture, self._note = plan, capture, note
        self._operator_of = {name: sign for sign in plan.operators for name in _SPELT_AS_FUNCTIONS[sign].split()}
        self.spots: list[_Spot] = []
        hooks = {"@operator": self._operator, "@begin": self._begin, "@argument": self._argument, "@end": self._end}
        vars(builtins).update(hooks)

    def rewriter(self, cell: int) -> Callable[[ast.stmt], ast.stmt]:
        return _Instrument(self, cell).visit

    def start_statement(self) -> None:
        for spot in self.spots:
            spot.count = 0
            setattr(builtins, spot.switch, True)

    def _admit(self, spot: _Spot) -> bool:
        spot.count += 1
        if spot.count >= _RECORDS_PER_STATEMENT:
            setattr(builtins, spot.switch, False)
        return spot.count <= _RECORDS_PER_STATEMENT

    def _operator(self, number: int, result: object) -> object:
        spot = self.spots[number]
        if self._admit(spot):
            self._note("operator", spot.spelling, spot.site, self._capture(result), spot.count)
        return result

    def _begin(self, number: int, function: object) -> object:
        spot = self.spots[number]
        own_name = getattr(function, "__name__", None)
        call = _Call(function, {spot.spelling, own_name if isinstance(own_name, str) else ""})
        if not call.names.isdisjoint(self.plan.arguments):
            receiver = getattr(function, "__self__", None)
            if receiver is not None and not isinstance(receiver, types.ModuleType | type):
                call.positional.append((self._capture(receiver), spot.texts.get("self", "")))
        spot.pending.append(call)
        return function

    def _argument(self, number: int, key: int | str, value: Any) -> object:
        spot = self.spots[number]
        call, text = spot.pending[-1], spot.texts[key]
        if spot.spelling in _TAKES_A_FUNCTION and key in (0, "func"):
            passed = value if isinstance(value, str) else getattr(value, "__name__", None)
            call.names.update([passed] if isinstance(passed, str) else [])
        if call.names.isdisjoint(self.plan.arguments):
            return value
        if text.startswith("**"):
            call.named.update({k: (self._capture(v), "") for k, v in value.items()} if type(value) is dict else {})
        elif text.startswith("*"):
            call.positional += [(self._capture(item), "") for item in value] if type(value) in (list, tuple) else []
        elif isinstance(key, str):
            call.named[key] = (self._capture(value), text)
        else:
            call.positional.append((self._capture(value), text))
        return value

    def _end(self, number: int, result: object) -> object:
        spot = self.spots[number]
        call = spot.pending.pop()
        functions = sorted(call.names.intersection(self.plan.functions))
        operators = sorted({self._operator_of[name] for name in call.names if name in self._operator_of})
        if self._admit(spot) and (functions or operators):
            value = self._capture(result)
            for sign in operators:
                self._note("operator", sign, spot.site, value, spot.count)
            for name in functions:
                self._note("call", name, spot.site, value, spot.count)
                for kind, parameter, position, (given, text) in self._bind(call) if name in self.plan.arguments else ():
                    self._note(kind, name, spot.site, given, spot.count, parameter, position, text[:1000])
        return result

    def _bind(self, call: _Call) -> Iterator[tuple[Kind, str, int, tuple[Value, str]]]:
        """Names and positions from the signature, with a method's object as the first argument."""
        try:
            parameters = list(inspect.signature(call.function).parameters.values())
        except (TypeError, ValueError):
            parameters = []
        receiver = getattr(call.function, "__self__", None)
        names = ["self"] if receiver is not None and not isinstance(receiver, types.ModuleType | type) else []
        names += [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        for index, given in enumerate(call.positional):
            yield "argument", names[index] if index < len(names) else "", index + 1, given
        position_of = {name: index + 1 for index, name in enumerate(names)}
        for name, given in call.named.items():
            yield "argument", name, position_of.get(name, 0), given
        for p in parameters:
            if p.default is not p.empty and p.name not in call.named and p.name not in names[: len(call.positional)]:
                yield "default", p.name, position_of.get(p.name, 0), (self._capture(p.default), "")


class _Instrument(ast.NodeTransformer):
    def __init__(self, sites: Sites, cell: int) -> None:
        self._sites, self._cell = sites, cell
        self._loops = 0

    def visit(self, node: ast.AST) -> Any:
        self._loops += isinstance(node, _REPEATED)
        rewritten = super().visit(node)
        self._loops -= isinstance(node, _REPEATED)
        return rewritten

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        return self._operation(node, node.left, node.op)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return self._operation(node, node.left, node.ops[0])

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        sign = _SYMBOLS.get(type(node.op))
        if sign not in self._sites.plan.operators or any(isinstance(n, ast.Call) for n in ast.walk(node.target)):
            return node
        stored = copy.deepcopy(node.target)
        stored.ctx = ast.Load()
        number, spot = self._add_spot(node.target, sign)
        record = ast.Expr(call_hook("@operator", number, stored))
        # One statement in place of one, and with no bare expression at the top, which would count as shown.
        when_on = ast.While(ast.Name(spot.switch, ast.Load()), [record, ast.Break()], [])
        return ast.copy_location(ast.If(ast.Constant(True), [node, when_on], []), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        plain = copy.deepcopy(node) if self._loops else None
        texts: dict[int | str, str] = {}
        if isinstance(node.func, ast.Attribute) and self._sites.plan.arguments:
            texts["self"] = ast.unparse(node.func.value)
        texts.update(enumerate(map(ast.unparse, node.args)))
        for index, option in enumerate(node.keywords):
            texts[option.arg or -1 - index] = ast.unparse(option.value if option.arg else option)
        self.generic_visit(node)
        number, spot = self._add_spot(node.func, getattr(node.func, "attr", None) or getattr(node.func, "id", ""))
        spot.texts = texts
        node.func = call_hook("@begin", number, node.func)
        for index, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                argument.value = call_hook("@argument", number, ast.Constant(index), argument.value)
            else:
                node.args[index] = call_hook("@argument", number, ast.Constant(index), argument)
        for index, option in enumerate(node.keywords):
            option.value = call_hook("@argument", number, ast.Constant(option.arg or -1 - index), option.value)
        return _switched(spot, call_hook("@end", number, node), plain)

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        node.body = [self.visit(statement) for statement in node.body]  # A pattern admits no calls.
        return node

    def _operation(self, node: ast.expr, left: ast.expr, operator: ast.AST) -> ast.expr:
        sign = _SYMBOLS.get(type(operator))
        if sign not in self._sites.plan.operators:
            self.generic_visit(node)
            return node
        plain = copy.deepcopy(node) if self._loops else None
        number, spot = self._add_spot(left, sign)
        self.generic_visit(node)
        return _switched(spot, call_hook("@operator", number, node), plain)

    def _add_spot(self, before: ast.expr, spelling: str) -> tuple[ast.Constant, _Spot]:
        """A site stands where `before` ends: at the operator, or at the call's opening parenthesis."""
        spots = self._sites.spots
        site = (self._cell, before.end_lineno or 1, before.end_col_offset or 0)
        spots.append(_Spot(site, f"@on{len(spots)}", spelling))
        return ast.Constant(len(spots) - 1), spots[-1]


def _switched(spot: _Spot, recording: ast.expr, plain: ast.expr | None) -> ast.expr:
    if plain is None:
        return recording
    return ast.copy_location(ast.IfExp(ast.Name(spot.switch, ast.Load()), recording, plain), plain)
