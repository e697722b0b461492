"""One value that an answer must equal, with all that is known of it. Each thing is found out once, when needed."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from grader.checks.spec import Equal
from grader.compare.problem import Problem, problem
from grader.compare.shapes import describe, floats_in
from grader.compare.tolerance import Tolerance
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.evidence.requests import TwinKind
from grader.evidence.restore import restore
from grader.exercise.analysis import asks_for_order, only_sets_columns
from grader.exercise.spec import Question
from grader.judge.bench import PLAIN, Mode
from grader.judge.solution import Solution

ROUNDS = re.compile(r"round|rint\b(?<!print)|\.\d+[feg%}\"']|:[^{}\n]{0,9}\.\{|%\d*[feg]")
DRAWS = re.compile(r"random|rng|shuffle|sample|permut|choice|rvs|bootstrap|\bdo\(")
_NOISE_CAP, _LEAST_NOISE = 1e-9, 1e-11  # As shares of the inputs' scale.
_LARGEST_SCALE = 1e12  # Taken for a scale that was not measured.
_SEEDS_TO_DETECT = 3


class Target:
    def __init__(self, rule: Equal, solution: Solution, question: Question) -> None:
        self.rule, self.subject, self.solution, self.question = rule, rule.subject, solution, question
        self.found = solution.find(rule.subject)
        self.value = self.found.value if self.found else v.Opaque("missing")
        name = self.subject.name if self.subject.kind == "object" else None
        is_labelled = isinstance(self.value, v.Series | v.Table)
        self.standard = Standard(
            Tolerance(
                question.rtol if rule.rtol is None else rule.rtol, question.atol if rule.atol is None else rule.atol
            ),
            is_labelled and asks_for_order(solution.source, name) if rule.ordered is None else rule.ordered,
            rule.same_type,
            rule.aspects,
            helper_columns=isinstance(self.value, v.Table) and only_sets_columns(solution.source, name),
        )
        self._moves: dict[TwinKind, bool] = {}
        self._on: dict[Mode, v.Value | None] = {}

    def on(self, mode: Mode) -> v.Value | None:
        """The solution's value in another run, if it has one there."""
        if mode not in self._on:
            self._on[mode] = self.solution.value(self.subject, mode)
        return self._on[mode]

    def judge(self, actual: v.Value, expected: v.Value, standard: Standard) -> Problem | None:
        if self.rule.test is None:
            return compare(actual, expected, standard)
        try:
            holds = bool(np.all(self.rule.test(restore(actual), restore(expected))))  # type: ignore[call-overload]
        except Exception:  # It works on the solution's value, so this one is not of the kind that was asked for.
            return compare(actual, expected, standard) or problem("values.differs")
        if holds:
            return None
        is_alike = describe(actual) == describe(expected)
        return (None if is_alike else compare(actual, expected, standard)) or problem("values.differs")

    def allowing_noise(self, standard: Standard) -> Standard:
        return replace(standard, tolerance=replace(standard.tolerance, noise=self.noise)) if self.noise else standard

    def is_same(self, one: v.Value | None, other: v.Value | None, noise: bool = False) -> bool:
        """By value, whatever test the author has given."""
        standard = self.allowing_noise(self.standard) if noise else self.standard
        return one is not None and other is not None and compare(one, other, standard) is None

    def parts_from(self, other: "Target", mode: Mode) -> bool:
        return self.on(mode) is not None and not self.is_same(other.on(mode), self.on(mode), noise=True)

    def moves_on(self, twin: TwinKind) -> bool:
        if twin not in self._moves:
            value = self.on(Mode(twin))
            self._moves[twin] = value is not None and not self.is_same(value, self.value)
        return self._moves[twin]

    @cached_property
    def noise(self) -> float:
        """How large a value may be and still be only rounding noise; 0 when the solution's value has none such."""
        floats = _all_floats(self.value)
        scale = self.solution.runs[PLAIN].evidence.scale or _LARGEST_SCALE
        if np.abs(floats[np.isfinite(floats)]).min(initial=np.inf) > 2 * _NOISE_CAP * max(scale, 1):
            return 0.0
        noise = 0.0
        for mode in (Mode(nudge=1), Mode(nudge=2)):
            nudged = self.on(mode)
            if nudged is not None and (moved := _all_floats(nudged)).shape == floats.shape:
                scale = self.solution.runs[mode].evidence.scale or 1.0
                with np.errstate(invalid="ignore"):
                    shift = np.abs(moved - floats)
                    is_noise = (np.abs(floats) <= _NOISE_CAP * scale) & (shift >= 1e-4 * np.abs(floats))
                if is_noise.any():
                    size = max(1e4 * shift[is_noise].max(), 1e2 * np.abs(floats[is_noise]).max(), _LEAST_NOISE * scale)
                    noise = max(noise, min(float(size), _NOISE_CAP * scale))
        return noise

    @cached_property
    def is_rounded(self) -> bool:
        """Whether the solution rounds it, which makes rounding part of the task."""
        if not ROUNDS.search(self.solution.runs.source):
            return False
        exact = self.on(Mode(unrounded=True))
        return exact is not None and not self.is_same(exact, self.value)

    @cached_property
    def is_random(self) -> bool:
        """Whether other random numbers give another value."""
        if not DRAWS.search(self.solution.runs.source + "".join(self.solution.runs.bench.stage.setup)):
            return False
        is_count = isinstance(self.value, v.Scalar)  # A p-value, say, may come out the same several times running.
        draws = (self.on(PLAIN._replace(seed=seed)) for seed in range(1, 1 + _SEEDS_TO_DETECT * (3 if is_count else 1)))
        return any(draw is not None and not self.is_same(draw, self.value, noise=True) for draw in draws)


def _all_floats(value: v.Value) -> "np.ndarray[tuple[int], np.dtype[np.float64]]":
    return np.concatenate([np.empty(0), *floats_in(value)])
