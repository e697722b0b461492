"""Names the mistake behind a wrong value: a mistake that the author foresaw, or a variation of the solution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from grader.caching import once
from grader.compare.problem import Problem, problem
from grader.compare.shapes import has_gaps
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.requests import Substitution
from grader.exercise.analysis import without_comments
from grader.exercise.spec import Mistake, Question
from grader.expect.from_solution import SolutionExpectations
from grader.expect.solution_target import SolutionTarget
from grader.judge.attempt import Attempt, attempt_at
from grader.judge.matching import match
from grader.judge.outcome import Match
from grader.judge.working import is_literal
from grader.mistakes import arithmetic, code_supports
from grader.mistakes.varied_solutions import VariedSolutions
from grader.runner.modes import PLAIN, UNROUNDED, Mode
from grader.runner.runner import Runner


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
        """Whether deviations may cancel out in this mistake, which leaves noise that no other code would repeat."""
        return self.named.problem is None or self.named.problem.key in ("mistakes.no_square", "mistakes.no_absolute")


class Mistakes:
    """Runs each of an exercise's mistakes and variations at most once, and only when an answer needs it."""

    def __init__(self, expectations: SolutionExpectations) -> None:
        self._expectations = expectations

    @once
    def varied_solutions(self, question: Question) -> VariedSolutions:
        return VariedSolutions(self._expectations, question)

    def foreseen(self, question: Question) -> Iterator[tuple[str, Attempt]]:
        """The author's mistakes that have a hint."""
        return ((each.hint, self._attempt_of(question, each)) for each in question.mistakes if each.hint)

    def name(self, attempt: Attempt, wrong: Match) -> Named | None:
        target = wrong.target
        if not isinstance(target, SolutionTarget):
            return None
        varied = self.varied_solutions(target.question)
        with varied.session:
            named = _first_that_fits(attempt, wrong, self._suspects(target))
            if named or isinstance(wrong.candidate.value, v.Flag) or not self._can_vary(target):
                return named
            mix_ups = varied.suggested_by(attempt.code)
            suspects = [_Suspect(Named(why), partial(solution.value, target.subject)) for why, solution in mix_ups]
            suspects += _arithmetic(target, arithmetic.OF_TAILS) if _is_tail_area(target) else ()
            return _first_that_fits(attempt, wrong, [_unless_right(target, suspect) for suspect in suspects])

    @once
    def _attempt_of(self, question: Question, mistake: Mistake) -> Attempt:
        return attempt_at(self._expectations, question, self._expectations.program(question, mistake.code.source))

    def _can_vary(self, target: SolutionTarget) -> bool:
        is_own = target.solution is self._expectations.solution(target.question, None)
        return is_own and not isinstance(target.value, Plot | Model | v.Function)

    def _suspects(self, target: SolutionTarget) -> list[_Suspect]:
        if target.base is None:
            return self._suspects_of_solution(target)
        slips = _arithmetic(target, arithmetic.LIKELY + arithmetic.LAST_RESORT)
        return [*self._foreseen_on_own_values(target), *slips]

    def _foreseen_on_own_values(self, target: SolutionTarget) -> Iterator[_Suspect]:
        """For a target that follows from a student's own simulation in an earlier question."""
        solution = target.solution

        def substitute(mode: Mode) -> tuple[Substitution, ...]:
            return tuple(each for each in solution.runner.substitute(mode) if each.step[0] < solution.cell)

        def attempt_of(mistake: Mistake) -> Attempt:
            plain = self._expectations.program(target.question, mistake.code.source)
            return attempt_at(
                self._expectations, target.question, Runner(plain.prepared, plain.cells, plain.plan, substitute)
            )

        for mistake in target.question.mistakes:
            if mistake.hint:
                yield _Suspect(Named(None, mistake.hint), _value_of(partial(attempt_of, mistake), target))

    @once
    def _suspects_of_solution(self, target: SolutionTarget) -> list[_Suspect]:
        question, subject = target.question, target.subject
        found = [
            _Suspect(Named(None, each.hint), _value_of(partial(self._attempt_of, question, each), target))
            for each in question.mistakes
            if each.hint
        ]
        found += _arithmetic(target, arithmetic.LIKELY)
        for variation, solution in self.varied_solutions(question).usual() if self._can_vary(target) else ():
            found.append(_Suspect(Named(variation.problem), partial(solution.value, subject)))
        for other in self._expectations.all_targets(question) if subject.kind == "object" else ():
            if other.subject.kind == "object" and other.subject.name != subject.name and not other.subject.path:
                found.append(_Suspect(Named(problem("mistakes.other_variable", name=other.subject.name)), other.on))
        found += _arithmetic(target, arithmetic.LAST_RESORT)
        return [_unless_right(target, suspect) for suspect in found]


