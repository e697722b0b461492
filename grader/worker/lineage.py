"""Follows what each variable and each shown value was worked out from.

The analysis errs on one side only. A value is called a literal when it surely is one, as `m = 4.207` is; whatever
passes through a loop, a file or an unknown function is merely "computed", and is left for twin data to settle.
"""

import ast
import types
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from grader.evidence.facts import MAX_READS, Origin, Provenance
from grader.trees import function_name, is_glance

# Functions whose result depends on their arguments alone.
_PURE = {
    "print", "display", "round", "float", "int", "str", "bool", "abs", "sum", "len", "min", "max", "sorted", "list",
    "tuple", "set", "dict", "format", "pow", "sqrt", "exp", "log", "array", "Series", "DataFrame", "mean", "float64",
}  # fmt: skip
_PURE_MODULES = ("numpy", "pandas", "math")
_COLLECTIONS = (pd.DataFrame, pd.Series, np.ndarray, list, tuple, dict)
_IMMUTABLE = (float, int, str, np.generic)
_MAX_SHAPES = 8
_SHORTEST_COPY, _LONGEST_COPY = 3, 1000
_DATA, _COMPUTED, _COPY, _CHOSEN = (flag.value for flag in Origin)  # As plain numbers, which are quicker.


@dataclass(slots=True)
class Flow:
    """One simple statement: the variables that it sets, and what it reads to do so."""

    lines: range
    sets: set[str]
    changes: set[str]  # Variables that keep some of their old value, as in `total += x` or `found.append(x)`.
    reads: set[str]
    conditions: set[str]  # Variables that decide whether it runs.
    origin: int  # What the statement itself adds.
    lists: list[list[object]]  # Those written out in it, which may be copies of given data.
    is_glance: bool


def flows_of(statement: ast.stmt, nodes: list[ast.AST]) -> list[Flow]:
    """`nodes` are `ast.walk(statement)`."""
    return list(_nested_flows(statement, [], [])) if _is_block(statement) else [_flow(statement, nodes)]


def _is_block(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If | ast.Try | ast.ExceptHandler | ast.With | ast.For | ast.While)


def _nested_flows(statement: Any, tests: list[Flow], loops: list[Flow]) -> Iterator[Flow]:
    if not _is_block(statement):
        flow = _flow(statement, list(ast.walk(statement)))
        for outer in tests + loops:
            (flow.reads if loops else flow.conditions).update(outer.reads)
        flow.origin |= _COMPUTED if loops else _CHOSEN
        flow.changes |= flow.sets  # It may not run, and then the old value stays.
        yield flow
        return
    parts = list(ast.iter_child_nodes(statement))
    body = [part for part in parts if isinstance(part, ast.stmt | ast.ExceptHandler)]
    head = _flow(statement, [node for part in parts if part not in body for node in ast.walk(part)])
    head.origin |= _COMPUTED
    head.lines = range(0)
    yield head
    is_loop = isinstance(statement, ast.For | ast.While)
    for inner in body:
        yield from _nested_flows(inner, tests + [head] * (not is_loop), loops + [head] * is_loop)


def _flow(statement: ast.stmt, nodes: list[ast.AST]) -> Flow:
    lines = range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)
    flow = Flow(lines, set(), set(), set(), set(), 0, [], False)
    tests: set[int] = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            is_read = isinstance(node.ctx, ast.Load)
            (flow.conditions if id(node) in tests else flow.reads if is_read else flow.sets).add(node.id)
            flow.origin |= _COMPUTED if is_read and node.id in ("_", "Out") else 0  # An earlier cell's output.
        elif isinstance(node, ast.Call) and id(node) not in tests:
            flow.origin |= 0 if function_name(node) in _PURE else _COMPUTED
        elif isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
            flow.changes.add(_root_name(node))
        elif isinstance(node, ast.comprehension | ast.Lambda):
            flow.origin |= _COMPUTED
        elif isinstance(node, ast.IfExp):
            flow.origin |= _CHOSEN
            tests.update(map(id, ast.walk(node.test)))
        elif isinstance(node, ast.List | ast.Tuple) and _SHORTEST_COPY <= len(node.elts) <= _LONGEST_COPY:
            flow.lists.append([_constant(each) for each in node.elts])
    if isinstance(statement, ast.AugAssign):
        flow.changes |= flow.sets
    elif isinstance(statement, ast.Expr):
        flow.is_glance = is_glance(statement.value)
        if isinstance(statement.value, ast.Call) and isinstance(statement.value.func, ast.Attribute):
            flow.changes.add(_root_name(statement.value.func))
    elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
        flow.reads -= flow.sets | {node.arg for node in nodes if isinstance(node, ast.arg)}
        flow.sets, flow.changes, flow.origin = {statement.name}, set(), _COMPUTED
    elif not isinstance(statement, ast.Assign | ast.AnnAssign):
        flow.origin |= _COMPUTED
    return flow


