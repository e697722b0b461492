"""The grader's reference, as far as a key and one student's own values make it known."""

from collections.abc import Iterator

import msgspec

from grader.checks import spec
from grader.compare.problem import Problem, problem
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.evidence.requests import Source
from grader.exercise.spec import Question
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN, UNROUNDED, Mode, Runs
from grader.judge.reference import Reference
from grader.judge.solution import Solution
from grader.judge.target import Target
from grader.selfcheck import key
from grader.selfcheck.answer_digests import open_lock

_HOLDS = spec.AllOf(())
_FAILS = spec.NoneOf((_HOLDS,))
_CHOICES = range(1, 27)


class KnownTarget(Target):
    """The solution's value, where one of the student's has opened its lock. Otherwise, one that nothing equals."""

    def __init__(self, part: key.Locked, attempt: Attempt) -> None:
        self.rule, self.subject, self.question = spec.Equal(part.subject), part.subject, attempt.question
        self.solution, self.found = Solution(attempt.runs, 0, frozenset()), None
        modes = (PLAIN, UNROUNDED) if attempt.rounds else (PLAIN,)
        values = (each.value for mode in modes for each in attempt.candidates(part.subject, mode, part.blank))
        secret = next(filter(None, (open_lock(part.lock, value) for value in values)), None)
        self.is_open = secret is not None
        contents = (
            msgspec.msgpack.decode(secret, type=key.Contents) if secret else key.Contents(part.blank, Standard(), 0, {})
        )
        self.value, self.standard, self.noise = contents.value, contents.standard, contents.noise
        self.is_rounded, self.is_random = part.is_rounded, False
        self._on = {Mode(kind): value for kind, value in contents.on_twins.items()}
        self._moves = {}

    def on(self, mode: Mode) -> v.Value | None:
        return self._on.get(mode)

    def judge(self, actual: v.Value, expected: v.Value, standard: Standard) -> Problem | None:
        found = compare(actual, expected, standard)
        if self.is_open or (found and found.key in ("values.kind", "values.not_called")):
            return found
        return problem("values.differs")


class Known(Reference):
    """With `hopeful`, whatever cannot be checked counts as right. Without, it counts as wrong."""

    def __init__(self, runs: Runs, keys: dict[str, key.QuestionKey]) -> None:
        self.bench, self.exercise = runs.bench, runs.bench.exercise
        self.questions = list(self.exercise.questions)
        self.cells = tuple(Source("", question.id) for question in self.questions)
        self.hopeful = True
        self.doubts: dict[str, list[key.Reason]] = {id: [] for id in keys}
        self._runs, self._keys = runs, keys
        self._opened: dict[int, KnownTarget] = {}
        self._rules: dict[tuple[str, bool], list[spec.Check]] = {}

    def checks(self, question: Question) -> list[spec.Check]:
        if (question.id, self.hopeful) not in self._rules:
            attempt = Attempt(self, question, self._runs)
            rules = [self._rule(part, attempt) for part in self._keys[question.id].parts]
            self._rules[question.id, self.hopeful] = [spec.Check(rule, 0) for rule in rules]
        return self._rules[question.id, self.hopeful]

    def targets(self, question: Question, rule: spec.Equal) -> list[Target]:
        return [target for target in self._opened.values() if target.rule is rule]

    def tied_with(self, target: Target) -> list[Target]:
        return []

    def all_targets(self, question: Question) -> list[Target]:
        return [target for target in self._opened.values() if target.question is question]

    @property
    def given_values(self) -> list[v.Value]:
        opened = [target for target in self._opened.values() if target.is_open and not target.subject.is_probed]
        return [*self.setup_values, *(target.value for target in opened)]

    def _rule(self, part: key.Part, attempt: Attempt) -> spec.Rule:
        match part:
            case key.Joined():
                rules = tuple(self._rule(each, attempt) for each in part.parts)
                return spec.AnyOf(rules) if part.one_will_do else spec.AllOf(rules)
            case key.Locked():
                if id(part) not in self._opened:
                    self._opened[id(part)] = KnownTarget(part, attempt)
                target = self._opened[id(part)]
                if target.is_open or not part.doubt:
                    return target.rule
                return spec.AllOf((spec.Exists(part.subject), self._rule(key.Unchecked(part.doubt), attempt)))
            case key.Present():
                return spec.Exists(part.subject, wanted=part.wanted)
            case key.Chosen():
                return spec.Choice(next((n for n in _CHOICES if open_lock(part.lock, v.Number(n)) is not None), 0))
            case key.WithoutError():
                return spec.NoError()
            case key.Unchecked():
                self.doubts[attempt.question.id].append(part.reason)
                return _HOLDS if self.hopeful else _FAILS


def subjects(parts: tuple[key.Part, ...]) -> Iterator[spec.Subject]:
    for part in parts:
        if isinstance(part, key.Joined):
            yield from subjects(part.parts)
        elif isinstance(part, key.Locked | key.Present):
            yield part.subject
