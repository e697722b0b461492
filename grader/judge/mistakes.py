"""Names the mistake behind a wrong value: one that the author foresaw, or a variation of the solution."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from grader.compare.problem import Problem, problem
from grader.compare.shapes import has_gaps
from grader.diagnose import arithmetic, telltales
from grader.diagnose.mix_ups import KINDS
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.requests import Substitution
from grader.exercise.spec import Question
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN, UNROUNDED, Mode, Runs
from grader.judge.matching import is_typed_word, match
from grader.judge.outcome import Held, Outcome
from grader.judge.reference import Reference
from grader.judge.target import Target
from grader.judge.variants import Variants


class Named(NamedTuple):
    problem: Problem | None
    hint: str | None = None  # The author's.


@dataclass(frozen=True)
class _Suspect:
    """A way to be wrong, and the value that it gives in each run."""

    named: Named
    value: Callable[[Mode], v.Value | None]

    @property
    def loses_signs(self) -> bool:
        """Whether it may be one in which deviations cancel out, leaving noise that no other code would repeat."""
        return self.named.problem is None or self.named.problem.key in ("mistakes.no_square", "mistakes.no_absolute")


class Mistakes:
    """Runs each of an exercise's mistakes and variations at most once, and only when an answer needs it."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._variants: dict[str, Variants] = {}
        self._foreseen: dict[str, list[tuple[str, Attempt]]] = {}
        self._suspects: dict[int, list[_Suspect]] = {}

    def variants(self, question: Question) -> Variants:
        if question.id not in self._variants:
            self._variants.setdefault(question.id, Variants(self._reference, question))
        return self._variants[question.id]

    def foreseen(self, question: Question) -> list[tuple[str, Attempt]]:
        """The author's mistakes that have a hint."""
        if question.id not in self._foreseen:
            reference = self._reference
            self._foreseen[question.id] = [
                (each.hint, Attempt(reference, question, reference.program(question, each.code.source)))
                for each in question.mistakes
                if each.hint
            ]
        return self._foreseen[question.id]

    def name(self, attempt: Attempt, held: Held, mix_ups: Collection[str] = KINDS) -> Named | None:
        """`mix_ups` are the kinds of them to try."""
        target = held.target
        with self.variants(target.question).seat:
            named = self._first_that_fits(attempt, held, self._all_suspects(target))
            if named or not mix_ups or isinstance(held.candidate.value, v.Flag) or not self._can_vary(target):
                return named
            suspects = [
                _Suspect(Named(why), partial(solution.value, target.subject))
                for why, solution in self.variants(target.question).suggested_by(attempt.code, mix_ups)
            ]
            if telltales.TAIL_AREA.search(target.solution.source):
                suspects += self._arithmetic(target, arithmetic.OF_TAILS)
            return self._first_that_fits(attempt, held, [_unless_right(target, suspect) for suspect in suspects])

    def _first_that_fits(self, attempt: Attempt, held: Held, suspects: list[_Suspect]) -> Named | None:
        target, value = held.target, held.candidate.value
        is_tail_area = telltales.TAIL_AREA.search(target.solution.source)  # That can be tiny with nothing cancelled.
        cancels = _cancels_out(value, target.value) and not attempt.is_literal(held.candidate) and not is_tail_area
        # All manner of mistakes end in NaN, and a word that is typed was not worked out in any way.
        is_mute = (has_gaps(value) and not has_gaps(target.value)) or is_typed_word(attempt, held.candidate)
        suspects = [
            each
            for each in suspects
            if each.named.problem is None
            or (not is_mute and telltales.could_be_in(each.named.problem, attempt.runs.source))
        ]
        # Where the solution rounds, so do its variations, and a student may have made the mistake and not rounded.
        for mode in (PLAIN, UNROUNDED) if target.is_rounded else (PLAIN,):
            for suspect in suspects:
                named = suspect.named
                if cancels and suspect.loses_signs and _cancels_out(suspect.value(mode), target.value):
                    return named._replace(problem=named.problem and problem(named.problem.key, cancels=True))
                if target.is_same(value, suspect.value(mode)) and _agrees_on_twin(attempt, held, suspect, mode):
                    return named._replace(problem=named.problem and _in_own_terms(named.problem, value, attempt.code))
        return None

    def _can_vary(self, target: Target) -> bool:
        is_own = target.solution is self._reference.solution(target.question)
        return is_own and not isinstance(target.value, Plot | Model | v.Function)

    def _all_suspects(self, target: Target) -> list[_Suspect]:
        if target.solution is not self._reference.solution(target.question, target.subject.solution):
            return [
                *self._foreseen_on_own_values(target),
                *self._arithmetic(target, arithmetic.LIKELY + arithmetic.LAST_RESORT),
            ]
        if id(target) not in self._suspects:
            self._suspects[id(target)] = [_unless_right(target, suspect) for suspect in self._find_suspects(target)]
        return self._suspects[id(target)]

    def _foreseen_on_own_values(self, target: Target) -> Iterator[_Suspect]:
        """For a target that follows from a student's own simulation in an earlier question."""
        solution = target.solution

        def substitute(mode: Mode) -> tuple[Substitution, ...]:
            return tuple(each for each in solution.runs.substitute(mode) if each.step[0] < solution.cell)

        for hint, mistake in self.foreseen(target.question):
            runs = Runs(mistake.runs.bench, mistake.runs.cells, mistake.runs.plan, substitute)
            yield _Suspect(Named(None, hint), _value_of(Attempt(self._reference, target.question, runs), target))

    def _find_suspects(self, target: Target) -> Iterator[_Suspect]:
        for hint, mistake in self.foreseen(target.question):
            yield _Suspect(Named(None, hint), _value_of(mistake, target))
        yield from self._arithmetic(target, arithmetic.LIKELY)
        if self._can_vary(target):
            for variation, solution in self.variants(target.question).usual:
                yield _Suspect(Named(variation.problem), partial(solution.value, target.subject))
        for other in self._reference.all_targets(target.question) if target.subject.kind == "object" else ():
            if other.subject.kind == "object" and other.subject.name != target.subject.name and not other.subject.path:
                yield _Suspect(Named(problem("mistakes.other_variable", name=other.subject.name)), other.on)
        yield from self._arithmetic(target, arithmetic.LAST_RESORT)

    def _arithmetic(self, target: Target, slips: tuple[arithmetic.Slip, ...]) -> Iterator[_Suspect]:
        for slip in slips:
            if slip.fits(target.value):
                yield _Suspect(Named(problem(slip.key)), lambda mode, slip=slip: slip.apply(target.on(mode)))  # type: ignore[misc]


