"""A program as an answer to one question: the values in it that could be what a check is about."""

import difflib
import re
from dataclasses import replace
from functools import cached_property

from grader.checks.spec import Subject
from grader.compare import vectors
from grader.evidence import values as v
from grader.evidence.plots import Plot
from grader.evidence.record import Failure, Site
from grader.evidence.requests import Step
from grader.exercise.analysis import code_lines
from grader.exercise.spec import Question
from grader.judge.bench import PLAIN, UNPROBED, Mode, Runs
from grader.judge.reference import Reference
from grader.judge.solution import pick_arguments
from grader.judge.target import ROUNDS
from grader.judge.trace import Candidate, Place, Trace, narrowed

_ANYWHERE = Place("statement")
_AFTER_THE_NAME = re.compile(r" ?(?:[:=].*| -?[\d.]+)$")
_LOOP = re.compile(r"for (.*?) in\b")
_LITERAL = re.compile(r"""(?:\w+ ?= ?|print\()?(?:[-+\d.,e_ ()\[\]]*|True|False|"[^"]*"|'[^']*')\)? ?(?:#.*)?""")


class Attempt:
    def __init__(self, reference: Reference, question: Question, runs: Runs) -> None:
        self.reference, self.question, self.runs = reference, question, runs
        self.given_lines = frozenset(code_lines(question.starter))
        own = tuple(number for number, cell in enumerate(runs.cells) if cell.question == question.id)
        self.place = Place("cell", own) if own else Place("end") if len(reference.questions) == 1 else _ANYWHERE
        if own and self.is_untouched:
            self.place = Place("cell", own, tuple(range(own[-1] + 1, len(runs.cells))))

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.text for number, cell in enumerate(self.runs.cells) if self.place.holds(number))

    @cached_property
    def is_untouched(self) -> bool:
        """Whether there is nothing but the starter and comments."""
        given = self.given_lines
        if self.place.moments != "cell":
            given = frozenset(line for question in self.reference.questions for line in code_lines(question.starter))
        return given.issuperset(code_lines(self.code))

    @property
    def told(self) -> Trace:
        """The only run whose words may reach the student. It comes first, when the process has seen no check's code."""
        return self.runs[UNPROBED]

    @cached_property
    def failures(self) -> list[Failure]:
        return self.told.failures(self.place)

    @cached_property
    def rounds(self) -> bool:
        return ROUNDS.search(self.runs.source) is not None

    @property
    def is_shared(self) -> bool:
        """Whether other questions' answers stand in the same place."""
        return self.place.moments == "statement"

    def candidates(self, subject: Subject, mode: Mode = PLAIN, like: v.Value | None = None) -> list[Candidate]:
        """The latest last. `like` is the solution's value, of which only the kind is used."""
        trace = self.runs[mode]
        if subject.kind == "object":
            found = trace.variable(subject.name, self.place)
        elif subject.kind in ("answer", "shown"):
            found = (trace.assigned(self.place) if subject.kind == "answer" else []) + self.shown(mode, like)
        elif subject.is_probed:
            found = self.probed(subject, mode)
        elif subject.kind == "argument":
            model = self.reference.solution(self.question, subject.solution).find(replace(subject, path=()))
            given = trace.events("argument", self.place, subject.name)
            defaults = [] if subject.as_written else trace.events("default", self.place, subject.name)
            found = pick_arguments(defaults + given, subject, model.seen if model else None)
        else:
            found = trace.events(subject.kind, self.place, subject.name)
        return narrowed(found, subject.path)

    def counterpart(self, subject: Subject, candidate: Candidate, mode: Mode, like: v.Value | None) -> v.Value | None:
        """What the same place held in another run."""
        return next((each.value for each in self.candidates(subject, mode, like) if each.key == candidate.key), None)

    def probed(self, subject: Subject, mode: Mode = PLAIN) -> list[Candidate]:
        name = self.reference.bench.probe_name(subject, self.question.id)
        kind = "result" if subject.kind == "shown" else subject.kind
        found = self.runs[mode].events(kind, _ANYWHERE, name)  # type: ignore[arg-type]
        return [each._replace(key=(name, number)) for number, each in enumerate(found)]

    def shown(self, mode: Mode = PLAIN, like: v.Value | None = None) -> list[Candidate]:
        """A literal of the program counts as shown only where nothing computed is shown with it, or after it."""
        found: list[Candidate] = []
        every = self.runs[mode].events("value", self.place)
        computed = {each.seen.step for each in every if each.seen.kind != "label"}
        last = (-1, 0) if self.is_shared else max(computed, default=(-1, 0))
        for each in every:
            is_idle_label = each.seen.kind == "label" and (each.seen.step in computed or each.seen.step < last)
            if not is_idle_label and not (isinstance(each.value, Plot) and each.value.is_empty):
                found.append(each)
        if isinstance(like, v.Items) and like.container == "tuple" and len(like.items) > 1:
            found = (
                _in_a_row([each for each in found if each.seen.kind in ("value", "printed")], len(like.items)) + found
            )
        return (_labelled(every) if isinstance(like, v.Series) else []) + found

    def near_name(self, subject: Subject) -> str:
        """A variable of the student's whose name is almost that of a missing one."""
        if subject.kind != "object" or subject.path:
            return ""
        names = {each.seen.name for each in self.runs[PLAIN].assigned(self.place)} - set(self.runs.plan.names)
        spellings = {name.lower(): name for name in sorted(names) if name in self.runs.source}
        return "".join(spellings[close] for close in difflib.get_close_matches(subject.name.lower(), spellings, 1, 0.8))

    def is_set_only_in_a_block(self, subject: Subject) -> bool:
        """Whether a missing variable is assigned on an indented line, as in a function."""
        assignment = rf"^[ \t]+{re.escape(subject.name)} *=[^=].*[^,\n]$"
        return subject.kind == "object" and not subject.path and bool(re.search(assignment, self.code, re.MULTILINE))

    def is_own(self, candidate: Candidate) -> bool:
        """Whether the student wrote the line that it comes from."""
        return self.line_at(*candidate.seen.site[:2]).strip() not in self.given_lines and candidate.seen.kind != "given"

    def is_literal(self, candidate: Candidate) -> bool:
        """Whether its line only writes a value out, with nothing computed."""
        line = " ".join(self.line_at(*candidate.seen.site[:2])[:500].split())
        return _LITERAL.fullmatch(line) is not None and not line.endswith(("(", "["))

    def is_only_listed(self, candidate: Candidate) -> bool:
        """Whether it is one of the words that a loop goes through, and so not picked out from the others."""
        cell, line, _ = site = candidate.seen.site
        if self.is_shared or not isinstance(candidate.value, v.Text) or not self.line_at(cell, line):
            return False
        lines = reversed(self.runs.cells[cell].text.split("\n")[:line])
        loop = _LOOP.match(next((each for each in lines if each[:1].strip("# \t")), "")[:500])
        if loop and candidate.seen.kind == "variable":
            return candidate.seen.name in re.findall(r"\w+", loop[1]) and "break" not in self.code
        beside = (each for each in self.shown() if (each.seen.site, each.seen.kind) == (site, candidate.seen.kind))
        return bool(loop) and any(isinstance(each.value, v.Text) and each.value != candidate.value for each in beside)

    def line_at(self, cell: int, line: int) -> str:
        if not 0 <= cell < len(self.runs.cells) or line < 1:
            return ""
        return "".join(self.runs.cells[cell].text.split("\n", line)[line - 1 : line])


