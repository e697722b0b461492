"""What a check asks for. Nothing here runs code or compares anything."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from grader.checks.author_tests import Step, names_in, read_test
from grader.evidence.requests import Probe

OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "==", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Subject:
    """Which value a rule is about, in the solution and in the submission alike."""

    kind: Literal["object", "answer", "operator", "call", "argument", "result", "probe-output", "raised", "shown"]
    name: str = ""  # A variable, an operator, a function, or the code of an author's expression.
    index: int | None = None  # Which of the solution's, from 1.
    argument: str | int = ""
    call: bytes = b""  # The pickled arguments with which to call `name`.
    path: tuple[str | int, ...] = ()  # Columns and elements to go into.
    solution: str | None = None  # Code that stands in for the question's solution.
    as_written: bool = False  # An argument's source text, and not its value.

    @property
    def function(self) -> str:
        """The function that an author's expression calls: all of it that a student may be told."""
        called = re.match(r"(?:(?:round|list|float|len|sum|abs|type|print)\()*(\w+)\(", self.name)
        return self.name if self.call else called[1] if called else ""

    @property
    def is_probed(self) -> bool:
        return self.kind in ("result", "probe-output", "raised", "shown")


@dataclass(frozen=True)
class Exists:
    subject: Subject
    message: str | None = None
    wanted: Literal["table", "function"] | None = None


@dataclass(frozen=True, eq=False)
class Equal:
    subject: Subject
    message: str | None = None
    append: bool = True
    rtol: float | None = None
    atol: float | None = None
    same_type: bool = False
    ordered: bool | None = None
    aspects: frozenset[str] = frozenset()
    test: Callable[[Any, Any], object] | None = None  # Given the student's value and the solution's.


@dataclass(frozen=True)
class SameParameters:
    subject: Subject
    as_equal: Equal  # The same subject, by which the solution's function is found.
    message: str | None = None


@dataclass(frozen=True)
class Matches:
    text: Literal["source", "output"]
    pattern: str
    times: int = 1
    message: str | None = None


@dataclass(frozen=True)
class Imports:
    package: str
    message: str | None = None


@dataclass(frozen=True)
class NoError:
    message: str | None = None


@dataclass(frozen=True)
class Choice:
    correct: int | None  # A released notebook is not told.
    messages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Test:
    """A `test` block: statements with `assert`, or a doctest."""

    source: str
    message: str | None = None

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return read_test(self.source)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return names_in(self.steps)

    def probe(self, question: str) -> Probe:
        return Probe(question, "", steps=tuple(step.sent for step in self.steps), reads=self.names)


@dataclass(frozen=True)
class Unknown:
    """Stands for a rule that was not released with a notebook. `reason` says why, as "plot" does."""

    reason: str


@dataclass(frozen=True)
class AllOf:
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class AnyOf:
    rules: tuple[Rule, ...]
    message: str | None = None


@dataclass(frozen=True)
class NoneOf:
    rules: tuple[Rule, ...]
    message: str | None = None


@dataclass(frozen=True)
class Correct:
    """The first rule decides. When it fails, the second may say why."""

    rules: tuple[Rule, Rule]


Rule = (
    Exists | Equal | SameParameters | Matches | Imports | NoError | Choice | Test | Unknown
    | AllOf | AnyOf | NoneOf | Correct
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Check:
    rule: Rule
    place: int | str  # In the exercise's file.
    points: float | None = None
    hidden: bool = False
    optional: bool = False  # Left out when the solution has no answer to compare with.


def leaves(rule: Rule, negated: bool = True) -> Iterator[Rule]:
    """The rules that combine no others. Those under `check_not` need not hold for the solution."""
    if isinstance(rule, AllOf | AnyOf | NoneOf | Correct):
        for part in rule.rules if negated or not isinstance(rule, NoneOf) else ():
            yield from leaves(part, negated)
    else:
        yield rule


def subjects(rule: Rule) -> Iterator[Subject]:
    return (leaf.subject for leaf in leaves(rule) if isinstance(leaf, Exists | Equal | SameParameters))
