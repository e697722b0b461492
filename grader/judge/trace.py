"""A run's evidence, and the values in it that belong to one question."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grader.compare.shapes import part_of
from grader.evidence.record import Evidence, Failure, Kind, Seen
from grader.evidence.values import Value

SHOWN: tuple[Kind, ...] = ("value", "printed", "percent", "label", "plot")
_VARIABLE: tuple[Kind, ...] = ("variable", "given", "deleted")


class Candidate(NamedTuple):
    key: Hashable  # Finds the same thing in another run of the same code.
    value: Value
    seen: Seen


@dataclass(frozen=True)
class Place:
    """Where a question's answer may stand, and at which moments its variables count."""

    moments: Literal["end", "cell", "statement"]
    cells: tuple[int, ...] = ()  # When `moments` is "cell".
    later_cells: tuple[int, ...] = ()  # Where a named variable still counts, as its own cell was left untouched.

    def holds(self, cell: int) -> bool:
        return self.moments != "cell" or cell in self.cells


class Trace:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._by_kind: dict[Kind, list[Seen]] = defaultdict(list)
        self._histories: dict[str, list[Seen]] = defaultdict(list)
        self._assigned: dict[Place, list[Candidate]] = {}
        for seen in evidence.seen:
            if seen.kind in _VARIABLE:
                self._histories[seen.name].append(seen)
            else:
                self._by_kind["value" if seen.kind in SHOWN else seen.kind].append(seen)

    def failures(self, place: Place) -> list[Failure]:
        return [failure for failure in self.evidence.failures if place.holds(failure.step[0])]

    def events(self, kind: Kind, place: Place, name: str | None = None) -> list[Candidate]:
        """In the order in which they occurred. The kind "value" covers all that is shown."""
        return [
            Candidate((kind, seen.step, seen.site, seen.ordinal, seen.parameter, seen.position), seen.value, seen)
            for seen in self._by_kind.get(kind, ())
            if name in (None, seen.name) and place.holds(seen.step[0])
        ]

    def variable(self, name: str, place: Place) -> list[Candidate]:
        """What it held at each moment that counts."""
        history = self._histories.get(name, [])
        states: list[tuple[Hashable, Seen]] = []
        if place.moments == "statement":
            states = [(seen.step, seen) for seen in history]
        elif place.moments == "end":
            states = [(None, seen) for seen in history[-1:]]
        for cell in place.later_cells + place.cells:
            states += [(cell, seen) for seen in history if seen.step[0] <= cell][-1:]
        return [Candidate((name, moment), seen.value, seen) for moment, seen in states if seen.kind != "deleted"]

    def assigned(self, place: Place) -> list[Candidate]:
        """Every variable that the question's own code assigned, the latest last."""
        if place not in self._assigned:
            found = [state for name in self._histories for state in self.variable(name, place)]
            own = [state for state in found if state.seen.kind == "variable" and place.holds(state.seen.site[0])]
            self._assigned[place] = sorted(own, key=lambda state: state.seen.site)
        return self._assigned[place]


def narrowed(candidates: Iterable[Candidate], path: tuple[str | int, ...]) -> list[Candidate]:
    """Those that have the column or element, with it as their value."""
    found = list(candidates)
    for key in path:
        parts = ((candidate, part_of(candidate.value, key)) for candidate in found)
        found = [candidate._replace(value=part) for candidate, part in parts if part is not None]
    return found
