"""One run of some cells: the setup, each statement in turn, then the probes."""

import ast
import builtins
import contextlib
import functools
import gc
import mmap
import pickle
import random
import sys
import types
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from grader.evidence import values as v
from grader.evidence.facts import Caption, CellFacts, Provenance
from grader.evidence.record import NETWORK, SETUP, Evidence, Failure, Kind, Seen, Site
from grader.evidence.requests import GivenCode, Probe, Run, Step
from grader.trees import function_name
from grader.worker import failures, ranking, seeding, unround
from grader.worker.author_tests import TestBench
from grader.worker.calls import Calls
from grader.worker.capture import capture, clean
from grader.worker.home import libraries, magics
from grader.worker.home.notebook import Notebook
from grader.worker.lineage import Lineage, flows_of
from grader.worker.output import FORMATTED, OutputRecorder
from grader.worker.perturb import Perturber
from grader.worker.plots import Watcher
from grader.worker.program import Program, Statement
from grader.worker.run_data import RunData
from grader.worker.syntax import SHOW
from grader.worker.variables import Variables
from grader.worker.work import WorkCounter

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
        self._facts: list[CellFacts] = []
        self._lineage: Lineage | None = None
        self._rankings = ranking.Rankings(run.tie_break) if run.tie_break else None
        self._work = WorkCounter(run.most_work)
        self._ordinals = Counter[object]()  # How many values of each kind each line of the statement has shown.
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
        self._notebook = Notebook(self._namespace, self._output, self._skipped)
        self._bench = TestBench(self._namespace)
        self._givens = list(run.givens)  # Those that have not run yet.
        self._starred = ""  # An absent library, any of whose names the code may have meant.
        # Untouched pages, given up when memory runs out so that recording can go on.
        self._spare = mmap.mmap(-1, _SPARE_MEMORY, access=mmap.ACCESS_COPY)

    def perform(self, data: RunData, collect: bool = False) -> Evidence:
        self._install_hooks(data)
        if collect:  # Only now has the last run's namespace become garbage.
            gc.collect()
        with self._plots:
            if self._set_up(data):
                self._variables = Variables(self._namespace, self._plan, self._capture)
                self._lineage = Lineage(self._namespace, data.setup_shapes) if self._run.reports_facts else None
                with self._work:
                    self._run_cells()
                if not self._run.cells:
                    self._snapshot(final=True)
                self._run_givens(lambda given: bool(self._plan.probes))
                self._run_probes(lambda probe: all(cell.question != probe.question for cell in self._run.cells))
        for name, table in self._calls.tables().items() if self._calls else ():
            self._note("calls", name, self._site, table)
        for place, sizes in self._rankings.ties.items() if self._rankings else ():
            self._note("ties", place, self._site, self._capture(np.array(sizes[: _MAX_RECORDS // 4], int)))
        scale = self._perturber.scale if self._perturber else 0.0
        skipped = tuple(map(clean, self._skipped[:20]))
        displays, facts = tuple(self._output.displays[:200]), tuple(self._facts)
        return Evidence(tuple(self._seen), tuple(self._failures), skipped, displays, scale, facts, self._work.calls)

    def _install_hooks(self, data: RunData) -> None:
        sys.stdout = self._output
        self._seeding.take_over()
        self._notebook.define_names()
        if not self._run.only_computes:
            self._imitate_home(data)
        hooks = {
            SHOW: self._show_nested,
            FORMATTED: self._output.formatted,
            unround.HOOK: unround.unrounded,
            seeding.HOOK: self._seeding.shift,
            ranking.HOOK: self._rankings and self._rankings.watching,
        }
        vars(builtins).update(hooks)

    def _imitate_home(self, data: RunData) -> None:
        modules = [module for cell in self._run.cells[:1] for module in cell.modules if module[0] not in data.files]
        for name, text in modules:
            Path(data.folder, name).write_text(text)
        sources = [
            *(cell.text for cell in self._run.cells),
            *(each.code for each in self._givens),
            *dict(modules).values(),
        ]
        self._notebook.imitate(data.folder, "\n".join([data.source, *sources]))

    def _set_up(self, data: RunData) -> bool:
        for number, code in data.enter(self._namespace) if self._run.set_up else ():
            try:
                exec(code, self._namespace)
            except BaseException as error:
                self._failures.append(failures.describe(error, (SETUP, number), 1, self._namespace))
                return False
        self._plots.flush()
        self._output.discard_shown()
        self._output.take_text()
        self._output.displays.clear()
        self._seen.clear()
        if self._perturber:
            self._perturber.perturb_new_variables(self._namespace)
        return True

    def _run_cells(self) -> None:
        before = self._seeding.state(self._namespace) if self._lineage else None
        for number in range(len(self._run.cells)):
            self._run_cell(number)
            if self._lineage:
                after = self._seeding.state(self._namespace)
                facts = self._program.cell(number).facts if self._cuts.get(number) != 0 else CellFacts()
                self._facts.append(msgspec.structs.replace(facts, drew=facts.drew or after != before))
                before = after

    def _run_cell(self, number: int) -> None:
        cell, cut = self._run.cells[number], self._cuts.get(number)
        self._step, self._site, self._output.cell = (number, 0), (number, 1, 0), number
        self._plots.on_image = self._output.add_figure if number in self._plan.pictures else None
        self._mark(self._step)
        statements = self._compile(number) if cut != 0 else []
        self._run_givens(lambda given: given.cell <= number, skips=cut == 0)
        for index, statement in enumerate(statements):
            self._step, self._site = (number, index), (number, statement.node.lineno, 0)
            self._ordinals.clear()
            if index == cut:
                self._failures.append(Failure("crash", self._step, self._site))  # The supervisor knows the cause.
                break
            self._mark(self._step)
            if self._givens:
                self._run_givens_needed_by(statement)
            if not self._run_statement(statement, is_last=index == len(statements) - 1):
                break
            if self._plan.snapshots == "statement" and index + 1 < len(statements):
                self._snapshot(final=False)
            if self._perturber:
                self._perturber.perturb_new_variables(self._namespace)
            if self._plan.probes_often:
                self._run_probes(lambda probe: True)
        self._plots.flush()
        if (is_last := number == len(self._run.cells) - 1) or self._plan.snapshots != "end":
            self._snapshot(final=is_last)
        if self._plan.probes and cell.question:
            is_last = all(later.question != cell.question for later in self._run.cells[number + 1 :])
            self._run_probes(lambda probe: probe.question == cell.question and (is_last or not probe.steps))

    def _run_givens_needed_by(self, statement: Statement) -> None:
        """A script does not say where its questions end, so given code runs when one of its names is first wanted."""
        reads = (node for node in ast.walk(statement.node) if isinstance(node, ast.Name))
        lacking = {node.id for node in reads if isinstance(node.ctx, ast.Load)} - self._namespace.keys()
        if wanted := [place for place, given in enumerate(self._givens) if not lacking.isdisjoint(given.binds)]:
            due = self._givens[: wanted[0] + 1]
            self._run_givens(lambda given: given in due)

    def _run_givens(self, is_due: Callable[[GivenCode], bool], skips: bool = False) -> None:
        """What the author's code shows is nobody's answer, and an error in it follows from an earlier question."""
        while self._givens and is_due(self._givens[0]):
            code, flows = "" if skips else self._givens[0].code, []
            del self._givens[0]
            self._plots.flush()
            recorded = len(self._seen)
            with contextlib.suppress(BaseException):
                for node in magics.parse(code, "<given>").body:
                    flows += flows_of(node, list(ast.walk(node))) if self._lineage else []
                    module = ast.Module([node], [])
                    self._evaluate(compile(module, "<given>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), node)
            self._plots.flush()
            del self._seen[recorded:]
            self._output.discard_shown()
            self._output.take_text()
            changed = self._variables.after_given()
            if self._lineage:
                self._lineage.follow(flows, 0, changed, self._namespace, True)

    def _compile(self, number: int) -> list[Statement]:
        cell = self._program.cell(number)
        self._failures += [cell.failure] if cell.failure else []
        for kind, name, site, value, ordinal in cell.source:
            self._note(kind, name, site, value, ordinal)
        return cell.statements

    def _run_statement(self, statement: Statement, is_last: bool) -> bool:
        """False when the cell ends here."""
        if self._sites:
            self._sites.start_statement()
        if self._run.seed:
            is_given = statement.shape in self._run.given_shapes
            if self._follows_given and not is_given:
                self._seeding.diverge(self._namespace)
            self._follows_given = is_given
        stops = self._run.stops
        has_run, goes_on = False, stops is not None and self._step not in stops
        try:
            value = self._evaluate(statement.code, statement.node)
            if is_last and value is not None:
                self._notebook.keep_output(self._step[0], value)
            # `sys.stdout.write(text)` gives the length of the text, which nobody means to show.
            if value is not None and function_name(getattr(statement.node, "value", statement.node)) != "write":
                is_pair = isinstance(getattr(statement.node, "value", None), ast.Tuple)
                self._output.show(value, statement.code.co_filename, self._site[1], unpack=is_pair)
            has_run = goes_on = True
        except SystemExit:
            pass
        except BaseException as error:
            self._spare.close()
            # What the statement would have made is about to be replaced, so it is not needed.
            if any(each.step == self._step for each in self._run.substitutions):
                goes_on = True
            else:
                self._failures.append(self._describe(error))
        self._record_statement(statement, has_run)
        return goes_on

    def _evaluate(self, code: types.CodeType, node: ast.stmt) -> object:
        try:
            return self._notebook.run(code)
        except ImportError:
            if not isinstance(node, ast.Import | ast.ImportFrom):
                raise
        self._starred = libraries.import_what_is_here(node, self._namespace) or self._starred
        return None

    def _describe(self, error: BaseException) -> Failure:
        failure = failures.describe(error, self._step, self._site[1], self._namespace)
        if isinstance(error, FileNotFoundError) and self._notebook.shell.skipped_a_download:
            return msgspec.structs.replace(failure, needs=NETWORK)
        is_starred = type(error) is NameError and self._starred and not failure.likely
        return msgspec.structs.replace(failure, needs=self._starred) if is_starred else failure

    def _record_statement(self, statement: Statement, has_run: bool) -> None:
        for substitution in self._run.substitutions:
            if substitution.step == self._step:
                self._variables.substitute(substitution.name, substitution.value)
        if self._calls:
            self._calls.watch(self._namespace)
        changed = self._variables.after(statement, self._site)
        if self._lineage:
            self._lineage.follow(statement.flows, statement.shape, changed, self._namespace, has_run)
        for shown in self._output.take_shown(self._site, lambda: self._program.literals(self._step[0])):
            self._note_shown(shown.kind, shown.site, shown.value, caption=shown.caption)
        if (text := self._output.take_text()) and self._plan.output:
            self._note("output", "", self._site, v.Text(text))

    def _snapshot(self, final: bool) -> None:
        for kind, name, site, value in self._variables.snapshot(final):
            provenance = self._lineage.of_variable(name) if self._lineage else Provenance()
            self._note(kind, name, site, value, provenance=provenance)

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
        if not probe.steps:
            self._try(functools.partial(_evaluate_probe, probe, self._namespace), name, 0)
        else:
            with self._bench.copies_for(probe):
                for number, each in enumerate(probe.steps):
                    has_run = self._try(functools.partial(self._bench.run, each, self._output.write), name, number)
                    if not (has_run or each.may_raise):
                        break
        self._step = step
        random.setstate(states[0])
        np.random.set_state(states[1])

    def _try(self, action: Callable[[], object], name: str, ordinal: int) -> bool:
        """Records the action's result or error, and then what it printed. False after an error."""
        details: tuple[object, ...] = ()
        try:
            kind, site, value = "result", self._site, self._capture(action())
        except BaseException as error:
            failure = self._describe(error)
            kind, site, value = "raised", failure.site, v.Text(failure.error)
            details = (failure.unknown, 0, failure.message, Provenance(), Caption(), failure.needs)
        self._output.discard_shown()
        self._note(kind, name, site, value, ordinal, *details)
        self._note("probe-output", name, site, v.Text(self._output.take_text()), ordinal)
        return kind == "result"

    def _show_nested(self, value: object) -> None:
        caller = sys._getframe(1)
        self._output.show(value, caller.f_code.co_filename, caller.f_lineno)

    def _note(self, kind: Any, name: str, site: Site, value: v.Value, *details: Any, **context: Any) -> None:
        if len(self._seen) < _MAX_RECORDS or kind in ("variable", "value", "result", "raised", "probe-output"):
            self._seen.append(Seen(kind, name, self._step, site, value, *details, **context))

    def _note_plot(self, plot: v.Value) -> None:
        self._note_shown("plot", self._site, plot)

    def _note_shown(self, kind: Kind, site: Site, value: v.Value, **context: Any) -> None:
        self._ordinals[counted := (kind, site, isinstance(value, v.Text))] += 1
        if self._lineage and kind != "plot":
            context["provenance"] = self._lineage.of_line(site[1] if site[0] == self._step[0] else None)
        self._note(kind, "", site, value, self._ordinals[counted], **context)


def _evaluate_probe(probe: Probe, namespace: dict[str, Any]) -> object:
    result = eval(probe.code, namespace)
    if probe.arguments:
        arguments, options = pickle.loads(probe.arguments)
        return result(*arguments, **options)
    return result
