"""One run of some cells: the setup, each statement in turn, then the probes."""

import ast
import builtins
import functools
import gc
import mmap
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
from grader.worker import failures, notebook, seeding, unround
from grader.worker.calls import Calls
from grader.worker.capture import capture, clean
from grader.worker.output import FORMATTED, OutputRecorder
from grader.worker.perturb import Perturber
from grader.worker.plots import Watcher
from grader.worker.program import Program, Statement
from grader.worker.run_data import RunData
from grader.worker.syntax import SHOW
from grader.worker.variables import Variables

_MAX_RECORDS = 20_000
_AFTER_THE_CELL = 1 << 30  # The step of the first probe.
_SPARE_MEMORY = 8 << 20


class Execution:
    def __init__(self, run: Run, program: Program, mark: Callable[[Step], None]) -> None:
        self._run, self._plan, self._program, self._mark = run, run.plan, program, mark
        self._cuts = dict(run.cuts)
        self._step: Step = (SETUP, 0)
        self._site: Site = (SETUP, 0, 0)
        self._seen: list[Seen] = []
        self._failures: list[Failure] = []
        self._skipped: list[str] = []
        self._ordinal = 0
        self._plots = Watcher(self._note_plot)
        self._capture = functools.partial(capture, max_cells=self._plan.max_cells, record_plot=self._plots.record)
        self._output = OutputRecorder(self._plan, self._capture, self._plots.show)
        self._seeding = seeding.Seeding(run.seed)
        self._follows_given = True
        self._perturber = Perturber(run.perturbation) if run.perturbation or run.plan.scale else None
        self._calls = Calls(run.plan.tabulated, self._capture) if run.plan.tabulated else None
        self._sites = program.sites
        if self._sites:
            self._sites.attach(self._capture, self._note)
        sys.modules["__main__"] = main = types.ModuleType("__main__")
        self._namespace = vars(main)
        # Untouched pages, given up when memory runs out so that recording can go on.
        self._spare = mmap.mmap(-1, _SPARE_MEMORY, access=mmap.ACCESS_COPY)

    def perform(self, data: RunData, collect: bool = False) -> Evidence:
        self._install_hooks()
        if collect:  # Only now has the last run's namespace become garbage.
            gc.collect()
        with self._plots:
            if self._set_up(data):
                self._variables = Variables(self._namespace, self._plan, self._capture)
                for number in range(len(self._run.cells)):
                    self._run_cell(number)
                if not self._run.cells:
                    self._snapshot(final=True)
                self._run_probes(lambda probe: all(cell.question != probe.question for cell in self._run.cells))
        for name, table in self._calls.tables().items() if self._calls else ():
            self._note("calls", name, self._site, table)
        scale = self._perturber.scale if self._perturber else 0.0
        skipped = tuple(map(clean, self._skipped[:20]))
        return Evidence(tuple(self._seen), tuple(self._failures), skipped, tuple(self._output.displays[:200]), scale)

    def _install_hooks(self) -> None:
        sys.stdout = self._output
        self._seeding.take_over()
        notebook.imitate(self._namespace, self._output, self._skipped)
        hooks = {
            SHOW: self._show_nested,
            FORMATTED: self._output.formatted,
            unround.HOOK: unround.unrounded,
            seeding.HOOK: self._seeding.shift,
        }
        vars(builtins).update(hooks)

    def _set_up(self, data: RunData) -> bool:
        for number, code in data.enter(self._namespace) if self._run.set_up else ():
            try:
                exec(code, self._namespace)
            except BaseException as error:
                self._failures.append(failures.describe(error, (SETUP, number), 1, self._namespace))
                return False
        self._plots.flush()
        self._output.take_shown(self._site, list)
        self._output.take_text()
        self._output.displays.clear()
        self._seen.clear()
        if self._perturber:
            self._perturber.perturb_new_variables(self._namespace)
        return True

    def _run_cell(self, number: int) -> None:
        cell, cut = self._run.cells[number], self._cuts.get(number)
        self._step, self._site, self._output.cell = (number, 0), (number, 1, 0), number
        self._plots.on_image = self._output.add_figure if number in self._plan.pictures else None
        self._mark(self._step)
        statements = self._compile(number) if cut != 0 else []
        for index, statement in enumerate(statements):
            self._step, self._site, self._ordinal = (number, index), (number, statement.node.lineno, 0), 0
            if index == cut:
                self._failures.append(Failure("crash", self._step, self._site))  # The supervisor knows the cause.
                break
            self._mark(self._step)
            if not self._run_statement(statement):
                break
            if self._plan.snapshots == "statement" and index + 1 < len(statements):
                self._snapshot(final=False)
            if self._perturber:
                self._perturber.perturb_new_variables(self._namespace)
        self._plots.flush()
        if (is_last := number == len(self._run.cells) - 1) or self._plan.snapshots != "end":
            self._snapshot(final=is_last)
        if self._plan.probes and cell.question:
            self._run_probes(lambda probe: probe.question == cell.question)

    def _compile(self, number: int) -> list[Statement]:
        cell = self._program.cell(number)
        self._skipped += cell.skipped
        self._failures += [cell.failure] if cell.failure else []
        for kind, name, site, value, ordinal in cell.facts:
            self._note(kind, name, site, value, ordinal)
        return cell.statements

    def _run_statement(self, statement: Statement) -> bool:
        """False when the cell ends here."""
        if self._sites:
            self._sites.start_statement()
        if self._run.seed:
            is_given = statement.is_given
            if self._follows_given and not is_given:
                self._seeding.diverge(self._namespace)
            self._follows_given = is_given
        goes_on = False
        try:
            value = eval(statement.code, self._namespace)
            if value is not None:
                is_pair = isinstance(getattr(statement.node, "value", None), ast.Tuple)
                self._output.show(value, statement.code.co_filename, self._site[1], unpack=is_pair)
            goes_on = True
        except SystemExit:
            pass
        except BaseException as error:
            self._spare.close()
            # What the statement would have made is about to be replaced, so it is not needed.
            goes_on = any(each.step == self._step for each in self._run.substitutions)
            if not goes_on:
                self._failures.append(failures.describe(error, self._step, self._site[1], self._namespace))
        self._record_statement(statement)
        return goes_on

    def _record_statement(self, statement: Statement) -> None:
        for kind, site, value in self._output.take_shown(self._site, lambda: self._program.literals(self._step[0])):
            if self._plan.answers:
                self._ordinal += 1
                self._note(kind, "", site, value, self._ordinal)
        if (text := self._output.take_text()) and self._plan.output:
            self._note("output", "", self._site, v.Text(text))
        for substitution in self._run.substitutions:
            if substitution.step == self._step:
                self._variables.substitute(substitution.name, substitution.value)
        if self._calls:
            self._calls.watch(self._namespace)
        self._variables.after(statement, self._site)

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
        """The student's functions record their calls. It leaves no trace in what is shown, or in random numbers."""
        step, states = self._step, (random.getstate(), np.random.get_state())
        self._step = (step[0], _AFTER_THE_CELL + int(name))
        if self._sites:
            self._sites.start_statement()
        self._output.make_room()
        details: tuple[object, ...] = ()
        try:
            result = eval(probe.code, self._namespace)
            if probe.arguments:
                arguments, options = pickle.loads(probe.arguments)
                result = result(*arguments, **options)
            kind, site, value = "result", self._site, self._capture(result)
        except BaseException as error:
            failure = failures.describe(error, self._step, self._site[1], self._namespace)
            kind, site, value = "raised", failure.site, v.Text(failure.error)
            details = (0, failure.unknown, 0, failure.message)
        self._output.take_shown(self._site, list)
        self._note(kind, name, site, value, *details)
        self._note("probe-output", name, site, v.Text(self._output.take_text()))
        self._step = step
        random.setstate(states[0])
        np.random.set_state(states[1])

    def _show_nested(self, value: object) -> None:
        caller = sys._getframe(1)
        self._output.show(value, caller.f_code.co_filename, caller.f_lineno)

    def _note(self, kind: Any, name: str, site: Site, value: v.Value, *details: Any) -> None:
        if len(self._seen) < _MAX_RECORDS or kind in ("variable", "value", "result"):
            self._seen.append(Seen(kind, name, self._step, site, value, *details))

    def _note_plot(self, plot: v.Value) -> None:
        self._ordinal += 1
        self._note("plot", "", self._site, plot, self._ordinal)
