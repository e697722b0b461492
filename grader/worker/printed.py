"""Finds the values in printed text, and tells them from the program's own labels, as in "Question 3: 0.76"."""

import re
from collections.abc import Iterable, Iterator
from types import CodeType

from grader.evidence import values as v
from grader.evidence.record import Kind

_NUMBER = re.compile(
    r"(?<![\w.])([-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,300})(?:\.\d+)?(?:[eE][-+]?\d{1,3})?|-?\.\d+)(\s?%|\s?percent\b)?"
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-+#0]*\d*(?:\.\d+)?[a-z%]")
_HEADING = re.compile(r"(?i)(?:\b(?:question|part|step|task|exercise|problem|model|q)|#)\s*[\d.]+$")
_MAX_TEXT = 2000
_MAX_NUMBERS = 12  # Text with more is a table, and being part of one is not being shown.


def literals_of(codes: Iterable[CodeType]) -> list[str]:
    """The fixed stretches of a program's strings, longest first."""
    found: set[str] = set()
    for constant in _constants(codes):
        if isinstance(constant, str) and len(constant) <= _MAX_TEXT:
            found.update([constant], _PLACEHOLDER.split(constant))
    return sorted(filter(None, found), key=lambda text: (-len(text), text))


def _constants(codes: Iterable[CodeType]) -> Iterator[object]:
    for code in codes:
        for constant in code.co_consts:
            yield from _constants([constant]) if isinstance(constant, CodeType) else [constant]


def read_text(text: str, literals: list[str]) -> Iterator[tuple[Kind, v.Value]]:
    if len(text) > _MAX_TEXT:
        yield "printed", v.Text(text[:200_000])
        return
    computed = "\0" * len(text) if text in literals else _blank_labels(text, literals)
    numbers = list(_NUMBER.finditer(text))
    if computed == text and not numbers:
        yield "printed", _word(text.strip())
        return
    yield "label", v.Text(text.strip())
    for match in numbers if len(numbers) <= _MAX_NUMBERS else ():
        digits = match[1].replace(",", "")
        number = int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 19 else float(digits)
        is_label = not computed[match.start(1) : match.end(1)].strip("\0")
        if is_label and _HEADING.search(text, 0, match.end(1)):
            continue
        yield "label" if is_label else "printed", v.Number(number)
        if match[2]:
            yield "label" if is_label else "percent", v.Number(number / 100)
    for stretch in computed.split("\0"):
        words = stretch.strip(" \t\n.,:;!=()")
        if any(map(str.isalpha, _NUMBER.sub("", words))):
            yield "printed", _word(words)


def _blank_labels(text: str, literals: list[str]) -> str:
    """A lone word is no label: it is more often a column's name, or a value that the code also filters on."""
    for literal in literals:
        if literal in text and not literal.replace("_", "").isalnum() and not _NUMBER.fullmatch(literal.strip(" .,-")):
            is_wordy = any(map(str.isalnum, literal))
            text = text.replace(literal, "\0" * len(literal)) if is_wordy else text
    return text


def _word(text: str) -> v.Value:
    return v.Flag(text == "True") if text in ("True", "False") else v.Text(text)
