"""A target that the author's code gives. Each thing about it is found out once, when an answer first needs it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.caching import once
from grader.checks.spec import Equal
from grader.compare.tolerance import Tolerance
from grader.compare.values import Standard
from grader.evidence import values as v
from grader.evidence.facts import CellFacts, Origin
from grader.evidence.requests import Source, Step, Substitution
from grader.exercise.spec import Question
from grader.expect import answer_names, noise, row_order, steps, table_form, ties
from grader.expect.solution import Solution
from grader.expect.target import AnswerNames, OwnValue, Target
from grader.runner.modes import PLAIN, UNROUNDED, Mode
from grader.runner.runner import Runner

if TYPE_CHECKING:
    from grader.expect.from_solution import SolutionExpectations

_SEEDS_TO_DETECT = 3


class SolutionTarget(Target):
    """`base` is the solution's own target, when this one follows from a student's earlier values."""

    def __init__(
        self,
        rule: Equal,
        question: Question,
        solution: Solution,
        expectations: "SolutionExpectations",
        base: "SolutionTarget | None" = None,
    ) -> None:
        self.solution, self.expectations, self.base = solution, expectations, base
        self.random_after: dict[tuple[tuple[Step, str], ...], bool] = {}
        self.found = solution.find(rule.subject)
        super().__init__(rule, question, self.found.value if self.found else v.Opaque("missing"))
        self.follows_own_values = base is not None

    @once
    def on(self, mode: Mode) -> v.Value | None:
        return self.solution.value(self.subject, mode)

    @once
    def standard(self) -> Standard:
        if self.base:
            return self.base.standard()
        rule, question = self.rule, self.question
        rtol, atol = (
            question.rtol if rule.rtol is None else rule.rtol,
            question.atol if rule.atol is None else rule.atol,
        )
        standard = Standard(Tolerance(rtol, atol), same_type=rule.same_type, aspects=rule.aspects)
        if isinstance(self.value, v.Series | v.Table):
            standard = replace(standard, ordered=bool(self.order_keys()) if rule.ordered is None else rule.ordered)
        return table_form.with_freedoms(standard, self)

    @once
    def order_keys(self) -> list[row_order.SortKey]:
        """The columns by which the solution has put its rows in order."""
        return row_order.deliberate_keys(self)

    @once
    def ranked_columns(self) -> list[v.Scalar]:
        return self.base.ranked_columns() if self.base else ties.ranked_columns(self)

    @once
    def noise(self) -> float:
        return noise.measure(self)

    @once
    def is_rounded(self) -> bool:
        exact = self.on(UNROUNDED) if any(facts.rounds for facts in self._facts()) else None
        return exact is not None and not self.is_same(exact, self.value)

    def reads_data(self) -> bool:
        return bool(self.found and self.found.seen.provenance.origin & Origin.DATA)

    @once
    def names(self) -> AnswerNames:
        return self.base.names() if self.base else answer_names.of(self.solution)

    def steps(self) -> list[v.Value]:
        return (self.base or self).steps_on(PLAIN)

    @once
    def steps_on(self, mode: Mode) -> list[v.Value]:
        return steps.values_of(self.expectations.stepwise(self.solution), mode)

    @once
    def is_random(self) -> bool:
        if not any(facts.drew for facts in self._facts()):
            return False
        if self.base is None:
            return self._changes_with_the_seed()
        # Whether a followed value is random depends on which variables were replaced, and not on the student.
        replaced = tuple((each.step, each.name) for each in self.solution.runner.substitute(PLAIN))
        if replaced not in self.base.random_after:
            self.base.random_after[replaced] = self._changes_with_the_seed()
        return self.base.random_after[replaced]

    def _changes_with_the_seed(self) -> bool:
        # A single number, such as a p-value, may come out the same several times running.
        seeds = _SEEDS_TO_DETECT * (3 if isinstance(self.value, v.Scalar) else 1)
        with self.solution.runner:
            draws = (self.on(Mode(seed=seed)) for seed in range(1, seeds + 1))
            return any(draw is not None and not self.is_same(draw, self.value, noise=True) for draw in draws)

    def draws(self, count: int) -> list[v.Value | None]:
        with self.solution.runner:
            return [self.on(Mode(seed=seed)) for seed in range(1, count + 1)]

    def pins_a_draw(self) -> bool:
        return any(facts.pins_a_draw for facts in self._facts())

    def work(self) -> int:
        with self.solution.runner as runner:
            runner.run(Mode(seed=1, shifts_lone_seeds=True))  # A process's first run also counts its imports.
            return runner.run(Mode(seed=1, counts_work=True)).evidence.work

    def is_tie(self, actual: v.Value, mode: Mode) -> bool:
        if self.rule.test or self.subject.kind not in ("object", "answer"):
            return False
        return ties.is_real_ranking(self, actual, mode) or any(
            self.is_same(actual, other) for other in self.tied_values(mode).values
        )

    def has_untried_ties(self) -> bool:
        return not self.tied_values(PLAIN).is_complete and not self.ranked_columns()

    @once
    def tied_values(self, mode: Mode) -> ties.TiedValues:
        may_tie = any(facts.ranks for facts in self._facts()) and not self.is_random()
        return ties.other_values(self, mode) if may_tie else ties.TiedValues([], is_complete=True)

    @once
    def alternatives(self) -> list[Target]:
        codes = self.question.alternatives if self.subject.solution is None and not self.base else ()
        solutions = (self.expectations.solution(self.question, code.source) for code in codes)
        targets = (SolutionTarget(self.rule, self.question, each, self.expectations) for each in solutions)
        return [each for each in targets if each.found]

    def builds_on(self, earlier: OwnValue) -> bool:
        step = _step_of(earlier)
        return bool(self.found and step and step < self.found.seen.step and self._cells()[step[0]].text)

    def functions(self) -> list[str]:
        assigned = self.solution.runner.run().assigned(self.solution.place)
        return [each.seen.name for each in assigned if isinstance(each.value, v.Function)]

    def given(self, own: Sequence[OwnValue], runners: dict[object, Runner]) -> Target | None:
        def substitute(mode: Mode) -> tuple[Substitution, ...]:
            steps = ((each, _step_of(each)) for each in own)
            return tuple(Substitution(step, each.name, each.on(mode) or v.Nothing()) for each, step in steps if step)

        runner = self.solution.runner
        new = Runner(runner.prepared, self._cells(), runner.plan, substitute)
        solution = Solution(runners.setdefault((self.solution, *own), new), self.solution.cell)
        followed = SolutionTarget(self.rule, self.question, solution, self.expectations, base=self)
        return followed if followed.found else None

    def _cells(self) -> tuple[Source, ...]:
        """The solution, after those earlier solutions that it needs."""
        if self.subject.solution is not None:
            return self.solution.runner.cells
        return (*self.expectations.needed_cells(self.question), self.solution.runner.cells[self.solution.cell])

    def _facts(self) -> list[CellFacts]:
        run = self.solution.runner.run()
        return [run.facts(number) for number, cell in enumerate(self._cells()) if cell.text]


def _step_of(own: OwnValue) -> Step | None:
    """The statement after which the solution has its own value for that name."""
    if not isinstance(own.of, SolutionTarget):
        return None
    solution = own.of.solution
    states = solution.runner.run().variable(own.name, solution.place)
    return states[-1].seen.step if states else None
