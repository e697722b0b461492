"""Judges a random value by its distribution.

The solution and the answer each run on other seeds, and `distribution` compares the two sets of runs. That is done in
rounds of growing size. An answer that plainly fits is accepted early, which never adds to the chance of a false
rejection. Heavy code gets fewer rounds; its weight is counted in function calls, so a verdict is the same every time.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grader.caching import once
from grader.compare.problem import Gap, Problem, problem
from grader.evidence import values as v
from grader.evidence.facts import Origin
from grader.evidence.floats import Floats
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.expect.target import Target
from grader.judge import misses, typed_in
from grader.judge.attempt import Attempt
from grader.judge.distribution import Contrast, strongest_contrast
from grader.judge.draws import Draw, summarise
from grader.judge.matching import find_statement, match, miss
from grader.judge.outcome import Match, Outcome
from grader.judge.working import is_literal
from grader.runner.index import Candidate
from grader.runner.modes import PLAIN, UNROUNDED, Mode
from grader.runner.runner import MOST_WORK


class Round(NamedTuple):
    answer_runs: int
    solution_runs: int
    fits_above: float  # The answer is accepted if no test's p-value, times the number of summaries, is below this.
    most_work: float  # The round is left out for code that makes more function calls.


ROUNDS = (
    Round(4, 16, 0.1, np.inf),
    Round(12, 40, 0.02, np.inf),
    Round(40, 100, 0.003, MOST_WORK - 1),
    Round(150, 250, 0, MOST_WORK // 4),
)
FALSE_REJECTION = 8e-7
_OWN_SEEDS = 1000  # The answer's seeds start here, so that its runs are independent of the solution's.
_FEW_OUTCOMES = 8
_MAX_TRIED = 4


def match_random(attempt: Attempt, target: Target) -> Outcome:
    """For a target whose value changes with the seed."""
    simulation = _Simulation(attempt, target)
    exact = match(attempt, target)
    if exact.passed and exact.match and simulation.shares_its_numbers(exact.match):
        return exact
    if not simulation.solution_draws(ROUNDS[0].solution_runs):  # Nothing can be measured of such a value.
        return exact
    statement = find_statement(attempt, target, simulation.is_plausible)
    if not statement.right and (statement.wrong is None or statement.is_unclear or statement.is_misnamed):
        return miss(attempt, target, statement)
    outcomes = []
    for stated in statement.right[::-1][:_MAX_TRIED] or filter(None, [statement.wrong]):
        outcomes.append(simulation.judge(stated))
        if outcomes[-1].passed:
            return outcomes[-1]
    return outcomes[0]


def is_rejected(contrast: Contrast) -> bool:
    """The first round is too small to reject, so the chance of a false rejection is shared among the others."""
    return contrast.p * contrast.tests < FALSE_REJECTION / (len(ROUNDS) - 1)


def plainly_fits(contrast: Contrast, summaries: int, round: Round) -> bool:
    return contrast.p * summaries > round.fits_above


class _Simulation:
    def __init__(self, attempt: Attempt, target: Target) -> None:
        self._attempt, self._target = attempt, target
        self._mode = UNROUNDED if attempt.rounds and not target.is_rounded() else PLAIN

    def shares_its_numbers(self, found: Match) -> bool:
        """Whether the code is the solution's in all but name. Ten coins give the solution's 5 heads by mere luck."""
        if not isinstance(self._target.value, v.Scalar):
            return True
        modes = (Mode(seed=seed) for seed in (1, 2, 3))
        pairs = (
            (replace(found, mode=mode._replace(unrounded=found.mode.unrounded)), self._target.on(mode))
            for mode in modes
        )
        return all(self._target.is_same(own.value(), expected) for own, expected in pairs)

    def is_plausible(self, candidate: Candidate) -> bool:
        """A rough test, which only says which of several values is meant."""
        draws, own = self.solution_draws(ROUNDS[0].solution_runs), self._summary(candidate.value)
        if own is None or own.form != draws[0].form or self._apart_from_chance(candidate.value):
            return False
        if len(own.numbers) > 1:
            return True
        seen = [draw.numbers[0] for draw in draws]
        return bool(min(seen) - np.ptp(seen) <= own.numbers[0] <= max(seen) + np.ptp(seen))

    def judge(self, stated: Candidate) -> Outcome:
        attempt, target = self._attempt, self._target
        found = Match(target, stated, attempt.runner, self._mode)
        if (exact := found.value()) is None:
            found, exact = replace(found, mode=PLAIN), stated.value
        own, model = self._summary(exact), self.solution_draws(ROUNDS[0].solution_runs)[0]
        if fault := self._apart_from_chance(exact):
            return misses.wrong(attempt, found, fault)
        if own is None or own.form != model.form:
            return misses.wrong(attempt, found, target.judge(exact) or problem("values.distribution"))
        if is_literal(stated):
            return typed_in.outcome(found)
        if not attempt.drew:
            return misses.wrong(attempt, found, problem("values.not_random"))
        if fault := self._distribution_fault(found, model) or self._ignores_the_data(found):
            return misses.wrong(attempt, found, fault)
        if target.difference(stated.value, exact, rounded=True):
            return misses.wrong(attempt, found, problem("values.over_rounded", Gap.FINISH))
        return Outcome(match=found)

    @once
    def solution_draws(self, count: int) -> list[Draw]:
        draws = list(filter(None, map(self._summary, self._target.draws(count))))
        return [draw for draw in draws if draw.form == draws[0].form]

    def _distribution_fault(self, found: Match, model: Draw) -> Problem | None:
        values: list[v.Value | None] = []
        lone_seeds = not self._target.pins_a_draw()
        for number, round in enumerate(ROUNDS):
            if round.most_work < np.inf and self._work() > round.most_work:
                break
            seeds = range(_OWN_SEEDS + len(values), _OWN_SEEDS + round.answer_runs)
            modes = (found.mode._replace(seed=seed, shifts_lone_seeds=lone_seeds) for seed in seeds)
            values += [replace(found, mode=mode).value() for mode in modes]
            draws = [draw for draw in map(self._summary, values) if draw and draw.form == model.form]
            if not draws:
                return problem("values.distribution")
            if len(model.numbers) > 1 and number and all(value == values[0] for value in values):
                return problem("values.not_random")  # The summaries of a shuffled column are the column's own.
            expected = _stacked(self.solution_draws(round.solution_runs))
            contrast = strongest_contrast(_stacked(draws), expected)
            if is_rejected(contrast):
                return _what_differs(contrast, draws, expected)
            # One roll of a die shows a missing face only over many runs.
            is_coarse = len(model.numbers) == 1 and len(np.unique(expected)) <= _FEW_OUTCOMES
            varies = any(value != values[0] for value in values)
            if plainly_fits(contrast, len(model.numbers), round) and varies and not is_coarse:
                break
        return None

    def _ignores_the_data(self, found: Match) -> Problem | None:
        """`normal(50, 1.5, 200)` may look like bootstrap slopes, but it does not move with the data as they do."""
        attempt, target = self._attempt, self._target
        if not attempt.expectations.exercise.datasets or "values" not in attempt.expectations.prepared.twins:
            return None
        origin = found.candidate.seen.provenance.origin
        if origin & (Origin.DATA | Origin.COPY) or not target.moves_on("values"):
            return None
        return (
            problem("values.not_from_the_data") if target.is_same(found.value(Mode("values")), found.value()) else None
        )

    def _apart_from_chance(self, value: v.Value) -> Problem | None:
        """What is wrong with a plot or a model, whichever random numbers went into it."""
        wanted = self._target.value
        if isinstance(value, Plot) and isinstance(wanted, Plot):
            from grader.compare.plots import compare_apart_from_data

            return compare_apart_from_data(value, wanted, self._target.standard().aspects)
        is_either = isinstance(value, Plot | Model) or isinstance(wanted, Plot | Model)
        return self._target.judge(value) if is_either and type(value) is not type(wanted) else None

    def _summary(self, value: v.Value | None) -> Draw | None:
        return summarise(value, self._has_any_size())

    @once
    def _has_any_size(self) -> bool:
        draws = map(summarise, self._target.draws(ROUNDS[0].solution_runs))
        return len({draw.form for draw in draws if draw}) > 1

    @once
    def _work(self) -> int:
        own = self._attempt.runner.run(Mode(seed=_OWN_SEEDS, counts_work=True)).evidence.work
        return max(own, self._target.work())


def _stacked(draws: list[Draw]) -> Floats:
    return np.array([draw.numbers for draw in draws])


def _what_differs(contrast: Contrast, draws: list[Draw], expected: Floats) -> Problem:
    """The plainest difference: a value that should never or always come up, or else the centre or the spread."""
    names, actual = draws[0].names, _stacked(draws)
    if "variety" in names and (actual[:, names.index("variety")] == 1).all():
        return problem("values.all_alike")
    if len(names) == 1 and not np.ptp(actual):
        return problem("values.not_random")
    ends = [at for at, name in enumerate(names) if name in ("highest", "lowest") and not np.ptp(expected[:, at])]
    for places in (ends, [at for at, name in enumerate(names) if name in ("centre", "spread")]):
        if places and is_rejected(plainer := strongest_contrast(actual[:, places], expected[:, places])):
            contrast = plainer._replace(summary=places[plainer.summary])
            break
    what = "between" if contrast.of_spread else names[contrast.summary]
    return problem("values.distribution", what=what, higher=contrast.is_higher)
