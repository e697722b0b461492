"""Compiles cells into top-level statements that run one at a time. A child's later runs reuse what it has compiled."""

import ast
import re
from dataclasses import dataclass, field
from types import CodeType

from grader.evidence import values as v
from grader.evidence.facts import CellFacts
from grader.evidence.record import Failure, Kind, Site
from grader.evidence.requests import Run
from grader.trees import shape_of
from grader.worker.capture import clean
from grader.worker.failures import describe_syntax_error
from grader.worker.home import magics
from grader.worker.instrument import Instrument
from grader.worker.lineage import Flow, flows_of
from grader.worker.output import watch_printed_text
from grader.worker.printed import literals_of
from grader.worker.ranking import is_ranking, watch_rankings
from grader.worker.seeding import shift_seeds, written_seeds
from grader.worker.sites import Sites
from grader.worker.syntax import SHOW, call_hook, filename_of
from grader.worker.unround import Unround, rounds

_MAY_AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_LONG_STRING = r"(?P<{0}>\"{{3}}|'{{3}})(?s:.*?)(?P={0})"
_STRING_OR_COMMENT = re.compile(
    rf"""(?:\A|(?<=:\n))[ \t]*{_LONG_STRING.format("doc")}"""
    rf"""|(?P<text>{_LONG_STRING.format("long")}|"[^"\n]*"|'[^'\n]*')|#.*"""
)


@dataclass(slots=True)
class Statement:
    code: CodeType  # For a bare expression, it returns the value.
    node: ast.stmt
    shape: int  # See `trees.shape_of`. It is 0 in a run that has no use for it.
    flows: list[Flow]


@dataclass
class CompiledCell:
    statements: list[Statement] = field(default_factory=list)
    failure: Failure | None = None
    source: list[tuple[Kind, str, Site, v.Value, int]] = field(default_factory=list)  # With its imports.
    facts: CellFacts = field(default_factory=CellFacts)  # As far as its tree tells them.


class Program:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.sites = Sites(run.plan) if run.plan.operators or run.plan.functions else None
        self._cells: dict[int, CompiledCell] = {}
        self._literals: dict[int, list[str]] = {}

    def serves(self, run: Run) -> bool:
        return _rewriting(self._run) == _rewriting(run) and self._run.reports_facts >= run.reports_facts

    def cell(self, number: int) -> CompiledCell:
        if number not in self._cells:
            self._cells[number] = CompiledCell()
            try:
                self._compile(number, self._cells[number])
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                self._cells[number] = CompiledCell(failure=describe_syntax_error(error, number))
        return self._cells[number]

    def literals(self, cell: int) -> list[str]:
        """Of the cells as far as this one."""
        if cell not in self._literals:
            codes = (each.code for number, known in self._cells.items() if number <= cell for each in known.statements)
            self._literals[cell] = literals_of(codes)
        return self._literals[cell]

    def _compile(self, number: int, compiled: CompiledCell) -> None:
        run, filename = self._run, filename_of(number)
        source = run.cells[number].text
        lines, shapes, every_node = source.split("\n"), [], []
        instrument = self.sites and Instrument(self.sites, number, any("import" in cell.text for cell in run.cells))
        for node in magics.parse(source, filename).body:
            nodes = list(ast.walk(node)) if run.reports_facts or run.seed or run.tie_break else []
            shape, flows = shape_of(nodes), flows_of(node, nodes) if run.reports_facts else []
            shapes.append(shape)
            every_node += nodes
            if run.plan.source:
                compiled.source += _source(node, lines[node.lineno - 1 : node.end_lineno], (number, node.lineno, 0))
            if run.seed and shape not in run.given_shapes:
                shift_seeds(nodes, run.shifts_lone_seeds)
            if run.tie_break:
                watch_rankings(nodes, number)
            if run.unrounded:
                node = Unround().visit(node)
            watch_printed_text(node)
            if instrument:
                node = instrument.rewrite(node)
            if isinstance(node, ast.Expr):
                code = compile(ast.Expression(node.value), filename, "eval", _MAY_AWAIT, dont_inherit=True)
            else:
                _show_nested_expressions(node)
                code = compile(ast.Module([node], []), filename, "exec", _MAY_AWAIT, dont_inherit=True)
            compiled.statements.append(Statement(code, node, shape, flows))
        if run.reports_facts:
            seeds = [is_lone for _, _, is_lone in written_seeds(every_node)]
            ranks = any(map(is_ranking, every_node))
            compiled.facts = CellFacts(tuple(shapes), rounds(every_node), bool(seeds), any(seeds), ranks)


def _rewriting(run: Run) -> tuple[object, ...]:
    """All that decides how a run's code is compiled."""
    seeding = (not run.seed, run.given_shapes, run.shifts_lone_seeds)
    return run.cells, run.plan, run.unrounded, seeding, run.tie_break is None


def _source(statement: ast.stmt, lines: list[str], site: Site) -> list[tuple[Kind, str, Site, v.Value, int]]:
    """Its source without comments or docstrings, as written and evenly spaced, and what it imports."""
    forms = ("\n".join(lines), ast.unparse(statement))
    facts: list[tuple[Kind, str, Site, v.Value, int]] = [
        ("source", "", site, v.Text(clean(_STRING_OR_COMMENT.sub(lambda match: match["text"] or "", text))), form)
        for form, text in enumerate(forms)
    ]
    for node in ast.walk(statement):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            facts += [("import", f"{prefix}{alias.name}"[:1000], site, v.Nothing(), 0) for alias in node.names]
    return facts


def _show_nested_expressions(node: ast.stmt) -> None:
    """A bare expression under `if`, `with` or `try` counts as shown. One in a loop or a function does not."""
    if isinstance(node, ast.Expr):
        node.value = call_hook(SHOW, node.value)
    elif isinstance(node, ast.If | ast.With | ast.Try):
        for child in node.body + getattr(node, "orelse", []):
            _show_nested_expressions(child)
