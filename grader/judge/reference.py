"""Everything that the author's code gives on one set of data. It is shared by all submissions and threads."""

import ast
import math
from dataclasses import replace
from functools import cached_property

import msgspec

from grader.checks import spec
from grader.checks.spec import Check, Equal, Subject
from grader.compare.shapes import describe, unrecorded
from grader.diagnose import ties
from grader.errors import ExerciseError
from grader.evidence import values as v
from grader.evidence.record import SETUP, Failure
from grader.evidence.requests import Source
from grader.evidence.restore import restore
from grader.exercise import analysis
from grader.exercise.spec import Question
from grader.judge.bench import PLAIN, Bench, Mode, Runs, Seat
from grader.judge.solution import Solution
from grader.judge.target import DRAWS, Target
from grader.judge.trace import Place
from grader.sandbox.fork_servers import DatasetFault

_MOST_CELLS = 1 << 26
_STOPPED = {
    "timeout": "takes longer than the exercise's `timeout`",
    "memory": "needs more than the exercise's `memory`",
    "disk": "writes too much to disk",
    "threads": "starts too many threads",
    "crash": "ends the Python process",
}


class Reference:
    """Raises ExerciseError when the solution fails, or lacks what a check asks for."""

    def __init__(self, bench: Bench) -> None:
        self.exercise = bench.exercise
        self.questions = [question for question in bench.exercise.questions if not question.manual]
        self.cells = tuple(Source(question.solution.source, question.id) for question in self.questions)
        self.bench = bench
        self._needed: dict[str, tuple[Source, ...]] = {}
        self._run_solution()
        while (size := self._largest_unrecorded()) and self.bench.plan.max_cells < _MOST_CELLS:
            cells = min(1 << (4 * size).bit_length(), _MOST_CELLS)
            self.bench = replace(bench, plan=msgspec.structs.replace(bench.plan, max_cells=cells))
            self._run_solution()
        for question in self.questions:
            self._check_checks(question)

    def solution(self, question: Question, override: str | None = None) -> Solution:
        key = (question.id, override)
        if key not in self._solutions:
            runs = self._runs if override is None else self.program(question, override)
            self._solutions[key] = self.solution_in(runs, question)
        return self._solutions[key]

    def solution_in(self, runs: Runs, question: Question) -> Solution:
        return Solution(runs, self.cell_of(question), frozenset(analysis.code_lines(question.starter)))

    def cell_of(self, question: Question) -> int:
        return next(cell for cell, source in enumerate(self.cells) if source.question == question.id)

    def needed_cells(self, question: Question) -> tuple[Source, ...]:
        """The earlier solutions, with those left blank that the question's answers cannot depend on."""
        if question.id not in self._needed:
            earlier = self.cells[: self.cell_of(question)]
            probed = [probe.code for probe in self.bench.plan.probes if probe.question == question.id]
            wanted = {*_objects(question), *(name for code in probed for name in analysis.names_read(ast.parse(code)))}
            sources, setup = [cell.text for cell in earlier], "\n".join(self.bench.stage.setup)
            codes = [code.source for code in (question.solution, *question.accepts)]
            needs = zip(*(analysis.earlier_cells_needed(sources, code, wanted, setup) for code in codes), strict=True)
            kept = tuple(
                cell if any(need) else Source("", cell.question) for cell, need in zip(earlier, needs, strict=True)
            )
            # Which random numbers it draws depends on all that were drawn before.
            draws = DRAWS.search("".join([*codes, *(cell.text for cell in kept)])) or DRAWS.search(setup)
            self._needed[question.id] = earlier if draws else kept
        return self._needed[question.id]

    def program(self, question: Question, code: str, sliced: bool = False, seat: Seat | None = None) -> Runs:
        """The earlier solutions, or only those that are needed, and then `code`."""
        earlier = self.needed_cells(question) if sliced else self.cells[: self.cell_of(question)]
        plan = msgspec.structs.replace(self.bench.plan, snapshots="cell")
        return Runs(self.bench, (*earlier, Source(code, question.id)), plan, seat=seat)

    def targets(self, question: Question, rule: Equal) -> list[Target]:
        """One, except for an answer that is several plots, or a plot and a value."""
        key = (question.id, id(rule))
        if key not in self._targets:
            solution = self.solution(question, rule.subject.solution)
            rules = [rule]
            if rule.subject.kind == "answer" and (count := len(solution.answers())) > 1 and not rule.subject.path:
                rules = [replace(rule, subject=replace(rule.subject, index=index + 1)) for index in range(count)]
            self._targets[key] = [Target(each, solution, question) for each in rules]
        return self._targets[key]

    def tied_with(self, target: Target) -> list[Target]:
        """The solution with its ties broken in other ways, which are as right. Empty where that changes nothing."""
        if target.solution is not self.solution(target.question) or not ties.RANKS.search(target.solution.runs.source):
            return []
        if id(target) not in self._tied:
            found = [] if target.is_random else self._reordered(target, (ties.AS_IT_IS, ties.REVERSED))
            modes = (PLAIN, *map(Mode, self.bench.twins[:1]))
            if not any(target.parts_from(each, mode) for each in found for mode in modes):
                found = []
            elif not self.bench.is_large:
                found += self._reordered(target, ties.SHUFFLED)
                if len(distinct := _distinct(found)) > 2:  # Many rows tie, so these orders have missed some choices.
                    found += _distinct(distinct + self._reordered(target, ties.SHUFFLED_MORE))[len(distinct) :]
            self._tied[id(target)] = found
        return self._tied[id(target)]

    def checks(self, question: Question) -> list[Check]:
        if question.id not in self._checks:
            has_answer = bool(self.solution(question).answers(assigned=False))
            self._checks[question.id] = [check for check in question.checks if has_answer or not check.optional]
        return self._checks[question.id]

    def all_targets(self, question: Question) -> list[Target]:
        key = (question.id, 0)
        if key not in self._targets:
            rules = (leaf for check in self.checks(question) for leaf in spec.leaves(check.rule, negated=False))
            self._targets[key] = [
                each for rule in rules if isinstance(rule, Equal) for each in self.targets(question, rule)
            ]
        return self._targets[key]

    @cached_property
    def setup_values(self) -> list[v.Value]:
        names = sorted({name for code in self.exercise.setup for name in analysis.names_bound(ast.parse(code.source))})
        setup = Runs(self.bench, (), msgspec.structs.replace(self.bench.plan, names=tuple(names), probes=()))
        return [seen.value for seen in setup[PLAIN].evidence.seen]

    @cached_property
    def given_values(self) -> list[v.Value]:
        """What the setup and the starters provide, and what the questions ask for by name or as their answer."""
        values = list(self.setup_values)
        for question in self.questions:
            solution = self.solution(question)
            values += [
                each.value for each in self._runs[PLAIN].assigned(solution.place) if solution.is_given(each.seen)
            ]
            values += [
                target.value
                for target in self.all_targets(question)
                if target.subject.kind in ("object", "answer", "shown")
            ]
        return values

    def _reordered(self, target: Target, orders: tuple[str, ...]) -> list[Target]:
        question, plan = target.question, msgspec.structs.replace(self.bench.plan, snapshots="cell")
        cells = (*self.needed_cells(question), self.cells[self.cell_of(question)])
        programs = (tuple(Source(ties.with_rows_in(c.text, order), c.question) for c in cells) for order in orders)
        with Seat(self.bench, target.solution.runs.source) as seat:
            shared = None if self.bench.is_large else seat  # Their garbage could fill the memory.
            runs = (Runs(self.bench, each, plan, seat=shared) for each in programs if each != cells)
            targets = (Target(target.rule, self.solution_in(each, question), question) for each in runs)
            return [each for each in targets if each.found]

    def _run_solution(self) -> None:
        self._solutions: dict[tuple[str, str | None], Solution] = {}
        self._targets: dict[tuple[str, int], list[Target]] = {}
        self._tied: dict[int, list[Target]] = {}
        self._checks: dict[str, list[Check]] = {}
        plan = msgspec.structs.replace(self.bench.plan, snapshots="statement", scale=True)
        self._runs = Runs(self.bench, self.cells, plan)
        try:
            with self._runs as runs:
                failures = runs[PLAIN].failures(Place("end"))
                for kind in () if failures else self.bench.twins[:1]:  # Every right answer needs it.
                    runs[Mode(kind)]
        except DatasetFault as error:
            raise ExerciseError(self.exercise.path, self.exercise.datasets[error.variable].place, str(error)) from None
        if failures:
            cell, block = failures[0].step
            code = (
                self.exercise.setup[min(block, len(self.exercise.setup) - 1)]
                if cell == SETUP
                else self.questions[failures[0].site[0]].solution
            )
            role = "setup" if cell == SETUP else "solution"
            raise ExerciseError(
                self.exercise.path, code.place(failures[0].site[1] or 1), f"the {role} {stopped(failures[0])}"
            )

    def _largest_unrecorded(self) -> int:
        parts = (unrecorded(target.value) for question in self.questions for target in self.all_targets(question))
        whole = (self.solution(q).value(Subject("object", name)) for q in self.questions for name in _objects(q))
        large = [part for part in (*parts, *whole) if isinstance(part, v.Opaque) and part.shape is not None]
        return max((max(math.prod(part.shape or ()), 2 * self.bench.plan.max_cells) for part in large), default=0)

    def _check_checks(self, question: Question) -> None:
        checks = self.checks(question)
        functions = [
            target
            for target in self.all_targets(question)
            if isinstance(target.value, v.Function) and target.subject.kind == "object"
        ]
        if len(checks) == len(functions) and all(isinstance(check.rule, Equal) for check in checks):
            cause = "this question checks nothing: end the solution with an expression, or name variables with expect="
            if functions:
                chain = f'ex().check_expr("{functions[0].subject.name}(...)").check_result().check_equal()'
                cause = f"a function is checked by calling it: add {chain}"
            raise ExerciseError(self.exercise.path, question.solution.place(), cause)
        for check in checks:
            for rule in spec.leaves(check.rule):
                for target in self.targets(question, rule) if isinstance(rule, Equal) else ():
                    if why := _why_unusable(target):
                        raise ExerciseError(self.exercise.path, check.place, why)
            is_simple = isinstance(check.rule, spec.Exists | spec.AllOf)
            for rule in getattr(check.rule, "rules", [check.rule]) if is_simple else ():
                if isinstance(rule, spec.Exists) and not self.solution(question, rule.subject.solution).find(
                    rule.subject
                ):
                    raise ExerciseError(
                        self.exercise.path,
                        check.place,
                        _absence(rule.subject, self.solution(question, rule.subject.solution)),
                    )


