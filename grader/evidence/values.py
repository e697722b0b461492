"""A Python value as the worker records it. These come from student code, so each checks its own shape."""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from grader.evidence.models import Model
from grader.evidence.plots import Plot

MAX_DEPTH = 12
Count = Annotated[int, Meta(ge=0, le=2**48)]
Shape = Annotated[tuple[Count, ...], Meta(max_length=32)]


class Tagged(Struct, frozen=True, tag=True, array_like=True):
    """Base of every recorded value."""


class Nothing(Tagged, frozen=True):
    """`None`."""


class Flag(Tagged, frozen=True):
    value: bool


class Number(Tagged, frozen=True):
    value: int | float


class Text(Tagged, frozen=True):
    value: str


class Atom(Tagged, frozen=True):
    """A value that its text identifies: a date, an interval, a dtype, an integer past 64 bits."""

    kind: str
    text: str


Scalar = Nothing | Flag | Number | Text | Atom


class Vector(Struct, frozen=True, array_like=True):
    """A flat run of values. For `levels`, the data are positions in `levels`, or -1 for missing."""

    kind: Literal["float", "int", "bool", "levels"]
    data: bytes
    levels: tuple[Scalar, ...] = ()

    def __post_init__(self) -> None:
        if len(self.data) % self.width:
            raise ValueError("a vector's data are cut short")

    @classmethod
    def of_levels(cls, positions: NDArray[np.integer[Any]], levels: tuple[Scalar, ...]) -> Vector:
        return cls("levels", positions.astype(f"i{_width_for(levels)}", copy=False).tobytes(), levels)

    @property
    def width(self) -> int:
        """The bytes that each value takes."""
        return _width_for(self.levels) if self.kind == "levels" else 8

    def __len__(self) -> int:
        return len(self.data) // self.width

    def __bool__(self) -> bool:
        return True


class Labels(Struct, frozen=True, array_like=True):
    """An index, one vector a level. No levels stands for the row numbers 0, 1, 2, ..."""

    length: Count
    levels: Annotated[tuple[Vector, ...], Meta(max_length=32)] = ()
    names: tuple[str, ...] = ()  # Empty when no level has a name.

    def __post_init__(self) -> None:
        if any(len(level) != self.length for level in self.levels) or len(self.names) not in (0, len(self.levels)):
            raise ValueError("an index's levels do not fit it")


class Array(Tagged, frozen=True):
    """A NumPy array, or a long list or tuple of numbers."""

    container: Literal["array", "list", "tuple"]
    shape: Shape
    values: Vector

    def __post_init__(self) -> None:
        if not self.shape or math.prod(self.shape) != len(self.values):
            raise ValueError("an array's shape does not fit its data")


class Series(Tagged, frozen=True):
    index: Labels
    values: Vector
    name: str = ""

    def __post_init__(self) -> None:
        if self.index.length != len(self.values):
            raise ValueError("a series' index does not fit its data")


class Table(Tagged, frozen=True):
    index: Labels
    names: tuple[Scalar, ...]
    columns: tuple[Vector, ...]

    def __post_init__(self) -> None:
        if len(self.names) != len(self.columns) or any(len(column) != self.index.length for column in self.columns):
            raise ValueError("a table's columns do not fit its labels")


class Items(Tagged, frozen=True):
    """A list, tuple or set. `depth` counts the containers nested here, this one included."""

    container: Literal["list", "tuple", "set"]
    items: tuple[Value, ...]
    depth: int = 1
    fields: tuple[str, ...] = ()  # Of a named tuple, such as a test's ("statistic", "pvalue").

    def __post_init__(self) -> None:
        if len(self.fields) not in (0, len(self.items)):
            raise ValueError("a tuple's fields do not fit its items")
        _check_depth(self.depth, self.items)


class Mapping(Tagged, frozen=True):
    """A dict, or the public fields of an object of the class `kind`."""

    kind: str
    keys: tuple[Value, ...]
    items: tuple[Value, ...]
    depth: int = 1

    def __post_init__(self) -> None:
        if len(self.keys) != len(self.items):
            raise ValueError("a mapping's keys do not fit its values")
        _check_depth(self.depth, self.keys + self.items)


class Function(Tagged, frozen=True):
    name: str
    from_library: bool = False
    parameters: tuple[str, ...] = ()


class Opaque(Tagged, frozen=True):
    """A value whose content was not recorded: an unknown class, an iterator, or something past the size limit."""

    kind: str
    shape: Shape | None = None  # Given when it was too large, and empty when it is not an array or table.


Value = Scalar | Array | Series | Table | Items | Mapping | Function | Opaque | Model | Plot


def _width_for(levels: tuple[Scalar, ...]) -> int:
    return 1 if len(levels) < 128 else 4


def depth_of(items: tuple[Value, ...]) -> int:
    """The depth of a container that holds these items."""
    return 1 + max((item.depth for item in items if isinstance(item, Items | Mapping)), default=0)


def _check_depth(depth: int, items: tuple[Value, ...]) -> None:
    if not depth_of(items) <= depth <= MAX_DEPTH:
        raise ValueError("containers are nested too deeply")
