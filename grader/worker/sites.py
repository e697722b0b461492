"""Records the results of operators, and the arguments and results of calls, as they occur."""

import ast
import builtins
import inspect
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from grader.evidence.record import Kind, Site
from grader.evidence.requests import Plan
from grader.evidence.values import Value

_SPELT_AS_FUNCTIONS = {
    "+": "add radd", "-": "subtract sub rsub", "*": "multiply mul rmul", "/": "divide div truediv rdiv rtruediv",
    "//": "floor_divide floordiv", "%": "mod remainder", "**": "power pow square float_power", "@": "matmul dot",
    "&": "logical_and", "|": "logical_or", "==": "equal eq", "!=": "not_equal ne", "<": "less lt",
    "<=": "less_equal le", ">": "greater gt", ">=": "greater_equal ge",
}  # fmt: skip
_TAKES_A_FUNCTION = {"agg", "aggregate", "apply", "transform", "map", "pipe"}
_RECORDS_PER_STATEMENT = 20


@dataclass
class Spot:
    """An instrumented site. In a loop, the plain code runs instead once the builtin `switch` is false."""

    site: Site
    switch: str
    spelling: str
    written: ast.Call | None = None
    count: int = 0
    pending: list["_Call"] = field(default_factory=list)


@dataclass
class _Call:
    function: Any
    names: set[str]
    positional: list[tuple[Value, str]] = field(default_factory=list)
    named: dict[str, tuple[Value, str]] = field(default_factory=dict)


class Sites:
    """Lasts as long as the code that is instrumented for it, and is attached to each run of that code."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.operator_of = {name: sign for sign in plan.operators for name in _SPELT_AS_FUNCTIONS[sign].split()}
        self.spots: list[Spot] = []

    def attach(self, capture: Callable[[object], Value], note: Callable[..., None]) -> None:
        self._capture, self._note = capture, note
        hooks = {"@operator": self._operator, "@begin": self._begin, "@argument": self._argument, "@end": self._end}
        vars(builtins).update(hooks)

    def start_statement(self) -> None:
        for spot in self.spots:
            spot.count = 0
            setattr(builtins, spot.switch, True)

    def _admit(self, spot: Spot) -> bool:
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
                owner = getattr(spot.written and spot.written.func, "value", None)
                call.positional.append((self._capture(receiver), ast.unparse(owner) if owner else ""))
        spot.pending.append(call)
        return function

    def _argument(self, number: int, index: int, value: Any) -> object:
        spot = self.spots[number]
        call = spot.pending[-1]
        if index == 0 and spot.spelling in _TAKES_A_FUNCTION:
            passed = value if isinstance(value, str) else getattr(value, "__name__", None)
            call.names.update([passed] if isinstance(passed, str) else [])
        if spot.written is None or call.names.isdisjoint(self.plan.arguments):
            return value
        match [*spot.written.args, *spot.written.keywords][index]:
            case ast.keyword(arg=None) if type(value) is dict:
                call.named.update({name: (self._capture(item), "") for name, item in value.items()})
            case ast.keyword(arg=str(name), value=written):
                call.named[name] = (self._capture(value), ast.unparse(written))
            case ast.Starred():  # Looking into an iterator would use it up.
                call.positional += [(self._capture(item), "") for item in value] if type(value) in (list, tuple) else []
            case ast.expr() as written:
                call.positional.append((self._capture(value), ast.unparse(written)))
        return value

    def _end(self, number: int, result: object) -> object:
        spot = self.spots[number]
        call = spot.pending.pop()
        functions = sorted(call.names.intersection(self.plan.functions))
        operators = sorted({self.operator_of[name] for name in call.names if name in self.operator_of})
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
