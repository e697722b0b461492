"""Runs the solution's later steps on a student's own earlier values, in a process that holds none of their code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import msgspec

from grader.compare.problem import problem
from grader.evidence import values as v
from grader.evidence.requests import Source, Step, Substitution
from grader.judge.attempt import Attempt
from grader.judge.bench import PLAIN, Mode, Runs
from grader.judge.matching import match
from grader.judge.outcome import Held, Outcome
from grader.judge.target import Target
from grader.judge.trace import Place
from grader.judge.twins import came_from_the_data

_SEEDS_TO_DETECT = (1, 2)


@dataclass(frozen=True, eq=False)
class _Earlier:
    """What a student has in a name that the solution assigns at `step`: a variable, or else a wrong function."""

    name: str
    step: Step
    value: Callable[[Mode], v.Value | None]
    attempt: Attempt
    held: Held | None = None
    is_right: bool = False


class Follower:
    """Remembers one submission's named variables and its wrong functions, question by question."""

    def __init__(self) -> None:
        self._earlier: list[_Earlier] = []
        self._programs: dict[tuple[int, ...], Runs] = {}

    def remember(self, attempt: Attempt, outcome: Outcome, right: Held | None) -> None:
        held = right or (outcome.wrong if outcome.diagnosis == "wrong-value" else None)
        if held is None or held.target.found is None or held.target.subject.solution is not None:
            return
        subject = replace(held.target.subject, path=())  # A column comes with its table.
        if subject.kind == "object" and not isinstance(held.candidate.value, v.Opaque | v.Function | v.Nothing):

            def value(mode: Mode) -> v.Value | None:
                return attempt.counterpart(subject, held.candidate, held.mode._replace(twin=mode.twin), None)

            self._earlier.append(_Earlier(subject.name, held.target.found.seen.step, value, attempt, held, bool(right)))
        elif subject.kind in ("result", "answer") and right is None:
            known = {each.name for each in self._earlier}
            self._earlier += [each for each in _functions(attempt, held.target) if each.name not in known]

    def carry(self, attempt: Attempt, target: Target) -> Outcome | None:
        """A pass, if the value is right given an earlier wrong one that came from the data."""
        before = self._before(attempt, target)
        wrong = _computed([each for each in before if not each.is_right])
        followed = self._followed(attempt, target, wrong + _simulated(before)) if wrong else None
        if followed is None:
            return None
        outcome, held = match(attempt, followed, simulate=False)
        if held is None or outcome.flags:  # It parts from the earlier value on the twin, so it did not come from it.
            return None
        if target.is_same(followed.value, target.value):  # It only seemed typed in: a decision, say, that stays put.
            return outcome
        if all(each.held is None for each in wrong) and _ignores_the_data(followed, target):
            return None
        return Outcome(problems=(problem("checks.carried", subject=target.subject, earlier=wrong[-1].name),))

    def after_simulation(self, attempt: Attempt, target: Target) -> tuple[Outcome, Held | None] | None:
        """What is computed from the student's own simulation has one right value, unless it draws more numbers."""
        simulated = _simulated(self._before(attempt, target))
        followed = self._followed(attempt, target, simulated) if simulated else None
        if followed and all(
            followed.is_same(followed.on(Mode(seed=seed)), followed.value) for seed in _SEEDS_TO_DETECT
        ):
            followed.is_random = False
            if target.is_same(followed.value, target.value):  # Then the variations that are known for it apply.
                return match(attempt, target, simulate=False)
            return match(attempt, followed, simulate=False)
        return None

    def _before(self, attempt: Attempt, target: Target) -> list[_Earlier]:
        """Those that the solution assigns on its way to the target."""
        if not self._earlier or target.found is None:
            return []
        cells, step = _cells(attempt, target), target.found.seen.step
        return [
            each
            for each in self._earlier
            if each.step < step and cells[each.step[0]].text and (each.held or each.attempt is not attempt)
        ]

    def _followed(self, attempt: Attempt, target: Target, own: list[_Earlier]) -> Target | None:
        """The target as it would be, had the solution reached these values."""

        def substitute(mode: Mode) -> tuple[Substitution, ...]:
            return tuple(Substitution(each.step, each.name, each.value(mode) or v.Nothing()) for each in own)

        runs = target.solution.runs
        key = (id(runs), target.solution.cell, *map(id, own))
        if key not in self._programs:
            self._programs[key] = Runs(runs.bench, _cells(attempt, target), runs.plan, substitute)
        followed = Target(
            target.rule, attempt.reference.solution_in(self._programs[key], target.question), target.question
        )
        return followed if followed.found else None


def _cells(attempt: Attempt, target: Target) -> tuple[Source, ...]:
    solution = target.solution
    if target.subject.solution is not None:
        return solution.runs.cells
    return (*attempt.reference.needed_cells(target.question), solution.runs.cells[solution.cell])


def _functions(attempt: Attempt, target: Target) -> Iterator[_Earlier]:
    """Those that the question's solution defines. The student's code runs again, to record the calls that it makes."""
    defined = target.solution.runs[PLAIN].assigned(target.solution.place)
    steps = {each.seen.name: each.seen.step for each in defined if isinstance(each.value, v.Function)}
    if not steps:
        return
    plan = msgspec.structs.replace(attempt.runs.plan, answers=False, probes=(), tabulated=tuple(steps))
    runs = Runs(attempt.runs.bench, attempt.runs.cells, plan)
    for name, step in steps.items():

        def calls(mode: Mode, name: str = name) -> v.Value | None:
            return next((each.value for each in runs[Mode(mode.twin)].events("calls", Place("end"), name)), None)

        yield _Earlier(name, step, calls, attempt)


def _computed(wrong: list[_Earlier]) -> list[_Earlier]:
    """Those that came from the data. Where no twin can tell, as in a simulation, none may have been typed."""
    none_typed = not any(each.held and each.attempt.is_literal(each.held.candidate) for each in wrong)
    moves = (came_from_the_data(each.attempt, each.held) if each.held else bool(each.value(PLAIN)) for each in wrong)
    return [each for each, moved in zip(wrong, moves, strict=True) if moved or (moved is None and none_typed)]


def _ignores_the_data(followed: Target, target: Target) -> bool:
    telling = [kind for kind in target.solution.runs.bench.twins if target.moves_on(kind)]
    return bool(telling) and not any(map(followed.moves_on, telling))


def _simulated(earlier: list[_Earlier]) -> list[_Earlier]:
    return [each for each in earlier if each.is_right and each.held and each.held.target.is_random]
