"""A discrepancy, as data. Wording it is the templates' job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum


class Gap(Enum):
    """How a value falls short. Code asks this, and never a problem's key, so that messages can be renamed freely."""

    KIND = "another kind of thing: a table for a number, or a box plot for a histogram"
    AMOUNT = "too many values or too few"
    VALUES = "the right form, with other values in it"
    FINISH = "the right values, but not their order, rounding, spelling or labels"
    OTHER = "anything else"


@dataclass(frozen=True)
class Problem:
    """`key` is `file.macro` in templates/messages/. `facts` are that macro's arguments, and never hold the answer."""

    key: str
    facts: Mapping[str, object] = field(default_factory=dict)
    gap: Gap = Gap.OTHER


def problem(key: str, gap: Gap = Gap.OTHER, /, **facts: object) -> Problem:
    return Problem(key, facts, gap)
