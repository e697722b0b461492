"""What is right, as far as a released key and one student's own values make it known."""

from collections.abc import Iterator

import msgspec

from grader.caching import once
from grader.checks import spec
from grader.compare.problem import Gap, Problem, problem
from grader.compare.shapes import only_element
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.evidence.requests import Source
from grader.exercise.spec import Question
from grader.expect.expectations import Expectations
from grader.expect.target import AnswerNames, Target
from grader.judge import wholes
from grader.judge.attempt import Attempt, attempt_at
from grader.runner.modes import PLAIN, UNROUNDED, Mode
from grader.runner.runner import Runner
from grader.selfcheck import key
from grader.selfcheck.answer_digests import AnswerDigests, read_secret

_CHOICES = range(1, 27)
_MOST_TRIED = 12  # Each value that is tried costs a run of scrypt.


class ReleasedTarget(Target):
    """With `contents`, the solution's value. Without, a value of the same kind that nothing equals."""

    def __init__(
        self, rule: spec.Equal, question: Question, part: key.Locked, contents: key.Contents | None, doubt: str | None
    ) -> None:
        self._is_open, self._is_rounded = contents is not None, part.is_rounded
        self._contents = contents or key.Contents(part.blank, Standard(), 0, {})
        super().__init__(rule, question, self._contents.value, doubt)

    def on(self, mode: Mode) -> v.Value | None:
        if mode == PLAIN:
            return self.value if self._is_open else None
        return self._contents.on_twins.get(mode.twin) if mode.twin and mode == Mode(mode.twin) else None

    def standard(self) -> Standard:
        return self._contents.standard

    def noise(self) -> float:
        return self._contents.noise

    def is_rounded(self) -> bool:
        return self._is_rounded

    def reads_data(self) -> bool:
        return self._contents.reads_data

    def names(self) -> AnswerNames:
        return self._contents.names

    def steps(self) -> None:
        return None

    def judge(
        self, actual: v.Value, mode: Mode = PLAIN, *, noise: bool = False, overlaid: bool = False
    ) -> Problem | None:
        if self._is_open:
            return super().judge(actual, mode, noise=noise, overlaid=overlaid)
        found = compare(actual, self.value, Standard())
        return found if found and found.gap is Gap.KIND else problem("values.differs", Gap.VALUES)


class ReleasedExpectations(Expectations):
    """For one check of one student's work, which `runner` holds."""

    def __init__(self, runner: Runner, keys: dict[str, key.QuestionKey]) -> None:
        super().__init__(runner.prepared)
        self._runner, self._keys = runner, keys
        self._parts: dict[spec.Equal, key.Locked] = {}

    @once
    def checks(self, question: Question) -> list[spec.Check]:
        return [spec.Check(self._rule(part), 0) for part in self._keys[question.id].parts]

    @once
    def targets(self, question: Question, rule: spec.Equal) -> list[Target]:
        part, attempt = self._parts[rule], attempt_at(self, question, self._runner)
        if part.lock is None:
            return [ReleasedTarget(rule, question, part, None, part.doubt)]
        values = list(dict.fromkeys(_values_to_try(attempt, part)))
        secret = next(filter(None, (read_secret(part.lock, value) for value in values[:_MOST_TRIED])), None)
        if secret:
            return [ReleasedTarget(rule, question, part, msgspec.msgpack.decode(secret, type=key.Contents), None)]
        is_untried = len(values) > _MOST_TRIED or _may_stand_in_another_form(attempt, part, part.lock)
        return [ReleasedTarget(rule, question, part, None, part.doubt or ("form" if is_untried else None))]

    def starter_runner(self, question: Question) -> Runner:
        return Runner(self.prepared, (Source(question.starter, question.id),), self._runner.plan)

    def _rule(self, part: key.Part) -> spec.Rule:
        match part:
            case key.Joined():
                rules = tuple(map(self._rule, part.parts))
                return spec.AnyOf(rules) if part.one_will_do else spec.AllOf(rules)
            case key.Locked():
                self._parts[rule := spec.Equal(part.subject)] = part
                return rule
            case key.Present():
                return spec.Exists(part.subject, wanted=part.wanted)
            case key.Chosen(lock):
                opening = (number for number in _CHOICES if lock and read_secret(lock, v.Number(number)) is not None)
                return spec.Choice(next(opening, None))
            case key.WithoutError():
                return spec.NoError()
            case key.PublicTest():
                return spec.Test(part.source, part.message)
            case key.Unchecked():
                return spec.Unknown(part.reason)


def rules_to_record(parts: tuple[key.Part, ...]) -> Iterator[spec.Rule]:
    for part in parts:
        if isinstance(part, key.Joined):
            yield from rules_to_record(part.parts)
        elif isinstance(part, key.Locked | key.Present):
            yield spec.Exists(part.subject)
        elif isinstance(part, key.PublicTest):
            yield spec.Test(part.source)


def _values_to_try(attempt: Attempt, part: key.Locked) -> Iterator[v.Value]:
    """The student's values of the right kind, the latest first, as they stand and without rounding."""
    for candidate in reversed(attempt.candidates(part.subject)):
        exact = candidate.find_in(attempt.runner.run(UNROUNDED)) if attempt.rounds else None
        for value in (each for each in (exact, candidate.value) if each is not None):
            single = only_element(value) or value
            if type(single) is type(part.blank) or not (
                isinstance(value, v.Scalar) or isinstance(part.blank, v.Scalar)
            ):
                yield value
            if candidate.caption.is_percent and isinstance(value, v.Number) and isinstance(part.blank, v.Number):
                yield v.Number(value.value / 100)


def _may_stand_in_another_form(attempt: Attempt, part: key.Locked, digests: AnswerDigests) -> bool:
    """The grader may find the answer where no digest can: in a whole result, loose numbers or fewer columns."""
    if part.subject.kind != "answer":
        return False
    shown = attempt.shown()
    if isinstance(part.blank, v.Scalar):
        results = (each for each in shown if not isinstance(each.value, v.Scalar))
        return any(cell.caption is not each.caption for each in results for cell in wholes.cells_of(each))
    columns = {v.Text(each.column) for each in digests.digests if each.column}
    is_narrower = any(isinstance(each.value, v.Table) and not columns <= set(each.value.names) for each in shown)
    is_one_tuple = any(each.seen.kind == "value" and isinstance(each.value, v.Items) for each in shown)
    return is_narrower or (sum(isinstance(each.value, v.Number) for each in shown) > 1 and not is_one_tuple)
