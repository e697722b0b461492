"""A run's evidence, indexed so that the values which belong to one question can be found."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

from grader.caching import once
from grader.compare.shapes import part_of
from grader.evidence.facts import Caption, CellFacts
from grader.evidence.record import Evidence, Failure, Kind, Seen
from grader.evidence.values import Text, Value

_SHOWN: tuple[Kind, ...] = ("value", "printed", "label", "plot")
_VARIABLE: tuple[Kind, ...] = ("variable", "given", "deleted")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A value that may be what a check is about."""

    value: Value
    seen: Seen
    find_in: Callable[["EvidenceIndex"], Value | None]  # Finds the same thing in another run of the same code.
    caption: Caption

    def part(self, take: Callable[[Value], Value | None], caption: Caption | None = None) -> "Candidate | None":
        """What `take` makes of it, such as one column, in this run and in any other."""

        def find_in(run: EvidenceIndex) -> Value | None:
            whole = self.find_in(run)
            return None if whole is None else take(whole)

        value = take(self.value)
        return None if value is None else Candidate(value, self.seen, find_in, caption or self.caption)


@dataclass(frozen=True)
class Place:
    """Where a question's answer may stand, and at which moments its variables count."""

    moments: Literal["end", "cell", "statement"]
    cells: tuple[int, ...] = ()  # When `moments` is "cell".
    later_cells: tuple[int, ...] = ()  # Where a named variable still counts, as its own cell was left untouched.

    def holds(self, cell: int) -> bool:
        return self.moments != "cell" or cell in self.cells


AT_THE_END = Place("end")
ANYWHERE = Place("statement")


class EvidenceIndex:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._by_kind: dict[Kind, list[Seen]] = defaultdict(list)
        self._histories: dict[str, list[Seen]] = defaultdict(list)
        self._by_probe: dict[str, list[Seen]] = defaultdict(list)
        for seen in evidence.seen:
            if seen.kind in ("result", "raised", "probe-output"):
                self._by_probe[seen.name].append(seen)
            if seen.kind in _VARIABLE:
                self._histories[seen.name].append(seen)
            else:
                self._by_kind["value" if seen.kind in _SHOWN else seen.kind].append(seen)

    def failures(self, place: Place) -> list[Failure]:
        return [failure for failure in self.evidence.failures if place.holds(failure.step[0])]

    def probe_records(self, name: str) -> list[Seen]:
        return self._by_probe.get(name, [])

    def facts(self, cell: int) -> CellFacts:
        """Empty for a cell that the run did not report on."""
        return self.evidence.facts[cell] if 0 <= cell < len(self.evidence.facts) else CellFacts()

    def events(self, kind: Kind, place: Place, name: str | None = None) -> list[Candidate]:
        """In the order in which they occurred. The kind "value" covers all that is shown."""
        return [
            each for each in self._events(kind) if name in (None, each.seen.name) and place.holds(each.seen.step[0])
        ]

    def variable(self, name: str, place: Place) -> list[Candidate]:
        """What the variable held at each moment that counts."""

        def at(moment: Hashable) -> Callable[[EvidenceIndex], Value | None]:
            return lambda run: getattr(run._states(name, place).get(moment), "value", None)

        return [Candidate(seen.value, seen, at(when), seen.caption) for when, seen in self._states(name, place).items()]

    @once
    def assigned(self, place: Place) -> list[Candidate]:
        """Every variable that the question's own code assigned, the latest last."""
        found = [state for name in self._histories for state in self.variable(name, place)]
        own = [state for state in found if state.seen.kind == "variable" and place.holds(state.seen.site[0])]
        return sorted(own, key=lambda state: state.seen.site)

    @once
    def _events(self, kind: Kind) -> list[Candidate]:
        def at(address: Hashable) -> Callable[[EvidenceIndex], Value | None]:
            return lambda run: run._values_by_address(kind).get(address)

        return [Candidate(seen.value, seen, at(_address(seen)), seen.caption) for seen in self._by_kind.get(kind, ())]

    @once
    def _values_by_address(self, kind: Kind) -> dict[Hashable, Value]:
        return {_address(seen): seen.value for seen in self._by_kind.get(kind, ())}

    def _states(self, name: str, place: Place) -> dict[Hashable, Seen]:
        history = self._histories.get(name, [])
        states: dict[Hashable, Seen] = {}
        if place.moments == "statement":
            states = {seen.step: seen for seen in history}
        elif place.moments == "end":
            states = dict.fromkeys([None], history[-1]) if history else {}
        for cell in place.later_cells + place.cells:
            states.update((cell, seen) for seen in history if seen.step[0] <= cell)
        return {moment: seen for moment, seen in states.items() if seen.kind != "deleted"}


def _address(seen: Seen) -> Hashable:
    """The same for the same event in another run. A line's words and its other values are counted apart."""
    counted = isinstance(seen.value, Text) if seen.kind in _SHOWN else None
    return seen.kind, counted, seen.name, seen.step, seen.site, seen.ordinal, seen.parameter, seen.position


def narrowed(candidates: Iterable[Candidate], path: tuple[str | int, ...]) -> list[Candidate]:
    """The column or element that `path` leads to, of each candidate that has one."""

    def follow(value: Value | None) -> Value | None:
        for key in path:
            value = None if value is None else part_of(value, key)
        return value

    return [part for each in candidates if (part := each.part(follow) if path else each)]
