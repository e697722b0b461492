"""All that the judge may ask about what is right."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import msgspec

from grader import trees
from grader.caching import once
from grader.checks import spec
from grader.evidence import values as v
from grader.evidence.record import Seen
from grader.evidence.requests import Source
from grader.exercise.analysis import names_bound
from grader.exercise.spec import Question
from grader.expect.target import Target
from grader.runner.prepared import PreparedExercise
from grader.runner.runner import Runner


class Expectations(ABC):
    """`SolutionExpectations` runs the author's code to know. `ReleasedExpectations` has only a notebook's key."""

    def __init__(self, prepared: PreparedExercise) -> None:
        self.prepared, self.exercise = prepared, prepared.exercise
        self.questions = [question for question in self.exercise.questions if not question.manual]

    @abstractmethod
    def checks(self, question: Question) -> Sequence[spec.Check]: ...

    @abstractmethod
    def targets(self, question: Question, rule: spec.Equal) -> Sequence[Target]:
        """One, except for an answer that is several plots, or a plot and a value."""

    @abstractmethod
    def starter_runner(self, question: Question) -> Runner:
        """The question's untouched starter, after right answers to the earlier questions as far as they are known."""

    def argument_like(self, question: Question, subject: spec.Subject) -> Seen | None:
        """The solution's own argument, which says by what name and position a student's is found."""
        return None

    @once
    def all_targets(self, question: Question) -> list[Target]:
        rules = (leaf for check in self.checks(question) for leaf in spec.leaves(check.rule, negated=False))
        return [each for rule in rules if isinstance(rule, spec.Equal) for each in self.targets(question, rule)]

    @once
    def given_values(self) -> dict[str, v.Value]:
        """The datasets and the setup's variables, by name."""
        bound = (names_bound(trees.parse(code.source)) for code in self.exercise.setup)
        names = tuple(sorted(set(self.exercise.datasets).union(*bound)))
        plan = self.prepared.plan
        plan = msgspec.structs.replace(plan, names=names, probes=(), max_cells=max(plan.max_cells, 1 << 20))
        cells: tuple[Source, ...] = ()
        return {seen.name: seen.value for seen in Runner(self.prepared, cells, plan).run().evidence.seen}
