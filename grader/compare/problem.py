"""A discrepancy, as data. Wording it is the templates' job."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Problem:
    """`key` is `file.macro` in templates/messages/. `facts` are that macro's arguments, and never hold the answer."""

    key: str
    facts: Mapping[str, object] = field(default_factory=dict)


def problem(key: str, **facts: object) -> Problem:
    return Problem(key, facts)
