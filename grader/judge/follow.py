"""Runs the solution's later steps on a student's own earlier values, in a process that holds none of their code."""

from grader.compare.problem import problem
from grader.evidence import values as v
from grader.evidence.requests import Substitution
from grader.judge.attempt import Attempt
from grader.judge.bench import Mode, Runs
from grader.judge.matching import match
from grader.judge.outcome import Held, Outcome
from grader.judge.target import Target
from grader.judge.twins import came_from_the_data


class Follower:
    """Remembers one submission's wrong and simulated variables, question by question."""

    def __init__(self) -> None:
        self._wrong: list[tuple[Attempt, Held]] = []
        self._drawn: list[tuple[Attempt, Held]] = []
        self._programs: dict[tuple[int, ...], Runs] = {}

    def remember(self, attempt: Attempt, outcome: Outcome) -> None:
        if outcome.wrong and outcome.diagnosis == "wrong-value" and _is_variable(outcome.wrong):
            self._wrong.append((attempt, outcome.wrong))
        self._drawn += [(attempt, held) for held in outcome.drawn if _is_variable(held)]

    def carry(self, attempt: Attempt, target: Target) -> Outcome | None:
        """A pass, if the value is right given an earlier wrong one that came from the data."""
        earlier = [pair for pair in _before(self._wrong, target) if came_from_the_data(*pair)]
        followed = self._followed(attempt, target, earlier + _before(self._drawn, target)) if earlier else None
        if followed is None:
            return None
        outcome, held = match(attempt, followed, simulate=False)
        if (
            held is None or outcome.flags
        ):  # On the twin it parts from the earlier value, so it was not computed from it.
            return None
        return Outcome(
            problems=(problem("checks.carried", subject=target.subject, earlier=earlier[-1][1].target.subject.name),)
        )

    def after_simulation(self, attempt: Attempt, target: Target) -> tuple[Outcome, Held | None] | None:
        """What is computed from the student's own simulation has one right value, unless it draws more numbers."""
        drawn = _before(self._drawn, target)
        followed = self._followed(attempt, target, drawn) if drawn else None
        if followed is None or not followed.is_same(followed.on(Mode(seed=1)), followed.value):
            return None
        return match(attempt, followed, simulate=False)

    def _followed(self, attempt: Attempt, target: Target, own: list[tuple[Attempt, Held]]) -> Target | None:
        """The target as it would be, had the solution reached these values. None when they have no bearing on it."""

        def substitute(mode: Mode) -> tuple[Substitution, ...]:
            found = []
            for earlier, held in own:
                assert held.target.found
                value = earlier.counterpart(
                    held.target.subject, held.candidate, held.mode._replace(twin=mode.twin), None
                )
                found.append(Substitution(held.target.found.seen.step, held.target.subject.name, value or v.Nothing()))
            return tuple(found)

        runs = target.solution.runs
        key = (id(runs), target.solution.cell, *(id(held) for _, held in own))
        if key not in self._programs:
            self._programs[key] = Runs(runs.bench, runs.cells[: target.solution.cell + 1], runs.plan, substitute)
        followed = Target(
            target.rule, attempt.reference.solution_in(self._programs[key], target.question), target.question
        )
        return followed if followed.found and not target.is_same(followed.value, target.value) else None


def _is_variable(held: Held) -> bool:
    subject, found = held.target.subject, held.target.found
    is_whole = subject.kind == "object" and not subject.path and subject.solution is None
    return is_whole and found is not None and not isinstance(held.candidate.value, v.Opaque | v.Function | v.Nothing)


def _before(own: list[tuple[Attempt, Held]], target: Target) -> list[tuple[Attempt, Held]]:
    """Those that the solution assigns before it reaches the target."""
    step = target.found.seen.step if target.found else (-1, 0)
    return [pair for pair in own if pair[1].target.found and pair[1].target.found.seen.step < step]