def stopped(failure: Failure) -> str:
    """For an author."""
    hint = f". Did you mean {failure.likely!r}?" if failure.likely not in ("", failure.unknown) else ""
    return _STOPPED.get(failure.kind) or f"raises {failure.error}: {failure.message}{hint}"


def _distinct(targets: list[Target]) -> list[Target]:
    kept: list[Target] = []
    for target in targets:
        if not any(target.is_same(target.value, each.value) for each in kept):
            kept.append(target)
    return kept


def _objects(question: Question) -> list[str]:
    return [s.name for check in question.checks for s in spec.subjects(check.rule) if s.kind == "object"]


def _why_unusable(target: Target) -> str | None:
    if target.found is None:
        return _absence(target.subject, target.solution)
    if target.rule.test:
        try:
            target.rule.test(restore(target.value), restore(target.value))
        except Exception as error:
            return f"on the solution's own value, this check's function raises {type(error).__name__}: {error}"
    if (part := unrecorded(target.value)) is not None:
        if part.shape is not None:
            return f"the solution's {describe(part)} has more than {_MOST_CELLS:,} values, which is too many to compare"
        return f"the solution's value is a {part.kind}, which cannot be compared: check something computed from it"
    return None


def _absence(subject: Subject, solution: Solution) -> str:
    trace = solution.runs[PLAIN]
    if failures := trace.evidence.failures:
        return f"the code in override_solution() {stopped(failures[0])}"
    if subject.path and solution.find(replace(subject, path=())):
        return f"the solution's value has no column or element {subject.path[-1]!r}"
    if subject.kind == "argument" and (arguments := solution.arguments(subject)):
        known = ", ".join(each.seen.parameter or str(each.seen.position) for each in arguments)
        return f"the solution's {subject.name}() has no argument {subject.argument!r}; it has {known}"
    if subject.is_probed:
        error = solution.value(replace(subject, kind="raised", path=()))
        return f"after the solution, {subject.name} raises {error.value if isinstance(error, v.Text) else 'no error'}"
    times = f" {subject.index} times" if subject.index and subject.index > 1 else ""
    return {
        "object": f"the solution does not define {subject.name}",
        "answer": "the solution has no answer: end it with an expression",
        "operator": f"the solution does not use the operator {subject.name}{times}",
    }.get(subject.kind, f"the solution does not call {subject.name}(){times}")