def _labelled(shown: list[Candidate]) -> list[Candidate]:
    """Numbers that are each printed beside a word stand for a summary by group."""
    lines: dict[tuple[Step, Site], list[Candidate]] = {}
    for each in shown:
        lines.setdefault((each.seen.step, each.seen.site), []).append(each)
    runs: list[list[tuple[str, Candidate]]] = [[]]  # The lines that ran once come together in the first.
    for printed in lines.values():
        numbers = [each for each in printed if each.seen.kind == "printed" and isinstance(each.value, v.Number)]
        texts = [(each.seen.kind, each.value.value) for each in printed if isinstance(each.value, v.Text)]
        words = [text for kind, text in texts if kind == "printed"] or [text for _, text in texts]
        words = [_AFTER_THE_NAME.sub("", word) for word in words]
        if len(words) == len(numbers) == 1:
            runs[0].append((words[0], numbers[0]))
        elif len(words) == len(numbers):
            runs.append(list(zip(words, numbers, strict=True)))
    found = []
    for pairs in (run for run in runs if len(run) > 1):
        labels = vectors.from_scalars(tuple(v.Text(word) for word, _ in pairs))
        values, last = vectors.from_scalars(tuple(each.value for _, each in pairs)), pairs[-1][1]
        if labels and values:
            series = v.Series(v.Labels(len(pairs), (labels,)), values)
            found.append(Candidate(("labelled", last.seen.step, last.seen.site), series, last.seen))
    return found


def _in_a_row(shown: list[Candidate], count: int) -> list[Candidate]:
    """Values shown one after another stand for a tuple of them."""
    plain = [each for each in shown if not isinstance(each.value, v.Items | v.Mapping)]
    rows = (plain[start : start + count] for start in range(len(plain) - count + 1))
    return [
        Candidate(("row", row[-1].key), v.Items("tuple", tuple(each.value for each in row)), row[-1].seen)
        for row in rows
    ]
