"""Everything that the author's code gives on one set of data. It is shared by all submissions and threads."""

import math
from dataclasses import replace

import msgspec

from grader import trees
from grader.caching import once
from grader.checks import spec
from grader.checks.spec import Check, Equal, Subject
from grader.compare.shapes import unrecorded
from grader.errors import ExerciseError, GraderError
from grader.evidence import values as v
from grader.evidence.record import SETUP, Failure, Seen
from grader.evidence.requests import Source
from grader.exercise import analysis
from grader.exercise.spec import Code, Question
from grader.expect import author_errors, steps
from grader.expect.expectations import Expectations
from grader.expect.solution import Solution
from grader.expect.solution_target import SolutionTarget
from grader.runner.modes import Mode
from grader.runner.prepared import PreparedExercise
from grader.runner.runner import Runner, SharedSession
from grader.sandbox.fork_servers import DatasetFault

_CELLS_IN_A_STEP = 1 << 20


def expectations_of(prepared: PreparedExercise) -> "SolutionExpectations":
    """Runs the solutions. Raises ExerciseError when one fails, or lacks what a check asks for."""
    expectations = SolutionExpectations(prepared)
    while (
        size := expectations.largest_unrecorded()
    ) and expectations.prepared.plan.max_cells < author_errors.MOST_CELLS:
        cells = min(1 << (4 * size).bit_length(), author_errors.MOST_CELLS)
        expectations = SolutionExpectations(
            replace(prepared, plan=msgspec.structs.replace(prepared.plan, max_cells=cells))
        )
    for question in expectations.questions:
        if fault := author_errors.uncomparable(expectations, question):
            expectations.faults[question] = fault
        else:
            author_errors.check_question(expectations, question)
    if expectations.faults and len(expectations.faults) == len(expectations.questions):
        raise (
            GraderError("\n".join(map(str, expectations.faults.values())))
            if len(expectations.faults) > 1
            else expectations.faults[question]
        )
    return expectations


