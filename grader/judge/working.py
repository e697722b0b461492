"""Values that a student may show or hold without meaning them as the answer: givens, steps and restatements."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from grader.caching import once
from grader.compare import vectors
from grader.compare.shapes import as_array, describe, length_of, only_element
from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.restore import numbers
from grader.expect.target import Target
from grader.judge.attempt import Attempt
from grader.judge.captions import group_names
from grader.runner.index import Candidate
from grader.runner.modes import UNROUNDED

_OTHER_UNITS = (1, 100, 0.01, 1000, 0.001)  # With a percentage and a proportion.
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_SMALL = 12  # The numbers in a step of up to this many are steps too, as each group's mean is towards a difference.
_TYPED_TO_TWO_DIGITS = Tolerance(rounded=True)


class Working:
    """For one attempt at one target."""

    def __init__(self, attempt: Attempt, target: Target) -> None:
        self._attempt, self._target = attempt, target
        self.lacked_steps = False  # A value could have been one of the solution's steps, which are not known.

    def is_given(self, candidate: Candidate) -> bool:
        """Whether the question provides it, or asks for it apart from this answer. A glance at a table counts."""
        return candidate.seen.provenance.is_glance or self._is_among(candidate, self._given())

    def is_step(self, candidate: Candidate, answers: Sequence[Candidate]) -> bool:
        """Whether the solution passes through it, or the student's own `answers` were worked out from it."""
        held = self._attempt.held()
        # One `print` reads every variable that it shows, so beside the answer only the answer's own variable can tell.
        sources = [each for each in answers if each.seen.kind == "variable" or each.seen.step != candidate.seen.step]
        sources += [each for each in held if answers and self._is_among(each, [self._target.value])]
        names = {name for source in sources for name in source.seen.provenance.reads}
        own = [each.value for each in held if each.seen.name in names]
        if self._is_among(candidate, [part for value in own for part in self._with_parts(value)]):
            return True
        self.lacked_steps |= self._target.steps() is None
        return self._is_among(candidate, self._steps())

    def is_restatement(self, candidate: Candidate) -> bool:
        """Whether it is the right value as a percentage, in another unit, or with fewer digits."""
        wanted = self._target.on(UNROUNDED) if self._target.is_rounded() else None
        for right in filter(None, map(_numbers_in, (self._target.value, wanted))):
            exact = numbers(right).astype(float)
            for given in filter(None, map(_numbers_in, self._readings(candidate))):
                shown = numbers(given).astype(float)
                tolerance = _TYPED_TO_TWO_DIGITS if is_literal(candidate) else self._target.standard().tolerance
                if any(tolerance.all_close(shown, exact * factor) for factor in _OTHER_UNITS):
                    return True
        return False

    def is_cut_short(self, candidate: Candidate) -> bool:
        """Whether it is the right number with its last digits cut off, as `int(x * 1000) / 1000` leaves it."""
        shown, right = candidate.value, self._target.value
        if not isinstance(shown, v.Number) or not isinstance(right, v.Number) or is_literal(candidate):
            return False
        return len(str(shown.value).strip("-0.")) > 2 and str(right.value).startswith(str(shown.value))

    def is_other_word(self, candidate: Candidate) -> bool:
        """Whether it is another label from the set that the right word belongs to, such as another species."""
        return isinstance(candidate.value, v.Text) and candidate.value.value in self.other_words()

    def _is_among(self, candidate: Candidate, values: Sequence[v.Value]) -> bool:
        return any(
            describe(value) == describe(reading) and self._target.is_same(reading, value)
            for reading in self._readings(candidate)
            for value in values
        )

    def _readings(self, candidate: Candidate) -> Iterator[v.Value]:
        """The value as it stands, and then before it was rounded."""
        yield only_element(candidate.value) or candidate.value
        exact = candidate.find_in(self._attempt.runner.run(UNROUNDED)) if self._attempt.rounds else None
        if exact is not None:
            yield only_element(exact) or exact

    @once
    def _given(self) -> list[v.Value]:
        attempt, target = self._attempt, self._target
        expectations = attempt.expectations
        values = list(expectations.given_values().values())
        # With n - 1 and n - 2, which are degrees of freedom.
        sizes = {size - lost for value in values for size in _sizes(value) for lost in range(1 + 2 * (size > _SMALL))}
        values += map(v.Number, sizes)
        values += [v.Number(float(number.replace(",", ""))) for number in _NUMBER.findall(target.question.prompt)]
        named = expectations.prepared.plan.names
        values += [each.value for each in attempt.held() if each.seen.name in named or not attempt.is_own(each)]
        for question in expectations.questions:
            others = (each for each in expectations.all_targets(question) if each.subject.kind in ("object", "answer"))
            others = (each for each in others if (each.question, each.subject) != (target.question, target.subject))
            values += [part for each in others for part in self._with_parts(each.value)]
        return values

    @once
    def _steps(self) -> list[v.Value]:
        return [part for step in self._target.steps() or () for part in self._with_parts(step)]

    def _with_parts(self, value: v.Value) -> list[v.Value]:
        """A table that holds the answer, such as each group's mean, holds other guesses at it and not steps."""
        parts: Sequence[v.Value] = []
        if isinstance(value, v.Items | v.Mapping) and len(value.items) <= _SMALL:
            parts = value.items
        elif (run := _numbers_in(value)) and len(run) <= _SMALL:
            parts = [vectors.element(run, place) for place in range(len(run))]
            parts = [] if any(self._target.is_same(part, self._target.value) for part in parts) else parts
        return [value, *parts, *map(v.Number, _sizes(value))]

    @once
    def other_words(self) -> set[str]:
        right = self._target.value
        values = [*self._attempt.expectations.given_values().values(), *(self._target.steps() or ())]
        sets = [labels for labels in group_names(values, 10_000) if isinstance(right, v.Text) and right.value in labels]
        return set().union(*sets)


def is_literal(candidate: Candidate) -> bool:
    """Whether it rests on literals alone, as `58 / 165` and the number in "About 0.19" do."""
    return not candidate.seen.provenance.origin


def _numbers_in(value: v.Value | None) -> v.Vector | None:
    if isinstance(value, v.Number):
        return v.Vector("float", np.float64(value.value).tobytes())
    array = None if value is None else as_array(value)
    return array.values if array and vectors.is_numeric(array.values) and len(array.values) else None


def _sizes(value: v.Value) -> list[int]:
    length = length_of(value)
    return [] if length is None else [length, len(value.names)] if isinstance(value, v.Table) else [length]
