"""A student's work, reduced to what grading needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cell:
    """Source as the student wrote it, magics included: the worker deals with those."""

    source: str
    number: int | None = None  # Its place among a notebook's code cells, from 1. A script has none.
    question: str | None = None  # The question in whose part of a released notebook the cell stands.


@dataclass(frozen=True)
class Submission:
    cells: tuple[Cell, ...]
    written: Mapping[str, str] = field(default_factory=dict)  # Answers to manual questions, by question id.
    modules: Mapping[str, str] = field(default_factory=dict)  # Python files handed in beside it, by file name.

    @classmethod
    def from_script(cls, source: str) -> "Submission":
        return cls((Cell(source),))