class SolutionExpectations(Expectations):
    def __init__(self, prepared: PreparedExercise) -> None:
        super().__init__(prepared)
        self.cells = tuple(Source(question.solution.source, question.id) for question in self.questions)
        self._runner = Runner(
            prepared, self.cells, msgspec.structs.replace(prepared.plan, snapshots="statement", scale=True)
        )
        self.faults: dict[Question, ExerciseError] = {}  # Of the questions whose values cannot be compared.
        self._run_solutions()

    @once
    def checks(self, question: Question) -> list[Check]:
        has_answer = bool(self.solution(question, None).answers(assigned=False))
        return [check for check in question.checks if has_answer or not check.optional]

    @once
    def targets(self, question: Question, rule: Equal) -> list[SolutionTarget]:
        solution, rules = self.solution(question, rule.subject.solution), [rule]
        if rule.subject.kind == "answer" and (count := len(solution.answers())) > 1 and not rule.subject.path:
            rules = [replace(rule, subject=replace(rule.subject, index=index + 1)) for index in range(count)]
        return [SolutionTarget(each, question, solution, self) for each in rules]

    def starter_runner(self, question: Question) -> Runner:
        return self.program(question, question.starter)

    def argument_like(self, question: Question, subject: Subject) -> Seen | None:
        found = self.solution(question, subject.solution).find(replace(subject, path=()))
        return found.seen if found else None

    @once
    def solution(self, question: Question, code: str | None) -> Solution:
        """The question's own solution or, when given, other `code` of the author's in its place."""
        return Solution(self._runner if code is None else self.program(question, code), self.cell_of(question))

    @once
    def stepwise(self, solution: Solution) -> Solution:
        """The same solution, with each of its steps kept in a variable."""
        cells = (
            *solution.runner.cells[: solution.cell],
            Source(steps.with_steps_named(solution.source), solution.question),
        )
        room = self.prepared.plan.max_cells if self.prepared.is_large else _CELLS_IN_A_STEP
        plan = msgspec.structs.replace(self.prepared.plan, snapshots="cell", probes=(), max_cells=room)
        return Solution(Runner(self.prepared, cells, plan, solution.runner.substitute), solution.cell)

    def cell_of(self, question: Question) -> int:
        return self.questions.index(question)

    def program(
        self, question: Question, code: str, sliced: bool = False, session: SharedSession | None = None
    ) -> Runner:
        """The earlier solutions or, if `sliced`, only those that are needed; and then `code`."""
        earlier = self.needed_cells(question) if sliced else self.cells[: self.cell_of(question)]
        plan = msgspec.structs.replace(self.prepared.plan, snapshots="cell")
        return Runner(self.prepared, (*earlier, Source(code, question.id)), plan, session=session)

    @once
    def needed_cells(self, question: Question) -> tuple[Source, ...]:
        """The earlier solutions, with those left blank that the question's answers cannot depend on."""
        earlier = self.cells[: self.cell_of(question)]
        if any(each.givens for each in self.exercise.questions):  # Given code may pass any earlier value on.
            return earlier
        probed = [probe.code for probe in self.prepared.plan.probes if probe.question == question.id]
        wanted = {*_objects(question), *(name for code in probed for name in analysis.names_read(trees.parse(code)))}
        sources, setup = [cell.text for cell in earlier], "\n".join(self.prepared.stage.setup)
        codes = [code.source for code in (question.solution, *question.accepts)]
        needs = zip(*(analysis.earlier_cells_needed(sources, code, wanted, setup) for code in codes), strict=True)
        kept = tuple(
            cell if any(need) else Source("", cell.question) for cell, need in zip(earlier, needs, strict=True)
        )
        # Which random numbers a cell draws depends on all that were drawn before it.
        return earlier if self.draws_in((*kept, self.cells[len(kept)])) else kept

    def draws_in(self, cells: tuple[Source, ...]) -> bool:
        """Whether any of the first solutions draws random numbers, leaving out those that are blank in `cells`."""
        return any(cell.text and self._runner.run().facts(number).drew for number, cell in enumerate(cells))

    def largest_unrecorded(self) -> int:
        """How many cells a run must record, if some checked value has more than the plan allows; else 0."""
        parts = (unrecorded(target.value) for question in self.questions for target in self.all_targets(question))
        whole = (self.solution(q, None).value(Subject("object", name)) for q in self.questions for name in _objects(q))
        large = [part for part in (*parts, *whole) if isinstance(part, v.Opaque) and part.shape is not None]
        return max((max(math.prod(part.shape or ()), 2 * self.prepared.plan.max_cells) for part in large), default=0)

    def _is_only_for_hints(self, failure: Failure) -> bool:
        return failure.step[0] != SETUP and self.questions[failure.step[0]].by_tests

    def _run_solutions(self) -> None:
        try:
            with self._runner as runner:
                failures = [each for each in runner.run().evidence.failures if not self._is_only_for_hints(each)]
                for kind in () if failures else self.prepared.twins[:1]:  # Every right answer needs it.
                    runner.run(Mode(kind))
        except DatasetFault as error:
            raise ExerciseError(self.exercise.path, self.exercise.datasets[error.variable].place, str(error)) from None
        for failure in failures[:1]:
            cell, block = failure.step
            if cell == SETUP:
                role, code = "setup", self.exercise.setup[min(block, len(self.exercise.setup) - 1)]
            else:
                role, code = "solution", self.questions[failure.site[0]].solution
            cause = f"the {role} {author_errors.stopped(failure)}"
            if (
                role == "setup"
                and failure.error == "NameError"
                and _is_after(code, self.exercise.questions[0].solution)
            ):
                cause += ". Every setup block runs first: for code that runs between questions, write `python given`"
            raise ExerciseError(self.exercise.path, code.place(failure.site[1] or 1), cause)


def _is_after(code: Code, other: Code) -> bool:
    return (code.cell or 0, code.line) > (other.cell or 0, other.line)


def _objects(question: Question) -> list[str]:
    return [s.name for check in question.checks for s in spec.subjects(check.rule) if s.kind == "object"]