def _root_name(node: ast.expr) -> str:
    """`table`, for `table.loc[3, "a"]`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return getattr(node, "id", "")


def _constant(node: ast.expr) -> object:
    match node:
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as size)):
            return -size
        case ast.Constant(value):
            return value
    return node  # Equal to no data.


class Lineage:
    """For one run. `given` is the namespace as the setup left it, and `setup_shapes` are the setup's statements."""

    def __init__(self, given: Mapping[str, object], setup_shapes: frozenset[int]) -> None:
        self._given, self._setup_shapes = dict(given), setup_shapes
        self._variables: dict[str, Provenance] = {}
        self._by_line: list[tuple[range, Provenance]] = []
        self._whole = Provenance()

    def follow(self, flows: list[Flow], shape: int, changed: list[str], namespace: dict[str, Any], ran: bool) -> None:
        """Takes in a statement that has just run, to its end or not. `changed` are the names that it rebound."""
        self._by_line = []
        for flow in flows * min(len(flows), 2):  # In a loop, a later line feeds an earlier one.
            result = self._result(flow, shape)
            self._by_line.append((flow.lines, result))
            for name in flow.sets | flow.changes:
                if name in flow.sets or name in self._variables or isinstance(self._given.get(name), _COLLECTIONS):
                    old = self.of_variable(name)
                    shapes = tuple(dict.fromkeys((shape, *old.shapes)))[:_MAX_SHAPES]
                    self._variables[name] = (
                        _joined([result, old], shapes) if name in flow.changes or not ran else result
                    )
        self._whole = _joined([Provenance(), *(result for _, result in self._by_line)], (shape,))
        named = {name for flow in flows for name in flow.sets}
        unnamed = [name for name in changed if name not in named and not _is_pure_module(namespace[name])]
        if any(flow.origin & _COMPUTED or flow.changes for flow in flows):  # Any list may have been filled on the way.
            literals = (name for name, each in self._variables.items() if not each.origin & _COMPUTED)
            unnamed += [n for n in literals if n not in named and not isinstance(namespace.get(n), _IMMUTABLE)]
        for name in unnamed:
            old = self._variables.get(name, self._whole)
            self._variables[name] = Provenance(old.origin | _COMPUTED, old.reads, old.shapes)

    def of_variable(self, name: str) -> Provenance:
        if name in self._variables:
            return self._variables[name]
        if name not in self._given or _is_pure_module(value := self._given[name]):
            return Provenance(0)
        return Provenance(_DATA if isinstance(value, _COLLECTIONS) else _COMPUTED)

    def of_line(self, line: int | None) -> Provenance:
        """For what the last statement showed. None stands for a line elsewhere, as in a function that it called."""
        return next((result for lines, result in reversed(self._by_line) if line in lines), self._whole)

    def _result(self, flow: Flow, shape: int) -> Provenance:
        is_copy = any(map(self._is_given_data, flow.lists)) or (
            shape in self._setup_shapes and not self._reads_data(flow)
        )
        own = [name for name in flow.reads | flow.conditions if name in self._variables]
        itself = Provenance(flow.origin | (_COPY if is_copy else 0), tuple(own))
        joined = _joined([itself, *map(self.of_variable, flow.reads)], (shape,))
        return Provenance(joined.origin, joined.reads, joined.shapes, flow.is_glance)

    def _reads_data(self, flow: Flow) -> bool:
        return any(self.of_variable(name).origin & _DATA for name in flow.reads)

    def _is_given_data(self, items: list[object]) -> bool:
        return any(len(run) == len(items) and list(run) == items for run in _runs_in(self._given.values()))


def _runs_in(values: Iterable[Any]) -> Iterator[Any]:
    """The short lists and columns among some values."""
    for value in values:
        if isinstance(value, pd.DataFrame | dict) and len(value) <= _LONGEST_COPY:
            yield from _runs_in(column for _, column in value.items() if not isinstance(column, dict))
        elif isinstance(value, pd.Series | np.ndarray) and value.ndim == 1 and len(value) <= _LONGEST_COPY:
            yield [item for item in value.tolist() if isinstance(item, _IMMUTABLE)]
        elif isinstance(value, list | tuple) and len(value) <= _LONGEST_COPY:
            yield [item for item in value if isinstance(item, _IMMUTABLE)]


def _is_pure_module(value: object) -> bool:
    return isinstance(value, types.ModuleType) and getattr(value, "__name__", "") in _PURE_MODULES


def _joined(parts: list[Provenance], shapes: tuple[int, ...]) -> Provenance:
    origin, reads = 0, set[str]()
    for part in parts:
        origin |= part.origin
        reads.update(part.reads)
    return Provenance(origin, tuple(name[:1000] for name in sorted(reads)[:MAX_READS]), shapes)
