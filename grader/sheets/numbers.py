"""Numbers as spreadsheets spell them: 1234.5, 1234,5, 1,234.5, 1.234,5 or 1 234,5."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_MINUS = "\u2212"
_SPACES = " \u00a0\u202f'\u2019"  # Marks that only ever group thousands.
_PATTERNS = {
    decimal: re.compile(
        rf"[-+{_MINUS}]?(?=[.,]?\d)(?:[1-9]\d{{0,2}}(?:(?P<group>[{other}{_SPACES}])\d{{3}})+|\d*)"
        rf"(?:[{decimal}]\d+)?(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for decimal, other in (".,", ",.")
}


def decimal_marks(text: str) -> set[str]:
    """The decimal marks under which the text is a number: none for a word, both for 12 and for 1,234."""
    return {decimal for decimal, pattern in _PATTERNS.items() if pattern.fullmatch(text)}


@dataclass(frozen=True)
class Spelling:
    decimal: str = "."
    group: str = ""

    @classmethod
    def of(cls, texts: Iterable[str], decimal: str) -> "Spelling":
        matches = map(_PATTERNS[decimal].fullmatch, texts)
        return cls(decimal, next((match["group"] for match in matches if match and match["group"]), ""))

    def plain(self, text: str) -> str:
        """The number as Python spells it."""
        if self.group:
            text = re.sub(f"[{self.group}{_SPACES}]", "", text)
        return text.replace(self.decimal, ".").replace(_MINUS, "-")

    def write(self, number: float) -> str:
        return f"{number:_}".replace(".", self.decimal).replace("_", self.group)


def read_number(text: str) -> float | None:
    """A lone number, such as a column's points. Its one point or comma is taken for a decimal mark."""
    marks = decimal_marks(text)
    if not marks:
        return None
    decimal = marks.pop() if len(marks) == 1 else "," if "," in text else "."
    return float(Spelling.of([text], decimal).plain(text))
