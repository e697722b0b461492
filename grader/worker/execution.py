"""One run of some cells: the setup, each statement in turn, then the probes."""

import ast
import builtins
import functools
import pickle
import random
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.evidence import values as v
from grader.evidence.record import SETUP, Evidence, Failure, Seen, Site
from grader.evidence.requests import Probe, Run, Step
from grader.worker import chance, failures, notebook, program, unround
from grader.worker.capture import capture, clean
from grader.worker.nudge import Nudger
from grader.worker.plots import Watcher
from grader.worker.printed import literals_of
from grader.worker.program import Statement
from grader.worker.screen import FORMATTED, Screen, watch_f_strings
from grader.worker.sites import Sites
from grader.worker.variables import Variables
from grader.worker.world import World

_MAX_RECORDS = 20_000
_AFTER_THE_CELL = 1 << 30  # The step of the first probe.
_SPARE_MEMORY = 8 << 20


class Execution:
    def __init__(self, run: Run, mark: Callable[[Step], None]) -> None:
        self._run, self._plan, self._mark = run, run.plan, mark
        self._cuts = dict(run.cuts)
        self._step: Step = (SETUP, 0)
        self._site: Site = (SETUP, 0, 0)
        self._seen: list[Seen] = []
        self._failures: list[Failure] = []
        self._skipped: list[str] = []
        self._codes: list[types.CodeType] = []
        self._literals: list[str] | None = None
        self._ordinal = 0
        self._plots = Watcher(self._note_plot, self._note_image if self._plan.display else None)
        self._capture = functools.partial(capture, max_cells=self._plan.max_cells, record_plot=self._plots.record)
        self._screen = Screen(self._plan, self._capture, self._plots.show)
        self._chance = chance.Chance(run.seed)
        self._follows_given = True
        self._nudger = Nudger(run.nudge) if run.nudge else None
        wants_sites = self._plan.operators or self._plan.functions
        self._sites = Sites(self._plan, self._capture, self._note) if wants_sites else None
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        self._namespace = vars(main)
        self._spare = bytes(_SPARE_MEMORY)  # Untouched pages. Freed when memory runs out, so that recording can go on.

    def perform(self, world: World) -> Evidence:
        self._install_hooks()
        with self._plots:
            if self._set_up(world):
                self._variables = Variables(self._namespace, self._plan, self._capture)
                for number in range(len(self._run.cells)):
                    self._run_cell(number)
                self._snapshot(final=True)
                self._run_probes(lambda probe: probe.question not in self._marked)
        scale = self._nudger.scale if self._nudger else 0.0
        skipped = tuple(map(clean, self._skipped[:20]))
        return Evidence(tuple(self._seen), tuple(self._failures), skipped, tuple(self._screen.displays[:200]), scale)

    @functools.cached_property
    def _marked(self) -> set[str | None]:
        return {cell.question for cell in self._run.cells}

    def _install_hooks(self) -> None:
        sys.stdout = self._screen
        self._chance.take_over()
        notebook.imitate(self._namespace, self._screen, self._skipped)
        hooks = {
            program.SHOW: self._show_nested,
            FORMATTED: self._screen.formatted,
            unround.HOOK: unround.unrounded,
            chance.HOOK: self._chance.shift,
        }
        vars(builtins).update(hooks)

    def _set_up(self, world: World) -> bool:
        for number, code in world.enter(self._namespace) if self._run.set_up else ():
            try:
                exec(code, self._namespace)
            except BaseException as error:
                self._failures.append(failures.describe(error, (SETUP, number), 1, self._namespace))
                return False
        self._plots.flush()
        self._screen.take_shown(self._site, list)
        self._screen.take_text()
        self._screen.displays.clear()
        self._seen.clear()
        if self._nudger:
            self._nudger.nudge_new_variables(self._namespace)
        return True

    def _run_cell(self, number: int) -> None:
        cell, cut = self._run.cells[number], self._cuts.get(number)
        self._step, self._site, self._screen.cell = (number, 0), (number, 1, 0), number
        self._mark(self._step)
        statements = self._compile(number) if cut != 0 else []
        for index, statement in enumerate(statements):
            self._step, self._site, self._ordinal = (number, index), (number, statement.node.lineno, 0), 0
            if index == cut:
                self._failures.append(Failure("crash", self._step, self._site))  # The supervisor knows the cause.
                break
            self._mark(self._step)
            if not self._run_statement(statement, cell.text):
                break
        self._plots.flush()
        if self._plan.snapshots == "cell":
            self._snapshot(final=False)
        if self._plan.probes and cell.question:
            self._run_probes(lambda probe: probe.question == cell.question)

    def _compile(self, number: int) -> list[Statement]:
        source = self._run.cells[number].text
        rewrites: list[Callable[[ast.stmt], ast.stmt]] = []
        if self._plan.source:
            rewrites.append(lambda node: self._note_source(node, number))
        if self._run.unrounded:
            rewrites.append(unround.Unround().visit)
        if self._run.seed:
            rewrites.append(lambda node: node if self._is_given(node, source) else chance.shift_seeds(node))
        if "{" in source:
            rewrites.append(watch_f_strings)
        if self._sites:
            rewrites.append(self._sites.rewriter(number))
        try:
            statements = program.compile_cell(source, number, rewrites, self._skipped)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self._failures.append(failures.describe_syntax_error(error, number))
            return []
        self._codes += [statement.code for statement in statements]
        self._literals = None
        return statements

    def _run_statement(self, statement: Statement, source: str) -> bool:
        """False when the cell ends here."""
        if self._sites:
            self._sites.start_statement()
        if self._run.seed:
            is_given = self._is_given(statement.node, source)
            if self._follows_given and not is_given:
                self._chance.diverge(self._namespace)
            self._follows_given = is_given
        goes_on = False
        try:
            value = eval(statement.code, self._namespace)
            if value is not None:
                is_pair = isinstance(getattr(statement.node, "value", None), ast.Tuple)
                self._screen.show(value, statement.code.co_filename, self._site[1], unpack=is_pair)
            goes_on = True
        except SystemExit:
            pass
        except BaseException as error:
            self._spare = b""
            self._failures.append(failures.describe(error, self._step, self._site[1], self._namespace))
        self._record_statement(statement)
        return goes_on

    def _record_statement(self, statement: Statement) -> None:
        for kind, site, value in self._screen.take_shown(self._site, self._program_literals):
            if self._plan.answers:
                self._ordinal += 1
                self._note(kind, "", site, value, self._ordinal)
        if (text := self._screen.take_text()) and self._plan.output:
            self._note("output", "", self._site, v.Text(text))
        for substitution in self._run.substitutions:
            if substitution.step == self._step:
                self._variables.substitute(substitution.name, substitution.value)
        self._variables.after(statement, self._site)
        if self._plan.snapshots == "statement":
            self._snapshot(final=False)
        if self._nudger:
            self._nudger.nudge_new_variables(self._namespace)

    def _snapshot(self, final: bool) -> None:
        for kind, name, site, value in self._variables.snapshot(final):
            self._note(kind, name, site, value)

    def _run_probes(self, is_due: Callable[[Probe], bool]) -> None:
        for number, probe in enumerate(self._plan.probes):
            slot = len(self._run.cells) + number
            if not is_due(probe):
                continue
            if slot in self._cuts:
                self._note("raised", str(number), self._site, v.Nothing())
            else:
                self._mark((slot, 0))
                self._run_probe(probe, str(number))
        self._mark(self._step)

    def _run_probe(self, probe: Probe, name: str) -> None:
        """The student's functions record their calls, but it leaves no trace in what was shown, or in random numbers."""
        step, states = self._step, (random.getstate(), np.random.get_state())
        self._step = (step[0], _AFTER_THE_CELL + int(name))
        if self._sites:
            self._sites.start_statement()
        self._screen.make_room()
        try:
            result = eval(probe.code, self._namespace)
            if probe.arguments:
                arguments, options = pickle.loads(probe.arguments)
                result = result(*arguments, **options)
            kind, site, value = "result", self._site, self._capture(result)
        except BaseException as error:
            failure = failures.describe(error, self._step, self._site[1], self._namespace)
            kind, site, value = "raised", failure.site, v.Text(failure.error)
        self._screen.take_shown(self._site, list)
        self._note(kind, name, site, value)
        self._note("probe-output", name, site, v.Text(self._screen.take_text()))
        self._step = step
        random.setstate(states[0])
        np.random.set_state(states[1])

    def _is_given(self, node: ast.stmt, source: str) -> bool:
        lines = source.split("\n")[node.lineno - 1 : node.end_lineno]
        return all(line.strip() in self._run.given_lines for line in lines)

    def _program_literals(self) -> list[str]:
        if self._literals is None:
            self._literals = literals_of(self._codes)
        return self._literals

    def _show_nested(self, value: object) -> None:
        caller = sys._getframe(1)
        self._screen.show(value, caller.f_code.co_filename, caller.f_lineno)

    def _note(self, kind: Any, name: str, site: Site, value: v.Value, *details: Any) -> None:
        if len(self._seen) < _MAX_RECORDS or kind in ("variable", "value", "result"):
            self._seen.append(Seen(kind, name, self._step, site, value, *details))

    def _note_plot(self, plot: v.Value) -> None:
        self._ordinal += 1
        self._note("plot", "", self._site, plot, self._ordinal)

    def _note_image(self, png: bytes) -> None:
        self._screen.add_figure(png)

    def _note_source(self, statement: ast.stmt, cell: int) -> ast.stmt:
        site = (cell, statement.lineno, 0)
        lines = self._run.cells[cell].text.split("\n")[statement.lineno - 1 : statement.end_lineno]
        self._note("source", "", site, v.Text(clean(program.without_comments("\n".join(lines)))))
        self._note("source", "", site, v.Text(clean(ast.unparse(statement))), 1)
        for node in ast.walk(statement):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    self._note("import", f"{prefix}{alias.name}"[:1000], site, v.Nothing())
        return statement
