"""What code did, as the worker reports it from the code's tree and its run. The judge never searches the text."""

from enum import IntFlag
from typing import Annotated

from msgspec import Meta, Struct

Short = Annotated[str, Meta(max_length=1000)]
MAX_READS = 64


class Origin(IntFlag):
    """What a value was worked out from. A value that rests on literals alone, as `58 / 165` does, has no flag."""

    DATA = 1  # A dataset, or a table or list that the setup made.
    COMPUTED = 2  # Anything else that may not be a literal: a file, a random number, a loop, a given function.
    COPY = 4  # The code's own copy of given data, as when a student repeats the setup's `scores = [71, 85, 92]`.
    CHOSEN = 8  # A literal under a condition, as `True` is in `if t > 2: reject = True`.


class Provenance(Struct, frozen=True, array_like=True):
    """Where a variable or a shown value came from."""

    origin: Annotated[int, Meta(ge=0, le=15)] = Origin.COMPUTED.value
    reads: Annotated[tuple[Short, ...], Meta(max_length=MAX_READS)] = ()  # The code's own variables, however far back.
    shapes: tuple[int, ...] = ()  # Of the top-level statements that made it: see `trees.shape_of`.
    is_glance: bool = False  # It is a few rows of a variable, as `table.head()` is.


class Caption(Struct, frozen=True, array_like=True):
    """The text round a shown value. For the 4.2 of "n: 333, mean: 4.2 kg", `words` are ", mean: kg"."""

    words: Short = ""
    line: Short = ""  # All of the line of output.
    line_number: int = 0
    is_percent: bool = False  # A percent sign follows the number.


class CellFacts(Struct, frozen=True, array_like=True):
    shapes: tuple[int, ...] | None = None  # Of each statement. None when the cell could not be parsed.
    rounds: bool = False  # It calls `round`, or formats a number to so many places.
    drew: bool = False  # It drew random numbers.
    pins_a_draw: bool = False  # A lone draw has a seed of its own, as in `table.sample(5, random_state=1)`.
    ranks: bool = False  # It sorts, or picks the largest, so that ties may matter.
