"""A mistake costs once: the solution's later steps run on the student's own earlier values, to see what follows.

The same is done for an earlier value that is right but is not the solution's: a simulation, a tie, or an alternative.
Those runs hold none of the student's code.
"""

from dataclasses import dataclass, replace

import msgspec

from grader.compare.problem import problem
from grader.evidence import values as v
from grader.expect.target import OwnValue, Target
from grader.judge import typed_in
from grader.judge.attempt import Attempt
from grader.judge.matching import match
from grader.judge.outcome import Match, Outcome
from grader.judge.working import is_literal
from grader.runner.index import AT_THE_END
from grader.runner.modes import PLAIN, Mode
from grader.runner.runner import Runner


@dataclass(frozen=True, eq=False)
class _Earlier:
    own: OwnValue
    attempt: Attempt
    match: Match | None  # None for a function.
    is_right: bool = False


class CarriedValues:
    """Remembers one submission's named variables and its wrong functions, question by question."""

    def __init__(self) -> None:
        self._earlier: list[_Earlier] = []
        self._runners: dict[object, Runner] = {}

    def remember(self, attempt: Attempt, target: Target, outcome: Outcome) -> None:
        found = outcome.match
        if found is None or outcome.diagnosis not in (None, "wrong-value") or target.subject.solution is not None:
            return
        is_right = (
            outcome.passed and not outcome.problems
        )  # A value that is itself carried is still not the solution's.
        if target.subject.kind == "object" and not isinstance(found.candidate.value, v.Opaque | v.Function | v.Nothing):
            # A column comes with its table.
            wholes = attempt.candidates(replace(target.subject, path=()))
            whole = next(
                (replace(found, candidate=each) for each in wholes if each.seen is found.candidate.seen), found
            )
            self._earlier.append(_Earlier(OwnValue(target.subject.name, target, whole.value), attempt, found, is_right))
        elif target.subject.kind in ("result", "answer") and outcome.failed:
            known = {each.own.name for each in self._earlier}
            self._earlier += [each for each in _functions(attempt, target) if each.own.name not in known]

    def on_own_right_values(self, attempt: Attempt, target: Target) -> Target | None:
        """What follows from the student's own simulation, say, has one right value, unless more numbers are drawn."""
        own = [each.own for each in self._before(attempt, target) if _is_another_right_value(each)]
        followed = target.given(own, self._runners) if own else None
        return None if followed is None or followed.is_random() else followed

    def carry(self, attempt: Attempt, target: Target) -> Outcome | None:
        """A pass, if the student worked the value out rightly from an earlier wrong one that came from the data."""
        before = self._before(attempt, target)
        wrong = _from_the_data([each for each in before if not each.is_right])
        own = [each.own for each in before if each in wrong or _is_another_right_value(each)]
        followed = target.given(own, self._runners) if wrong else None
        if followed is None:
            return None
        outcome = match(attempt, followed)
        # A flag means that it parts from the earlier value on the twin, so it did not come from that value.
        if not outcome.passed or outcome.flags or outcome.match is None:
            return None
        if target.is_same(followed.value, target.value):  # A decision, say, that the slip does not change.
            return outcome
        is_mere_showing = target.subject.kind == "answer" and any(
            target.is_same(followed.value, each.own.on(PLAIN)) for each in wrong
        )
        is_untouched = not attempt.is_own(outcome.match.candidate) and all(
            each.attempt is not attempt for each in wrong
        )
        if (
            is_mere_showing
            or is_untouched
            or (all(each.match is None for each in wrong) and _stays(attempt, followed, target))
        ):
            return None
        return replace(
            outcome, problems=(problem("checks.carried", subject=target.subject, earlier=wrong[-1].own.name),)
        )

    def _before(self, attempt: Attempt, target: Target) -> list[_Earlier]:
        """Those that the solution assigns on its way to the target."""
        return [
            each for each in self._earlier if (each.match or each.attempt is not attempt) and target.builds_on(each.own)
        ]


def _is_another_right_value(earlier: _Earlier) -> bool:
    if not earlier.is_right or earlier.match is None:
        return False
    target = earlier.own.of
    if earlier.match.target.follows_own_values:  # The solution's steps will reach it from the values before it.
        return False
    return not target.is_same(earlier.match.value(), target.value, noise=True) or target.is_random()


def _functions(attempt: Attempt, target: Target) -> list[_Earlier]:
    """Those that the question's solution defines. The student's code runs again, to record the calls that it makes."""
    names = target.functions()
    plan = msgspec.structs.replace(attempt.runner.plan, answers=False, probes=(), tabulated=tuple(names))
    runner = Runner(attempt.runner.prepared, attempt.runner.cells, plan)

    def calls_of(name: str) -> OwnValue:
        def on(mode: Mode) -> v.Value | None:
            return next((each.value for each in runner.run(Mode(mode.twin)).events("calls", AT_THE_END, name)), None)

        return OwnValue(name, target, on)

    return [_Earlier(calls_of(name), attempt, None) for name in names]


def _from_the_data(wrong: list[_Earlier]) -> list[_Earlier]:
    """Those that the student worked out from the data. Where no twin can tell, none of the values may be a literal."""
    has_literal = any(each.match and is_literal(each.match.candidate) for each in wrong)

    def is_earned(earlier: _Earlier) -> bool:
        if earlier.match is None:
            return earlier.own.on(PLAIN) is not None
        moved = typed_in.came_from_the_data(earlier.attempt, earlier.match)
        return earlier.attempt.is_own(earlier.match.candidate) and (not has_literal if moved is None else moved)

    return list(filter(is_earned, wrong))


def _stays(attempt: Attempt, followed: Target, target: Target) -> bool:
    """Whether the student's function gives the same on any data, as `return 3` does."""
    telling = [kind for kind in attempt.expectations.prepared.twins if target.moves_on(kind)]
    return bool(telling) and not any(map(followed.moves_on, telling))
