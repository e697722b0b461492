"""A program as an answer to one question: the values in it that could be what a check is about."""

from grader.caching import once
from grader.checks.spec import Subject
from grader.evidence.facts import CellFacts, Origin
from grader.evidence.plots import Plot
from grader.evidence.record import Failure
from grader.evidence.values import Text
from grader.exercise.analysis import code_lines
from grader.exercise.spec import Question
from grader.expect.expectations import Expectations
from grader.runner.index import ANYWHERE, AT_THE_END, Candidate, Place, narrowed
from grader.runner.modes import PLAIN, UNPROBED, Mode
from grader.runner.runner import Runner
from grader.runner.subjects import occurrences, pick_arguments


def attempt_at(expectations: Expectations, question: Question, runner: Runner) -> "Attempt":
    """Runs the program, if it has not been run."""
    own = tuple(number for number, cell in enumerate(runner.cells) if cell.question == question.id)
    place = Place("cell", own) if own else AT_THE_END if len(expectations.questions) == 1 else ANYWHERE
    attempt = Attempt(expectations, question, runner, place)
    if own and attempt.is_untouched():  # The student may have answered further down.
        return Attempt(expectations, question, runner, Place("cell", own, tuple(range(own[-1] + 1, len(runner.cells)))))
    return attempt


class Attempt:
    def __init__(self, expectations: Expectations, question: Question, runner: Runner, place: Place) -> None:
        self.expectations, self.question, self.runner, self.place = expectations, question, runner, place
        # The only run whose words may reach the student. It comes first, when the process has seen no check's code.
        self.unprobed_run = runner.run(UNPROBED)
        self.failures: list[Failure] = self.unprobed_run.failures(place)
        self.cells = [number for number in range(len(runner.cells)) if place.holds(number)]
        self.is_shared = place.moments == "statement"  # Other questions' answers stand in the same place.
        self._givers = [question] if place.moments == "cell" else expectations.questions
        starters = expectations.prepared.starter_shapes
        self._given_shapes = expectations.prepared.setup_shapes.union(*(starters[each.id] for each in self._givers))

    @property
    def code(self) -> str:
        return "\n".join(self.runner.cells[number].text for number in self.cells)

    @property
    def facts(self) -> tuple[CellFacts, ...]:
        """Of every cell, since an answer may build on any."""
        return self.unprobed_run.evidence.facts

    @property
    def rounds(self) -> bool:
        return any(cell.rounds for cell in self.facts)

    @property
    def drew(self) -> bool:
        return any(cell.drew for cell in self.facts)

    @once
    def is_untouched(self) -> bool:
        """Whether there is nothing but the starter and comments."""
        for number in self.cells:
            if (shapes := self.unprobed_run.facts(number).shapes) is None:  # A starter need not parse.
                given = {line for question in self._givers for line in code_lines(question.starter)}
                if not given.issuperset(code_lines(self.runner.cells[number].text)):
                    return False
            elif not self._given_shapes.issuperset(shapes):
                return False
        return True

    def is_own(self, candidate: Candidate) -> bool:
        """Whether the student wrote a statement that made it."""
        shapes = candidate.seen.provenance.shapes
        return candidate.seen.kind != "given" and not (shapes and self._given_shapes.issuperset(shapes))

    def candidates(self, subject: Subject, mode: Mode = PLAIN) -> list[Candidate]:
        """The latest last."""
        if subject.kind in ("answer", "shown"):
            found = (self.held() if subject.kind == "answer" else []) + self.shown()
        else:
            found = occurrences(self.runner, subject, self.question.id, self.place, mode)
        if subject.kind == "argument":
            found = pick_arguments(found, subject, self.expectations.argument_like(self.question, subject))
        return narrowed(found, subject.path)

    def probed(self, subject: Subject) -> list[Candidate]:
        """What an author's expression gave after this code."""
        return occurrences(self.runner, subject, self.question.id, self.place)

    def held(self) -> list[Candidate]:
        return self.runner.run().assigned(self.place)

    @once
    def output(self) -> list[Candidate]:
        """All that the code showed, its own words and literal numbers too."""
        every = self.runner.run().events("value", self.place)
        return [each for each in every if not (isinstance(each.value, Plot) and each.value.is_empty)]

    @once
    def shown(self) -> list[Candidate]:
        """A literal of the program counts as shown only where nothing computed is shown with it, or after it.

        Words that a condition chose always count, as in `print("yes" if p < 0.05 else "no")`.
        """
        computed = {each.seen.step for each in self.output() if each.seen.kind != "label"}
        last = (-1, 0) if self.is_shared else max(computed, default=(-1, 0))
        return [
            each
            for each in self.output()
            if each.seen.kind != "label"
            or (each.seen.provenance.origin & Origin.CHOSEN and isinstance(each.value, Text))
            or not (each.seen.step in computed or each.seen.step < last)
        ]

    def line_at(self, cell: int, line: int) -> str:
        if not 0 <= cell < len(self.runner.cells) or line < 1:
            return ""
        return "".join(self.runner.cells[cell].text.split("\n", line)[line - 1 : line])
