"""Runs the solution's later steps on a student's own earlier values, in a process that holds none of their code."""

from typing import NamedTuple

from grader.compare.problem import problem
from grader.evidence import values as v
from grader.evidence.requests import Source, Substitution
from grader.judge.attempt import Attempt
from grader.judge.bench import Mode, Runs
from grader.judge.matching import match
from grader.judge.outcome import Held, Outcome
from grader.judge.target import Target
from grader.judge.twins import came_from_the_data

_SEEDS_TO_DETECT = (1, 2)


class _Earlier(NamedTuple):
    attempt: Attempt
    held: Held
    is_right: bool


class Follower:
    """Remembers one submission's named variables, question by question."""

    def __init__(self) -> None:
        self._earlier: list[_Earlier] = []
        self._programs: dict[tuple[int, ...], Runs] = {}

    def remember(self, attempt: Attempt, outcome: Outcome, right: Held | None) -> None:
        held = right or (outcome.wrong if outcome.diagnosis == "wrong-value" else None)
        if held and _is_variable(held):
            self._earlier.append(_Earlier(attempt, held, right is not None))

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
        return Outcome(
            problems=(problem("checks.carried", subject=target.subject, earlier=wrong[-1].held.target.subject.name),)
        )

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
        assigned = ((each, each.held.target.found.seen.step) for each in self._earlier if each.held.target.found)
        return [each for each, when in assigned if when < step and cells[when[0]].text]

    def _followed(self, attempt: Attempt, target: Target, own: list[_Earlier]) -> Target | None:
        """The target as it would be, had the solution reached these values."""

        def substitute(mode: Mode) -> tuple[Substitution, ...]:
            found = []
            for earlier, held, _ in own:
                assert held.target.found
                value = earlier.counterpart(
                    held.target.subject, held.candidate, held.mode._replace(twin=mode.twin), None
                )
                found.append(Substitution(held.target.found.seen.step, held.target.subject.name, value or v.Nothing()))
            return tuple(found)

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


def _computed(wrong: list[_Earlier]) -> list[_Earlier]:
    """Those that came from the data. Where no twin can tell, as in a simulation, none may have been typed."""
    none_typed = not any(each.attempt.is_literal(each.held.candidate) for each in wrong)
    moves = (came_from_the_data(each.attempt, each.held) for each in wrong)
    return [each for each, moved in zip(wrong, moves, strict=True) if moved or (moved is None and none_typed)]


def _simulated(earlier: list[_Earlier]) -> list[_Earlier]:
    return [each for each in earlier if each.is_right and each.held.target.is_random]


def _is_variable(held: Held) -> bool:
    subject, found = held.target.subject, held.target.found
    is_whole = subject.kind == "object" and not subject.path and subject.solution is None
    return is_whole and found is not None and not isinstance(held.candidate.value, v.Opaque | v.Function | v.Nothing)
