"""The values that a solution gives: the question's own, an override, a variation, or one run on a student's values."""

import ast

from grader import trees
from grader.caching import once
from grader.checks.spec import Subject
from grader.compare import tables
from grader.compare.shapes import only_element
from grader.compare.vocabulary import lists_together, statistics_in
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.record import Seen
from grader.runner.index import Candidate, Place, narrowed
from grader.runner.modes import PLAIN, Mode
from grader.runner.runner import Runner
from grader.runner.subjects import occasion, occurrences, pick_arguments

_MOST_CLOSING_PRINTS = 6
_BESIDE_A_PLOT = (v.Number, v.Series, v.Table, Model)  # Anything else is what a plotting call happened to return.


class Solution:
    """The cell `cell` of a program that also holds the earlier questions' solutions."""

    def __init__(self, runner: Runner, cell: int) -> None:
        self.runner, self.cell, self.place = runner, cell, Place("cell", (cell,))
        self.source = runner.cells[cell].text
        self.question = runner.cells[cell].question or ""

    @once
    def statements(self) -> list[ast.stmt]:
        return trees.parse(self.source).body

    def value(self, subject: Subject, mode: Mode = PLAIN) -> v.Value | None:
        found = self.find(subject, mode)
        return found.value if found else None

    def find(self, subject: Subject, mode: Mode = PLAIN) -> Candidate | None:
        if any(self._is_held_up_by(failure.step[0]) for failure in self.runner.run(mode).evidence.failures):
            return None
        if subject.kind == "answer":
            found = self.answers(mode)[(subject.index or 1) - 1 :]
        elif subject.kind == "argument":
            found = pick_arguments(self.arguments(subject, mode), subject)
        else:
            found = occurrences(self.runner, subject, self.question, self.place, mode)
            found = self._use(subject, found) if subject.kind in ("operator", "call") else found
        found = narrowed(found[:1], subject.path)
        return next((each.part(_bare_number) if subject.kind == "answer" else each for each in found), None)

    def _is_held_up_by(self, cell: int) -> bool:
        """A solution that is there only for hints may fail without harm to later ones."""
        by_tests = {each.id for each in self.runner.prepared.exercise.questions if each.by_tests}
        return cell == self.cell or (
            cell < self.cell and (cell < 0 or self.runner.cells[cell].question not in by_tests)
        )

    def answers(self, mode: Mode = PLAIN, assigned: bool = True) -> list[Candidate]:
        """The plots that it draws and what its last statement shows; failing those, what that statement assigns."""
        run = self.runner.run(mode)
        plots = [each for each in run.events("value", self.place) if isinstance(each.value, Plot)]
        plots = list({each.value: each for each in plots if not getattr(each.value, "is_empty", 0)}.values())
        last = self.shown_last(mode)
        values = [each for each in last if each.seen.kind == "value"][:1]
        printed = [each for each in last if each.seen.kind == "printed"]
        printed = [each for each in printed if not isinstance(each.value, v.Text)] or printed
        if not values and len(printed) > 1 and not plots:
            items = tuple(each.value for each in printed)
            together = v.Items("tuple", items, min(v.depth_of(items), v.MAX_DEPTH))
            values = [Candidate(together, printed[0].seen, lambda run: None, printed[0].caption)]
        values = values or printed or [each for each in last if each.seen.kind == "label"][:1]
        if plots:
            return plots + [each for each in values if isinstance(each.value, _BESIDE_A_PLOT)]
        return values or (run.assigned(self.place)[-1:] if assigned else [])

    def shown_last(self, mode: Mode = PLAIN) -> list[Candidate]:
        """What the last statement shows, plots aside."""
        statements = self.statements()
        if not statements or not isinstance(statements[-1], ast.Expr | ast.If | ast.With):
            return []
        shown, first = self.runner.run(mode).events("value", self.place), self._first_closing_statement()
        return [each for each in shown if first <= each.seen.step[1] < len(statements) and each.seen.kind != "plot"]

    @once
    def _first_closing_statement(self) -> int:
        """The last one; or the first of two prints, say, when the prompt asks for "the intercept and the slope"."""
        statements, last = self.statements(), len(self.statements()) - 1
        prompt = next(each.prompt for each in self.runner.prepared.exercise.questions if each.id == self.question)
        shown = (each for each in self.runner.run().events("value", self.place) if isinstance(each.value, v.Number))
        names = {each.seen.step[1]: statistics_in(each.caption.words) for each in shown if each.seen.kind == "printed"}
        for first in range(max(last - _MOST_CLOSING_PRINTS, 0), last):
            named = [names.get(place, frozenset()) for place in range(first, last + 1)]
            statistics = frozenset().union(*named)
            is_a_list = len(statistics) == len(named) and all(named) and lists_together(prompt, statistics)
            if is_a_list and all(isinstance(each, ast.Expr) for each in statements[first:]):
                return first
        return last

    def arguments(self, subject: Subject, mode: Mode = PLAIN) -> list[Candidate]:
        """Of the call that the subject is about."""
        call = Subject("call", subject.name, subject.index)
        calls = self._use(call, occurrences(self.runner, call, self.question, self.place, mode))
        every = occurrences(self.runner, subject, self.question, self.place, mode)
        every.sort(key=lambda each: each.seen.kind == "default")
        return [each for call in calls[:1] for each in every if occasion(each.seen) == occasion(call.seen)]

    def _use(self, subject: Subject, events: list[Candidate]) -> list[Candidate]:
        """The first result of the use that `index` counts to, or of the first use that the starter does not give."""
        uses = sorted({each.seen.site: each for each in reversed(events)}.values(), key=lambda each: each.seen.site)
        return uses[subject.index - 1 :] if subject.index else sorted(uses, key=lambda each: self._is_given(each.seen))

    def _is_given(self, seen: Seen) -> bool:
        """Whether it stands in a statement that the starter has too."""
        cell, line, _ = seen.site
        return cell == self.cell and line in self._given_lines()

    @once
    def _given_lines(self) -> set[int]:
        given = self.runner.prepared.starter_shapes[self.question]
        statements = (node for each in self.statements() for node in ast.walk(each) if isinstance(node, ast.stmt))
        spans = ((each.lineno, each.end_lineno or 0) for each in statements if trees.shape_of(ast.walk(each)) in given)
        return {line for first, last in spans for line in range(first, last + 1)}


def _bare_number(answer: v.Value) -> v.Value:
    """An array of one number, as `predict` gives for one new case, is that number."""
    is_named = isinstance(answer, v.Series | v.Table) and not tables.is_row_numbers(answer.index)
    number = None if is_named else only_element(answer)
    return number if isinstance(number, v.Number) else answer
