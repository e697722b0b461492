"""The values that a solution gives: the question's own, an override, a variation, or one run on a student's values."""

import ast
import functools

from grader.checks.spec import Subject
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.record import Seen
from grader.judge.bench import PLAIN, Mode, Runs
from grader.judge.trace import Candidate, Place, Trace, narrowed

_BESIDE_A_PLOT = (v.Number, v.Series, v.Table, Model)  # Anything else is what a plotting call happened to return.


class Solution:
    """The cell `cell` of a program that also holds the earlier questions' solutions."""

    def __init__(self, runs: Runs, cell: int, given_lines: frozenset[str]) -> None:
        self.runs, self.cell, self.place = runs, cell, Place("cell", (cell,))
        self.source = runs.cells[cell].text
        self.question = runs.cells[cell].question or ""
        self._given_lines = given_lines

    def value(self, subject: Subject, mode: Mode = PLAIN) -> v.Value | None:
        found = self.find(subject, mode)
        return found.value if found else None

    def find(self, subject: Subject, mode: Mode = PLAIN) -> Candidate | None:
        trace = self.runs[mode]
        if any(failure.step[0] <= self.cell for failure in trace.evidence.failures):
            return None
        if subject.kind == "object":
            found = trace.variable(subject.name, self.place)
        elif subject.kind == "answer":
            found = self.answers(mode)[(subject.index or 1) - 1 :]
        elif subject.is_probed:
            kind = "result" if subject.kind == "shown" else subject.kind
            found = trace.events(kind, self.place, self.runs.bench.probe_name(subject, self.question))
        elif subject.kind == "argument":
            found = pick_arguments(self.arguments(subject, mode), subject)
        else:
            found = self._use(subject, trace)
        return next(iter(narrowed(found[:1], subject.path)), None)

    def answers(self, mode: Mode = PLAIN, assigned: bool = True) -> list[Candidate]:
        """The plots that it draws and what its last statement shows; failing those, what that statement assigns."""
        trace = self.runs[mode]
        shown = trace.events("value", self.place)
        plots = [each for each in shown if isinstance(each.value, Plot) and not each.value.is_empty]
        plots = list({each.value: each for each in plots}.values())
        step = (self.cell, len(self._statements) - 1)
        last = [each for each in shown if each.seen.step == step and each.seen.kind != "plot"]
        if not self._statements or not isinstance(self._statements[-1], ast.Expr):
            last = [each for each in last if isinstance(self._statements[-1], ast.If | ast.With)]
        values = [each for each in last if each.seen.kind == "value"][:1]
        printed = [each for each in last if each.seen.kind == "printed"]
        printed = [each for each in printed if not isinstance(each.value, v.Text)] or printed
        if not values and len(printed) > 1 and not plots:
            items = tuple(each.value for each in printed)
            values = [printed[0]._replace(value=v.Items("tuple", items, min(v.depth_of(items), v.MAX_DEPTH)))]
        values = values or printed or [each for each in last if each.seen.kind == "label"][:1]
        if plots:
            return plots + [each for each in values if isinstance(each.value, _BESIDE_A_PLOT)]
        return values or (trace.assigned(self.place)[-1:] if assigned else [])

    def arguments(self, subject: Subject, mode: Mode = PLAIN) -> list[Candidate]:
        """Of the call that the subject is about."""
        trace = self.runs[mode]
        calls = self._use(Subject("call", subject.name, subject.index), trace)
        every = trace.events("argument", self.place, subject.name) + trace.events("default", self.place, subject.name)
        return [each for call in calls[:1] for each in every if _occasion(each.seen) == _occasion(call.seen)]

    def is_given(self, seen: Seen) -> bool:
        """Whether it stands on a line that the starter has too."""
        cell, line, _ = seen.site
        return cell == self.cell and "".join(self.source.split("\n")[line - 1 : line]).strip() in self._given_lines

    def _use(self, subject: Subject, trace: Trace) -> list[Candidate]:
        """The first result of the use that `index` counts to, or of the first use that the starter does not give."""
        events = trace.events(subject.kind, self.place, subject.name)  # type: ignore[arg-type]
        uses = sorted({each.seen.site: each for each in reversed(events)}.values(), key=lambda each: each.seen.site)
        if subject.index:
            return uses[subject.index - 1 :]
        return sorted(uses, key=lambda each: self.is_given(each.seen))

    @functools.cached_property
    def _statements(self) -> list[ast.stmt]:
        return ast.parse(self.source).body


def _occasion(seen: Seen) -> tuple[object, ...]:
    return seen.step, seen.site, seen.ordinal


def pick_arguments(arguments: list[Candidate], subject: Subject, like: Seen | None = None) -> list[Candidate]:
    """By name or position. Libraries differ on the first parameter's name, so `x` or the solution's will do."""
    wanted = (like.parameter or like.position) if like else subject.argument
    named = [each for each in arguments if wanted in (each.seen.parameter, each.seen.position)]
    position = like.position if like else int(wanted == "x")
    if position == 1 or (position and isinstance(subject.argument, int)):
        covered = {_occasion(each.seen) for each in named}
        named += [each for each in arguments if each.seen.position == position and _occasion(each.seen) not in covered]
    if subject.as_written:
        return [each._replace(value=v.Text(each.seen.text)) for each in named]
    return named
