"""One value that an answer must equal. It comes from the solution, or from the key of a released notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from grader.caching import once
from grader.checks.spec import Equal
from grader.compare.problem import Gap, Problem, problem
from grader.compare.shapes import describe
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.evidence.requests import TwinKind
from grader.evidence.restore import restore
from grader.exercise.spec import Question
from grader.runner.modes import PLAIN, Mode
from grader.runner.runner import Runner

_DIFFERS = problem("values.differs", Gap.VALUES)


class AnswerNames(Struct, frozen=True):
    """What the solution calls its answer: "var" for `Y.var()`, and the parts ("min", "max") for `Y.min(), Y.max()`."""

    whole: str = ""
    parts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class OwnValue:
    """What a student has in a variable or function that the solution sets on its way to the target `of`."""

    name: str
    of: "Target"
    on: Callable[[Mode], v.Value | None]


class Target(ABC):
    """Any method may run the author's code, the first time that it is called. Attributes never do."""

    def __init__(self, rule: Equal, question: Question, value: v.Value, doubt: str | None = None) -> None:
        self.rule, self.subject, self.question, self.value = rule, rule.subject, question, value
        self.doubt = doubt  # When given, an answer that does not match may still be right, for this reason.
        self.follows_own_values = False  # True for a target that `given` has made.

    @abstractmethod
    def on(self, mode: Mode) -> v.Value | None:
        """The right value in another run, if there is one."""

    @abstractmethod
    def standard(self) -> Standard: ...

    @abstractmethod
    def noise(self) -> float:
        """How large a number may be and still be only rounding noise. It is 0 when the value holds no such noise."""

    @abstractmethod
    def is_rounded(self) -> bool:
        """Whether the solution rounds the value, which makes rounding part of the task."""

    @abstractmethod
    def reads_data(self) -> bool:
        """Whether the solution works the value out from a dataset, or from a table or list of the setup's."""

    @abstractmethod
    def names(self) -> AnswerNames: ...

    @abstractmethod
    def steps(self) -> list[v.Value] | None:
        """The values that the solution passes through. None when they are not known."""

    def is_random(self) -> bool:
        """Whether other random numbers give another value."""
        return False

    def draws(self, count: int) -> list[v.Value | None]:
        """The value on so many other seeds."""
        return []

    def pins_a_draw(self) -> bool:
        """Whether the solution has a lone draw with a seed of its own, which is data and is never drawn again."""
        return False

    def work(self) -> int:
        """The function calls that one run of the solution makes."""
        return 0

    def is_tie(self, actual: v.Value, mode: Mode) -> bool:
        """Whether the solution would give `actual`, had a tie in one of its rankings fallen another way."""
        return False

    def has_untried_ties(self) -> bool:
        """Whether a tie can fall in more ways than `is_tie` tries."""
        return False

    def alternatives(self) -> "list[Target]":
        """The same check, of each `alternative` block."""
        return []

    def builds_on(self, earlier: OwnValue) -> bool:
        return False

    def functions(self) -> list[str]:
        """The names of those that the question's solution defines."""
        return []

    def given(self, own: Sequence[OwnValue], runners: dict[object, Runner]) -> "Target | None":
        """The target as it would be, had the solution reached the student's `own` values. `runners` is a cache."""
        return None

    def judge(
        self, actual: v.Value, mode: Mode = PLAIN, *, noise: bool = False, overlaid: bool = False
    ) -> Problem | None:
        """What is wrong with `actual`, as the value of the run `mode`. None when it is right."""
        expected = self.value if mode == PLAIN else self.on(mode)
        if expected is None:
            return _DIFFERS
        if self.rule.test is None:
            return None if actual == expected else self.difference(actual, expected, noise=noise, overlaid=overlaid)
        try:
            holds = bool(np.all(self.rule.test(restore(actual), restore(expected))))  # type: ignore[call-overload]
        except Exception:  # The test works on the solution's value, so the student's is of another kind.
            return self.difference(actual, expected) or _DIFFERS
        if holds:
            return None
        return (None if describe(actual) == describe(expected) else self.difference(actual, expected)) or _DIFFERS

    def difference(
        self, actual: v.Value, expected: v.Value, *, noise: bool = False, overlaid: bool = False, rounded: bool = False
    ) -> Problem | None:
        """By value, whatever test the author has given. With `rounded`, two significant digits are enough."""
        standard, size = self.standard(), self.noise() if noise else 0.0
        if size or overlaid or rounded:
            tolerance = replace(standard.tolerance, noise=size, rounded=rounded)
            standard = replace(standard, tolerance=tolerance, overlaid=overlaid)
        return compare(actual, expected, standard)

    def is_same(self, one: v.Value | None, other: v.Value | None, noise: bool = False) -> bool:
        return one is not None and other is not None and self.difference(one, other, noise=noise) is None

    @once
    def moves_on(self, twin: TwinKind) -> bool:
        value = self.on(Mode(twin))
        return value is not None and not self.is_same(value, self.value)