def with_name(outcome: Outcome, named: Named) -> Outcome:
    """The name takes the place of everything after the opening sentence."""
    problems = outcome.problems[:1] + ((named.problem,) if named.problem else ())
    return replace(outcome, diagnosis="known-mistake", problems=problems, advice=named.hint or outcome.advice)


def _value_of(mistake: Attempt, target: Target) -> Callable[[Mode], v.Value | None]:
    @cache
    def wrong() -> Held | None:
        return match(mistake, target, simulate=False)[0].wrong

    def value(mode: Mode) -> v.Value | None:
        held = wrong()
        if held is None:
            return None
        return mistake.counterpart(target.subject, held.candidate, held.mode._replace(twin=mode.twin), target.value)

    return value


def _unless_right(target: Target, suspect: _Suspect) -> _Suspect:
    """A variation that equals the solution is no mistake."""

    @cache
    def value(mode: Mode) -> v.Value | None:
        found = suspect.value(mode)
        is_right = not mode.twin and not suspect.named.hint and target.is_same(found, target.on(mode), noise=True)
        return None if is_right else found

    return replace(suspect, value=value)


def _cancels_out(value: v.Value | None, right: v.Value) -> bool:
    return isinstance(value, v.Number) and isinstance(right, v.Number) and abs(value.value) < 1e-10 * abs(right.value)


def _in_own_terms(named: Problem, value: v.Value, code: str) -> Problem:
    """Every mistake turns True into False, so the value does not say which was made."""
    return problem("mistakes.operator", sign="") if isinstance(value, v.Flag) else telltales.in_own_terms(named, code)


def _agrees_on_twin(attempt: Attempt, held: Held, suspect: _Suspect, mode: Mode) -> bool:
    """A typed count may trip on the twin with fewer rows, so either of the first two will do."""
    target, verdict = held.target, True
    for kind in attempt.runs.bench.twins[:2]:
        expected = suspect.value(mode._replace(twin=kind))
        if expected is None:
            continue
        if not suspect.named.hint and target.moves_on(kind) and target.is_same(expected, suspect.value(mode)):
            return False
        if target.is_same(
            attempt.counterpart(target.subject, held.candidate, held.mode._replace(twin=kind), target.value), expected
        ):
            return True
        verdict = False
    return verdict