def _first_that_fits(attempt: Attempt, wrong: Match, suspects: list[_Suspect]) -> Named | None:
    target, value, is_typed = wrong.target, wrong.value() or wrong.candidate.value, is_literal(wrong.candidate)
    assert isinstance(target, SolutionTarget)
    cancels = _cancels_out(value, target.value) and not is_typed and not _is_tail_area(target)
    # All manner of mistakes end in NaN, and a word that is typed was not worked out in any way.
    is_mute = (has_gaps(value) and not has_gaps(target.value)) or (is_typed and isinstance(value, v.Text | v.Flag))
    source = without_comments(attempt.runner.source)
    suspects = [
        each
        for each in suspects
        if each.named.problem is None or (not is_mute and code_supports.could_be_in(each.named.problem, source))
    ]
    # Where the solution rounds, so do its variations, and a student may have made the mistake and not rounded.
    for mode in (PLAIN, UNROUNDED) if target.is_rounded() else (PLAIN,):
        for suspect in suspects:
            named = suspect.named
            if cancels and suspect.loses_signs and _cancels_out(suspect.value(mode), target.value):
                return named._replace(problem=named.problem and problem(named.problem.key, cancels=True))
            if target.is_same(value, suspect.value(mode)) and _agrees_on_twin(attempt, wrong, suspect, mode):
                return named._replace(problem=named.problem and _in_own_terms(named.problem, value, attempt.code))
    return None


def _arithmetic(target: SolutionTarget, slips: tuple[arithmetic.Slip, ...]) -> list[_Suspect]:
    def value_of(slip: arithmetic.Slip) -> Callable[[Mode], v.Value | None]:
        return lambda mode: slip.apply(target.on(mode))

    return [_Suspect(Named(problem(slip.key)), value_of(slip)) for slip in slips if slip.fits(target.value)]


def _is_tail_area(target: SolutionTarget) -> bool:
    """A p-value can be tiny with nothing cancelled, and can be one-sided."""
    return code_supports.TAIL_AREA.search(without_comments(target.solution.source)) is not None


def _value_of(mistake: Callable[[], Attempt], target: SolutionTarget) -> Callable[[Mode], v.Value | None]:
    @cache
    def wrong() -> Match | None:
        outcome = match(mistake(), target)
        return outcome.match if outcome.failed else None

    return lambda mode: found.value(mode) if (found := wrong()) else None


def _unless_right(target: SolutionTarget, suspect: _Suspect) -> _Suspect:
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
    """Every mistake turns True into False, so a truth value does not say which mistake was made."""
    if isinstance(value, v.Flag):
        return problem("mistakes.operator", sign="")
    return code_supports.in_own_terms(named, without_comments(code))


def _agrees_on_twin(attempt: Attempt, wrong: Match, suspect: _Suspect, mode: Mode) -> bool:
    """A typed count may trip on the twin with fewer rows, so either of the first two twins will do."""
    target, verdict = wrong.target, True
    for kind in attempt.runner.prepared.twins[:2]:
        expected = suspect.value(mode._replace(twin=kind))
        if expected is None:
            continue
        if not suspect.named.hint and target.moves_on(kind) and target.is_same(expected, suspect.value(mode)):
            return False
        if target.is_same(wrong.value(Mode(kind)), expected):
            return True
        verdict = False
    return verdict
