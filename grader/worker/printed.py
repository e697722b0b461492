"""Finds the values in printed text, each with its caption, and tells them from the program's own words.

In `print(f"Question 3: mean {m:.2f} kg")`, the 3 and the words are the program's own, and `m` is a value whose caption
is "Question 3: mean kg".
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import CodeType

from grader.evidence import values as v
from grader.evidence.facts import Caption
from grader.evidence.record import Kind, Site

_NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,300})(?:\.\d+)?(?:[eE][-+]?\d{1,3})?|(?<![\w.])-?\.\d+"
)
_PERCENT = re.compile(r"\s*(?:%|percent\b)")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-+#0]*\d*(?:\.\d+)?[a-z%]")
_HEADING = re.compile(r"(?i)(?:\b(?:question|part|step|task|exercise|problem|model|q)|#)\s*[\d.]+$")
_MAX_TEXT, _MAX_CAPTION = 2000, 300
_MAX_NUMBERS = 12  # Text with more is a table, and being part of a table is not being shown.


@dataclass(slots=True)
class Shown:
    kind: Kind
    site: Site
    value: v.Value
    start: int  # Where it stands in its statement's output.
    end: int
    caption: Caption = field(default_factory=Caption)

    @property
    def takes_words(self) -> bool:
        """Whether the words before it are its own. In "over 5 kg: 61", the literal 5 leaves them to the 61."""
        return self.kind != "label" and not isinstance(self.value, v.Text)


class Transcript:
    """One run's output, a statement at a time."""

    def __init__(self) -> None:
        self._text = ""
        self._shown: list[Shown] = []
        self._heading = ""  # The last line, if it held only words. It is the caption of a value that has none.
        self._lines = 0

    def add_words(self, text: str) -> None:
        self._text += text[:_MAX_TEXT]

    def add_value(self, kind: Kind, site: Site, value: v.Value) -> None:
        start = len(self._text)
        self.add_words(str(value.value) if isinstance(value, v.Number | v.Flag) else "")
        self._shown.append(Shown(kind, site, value, start, len(self._text)))

    def add_text(self, site: Site, text: str, literals: list[str]) -> None:
        at = len(self._text)
        self._shown += [Shown(kind, site, value, at + a, at + b) for kind, value, a, b in _values_in(text, literals)]
        self.add_words(text)

    def take(self) -> list[Shown]:
        """What the statement showed, with captions."""
        shown, start = self._shown, 0
        for line in self._text.split("\n") if self._text else ():
            on_line = [each for each in shown if start <= each.start <= start + len(line)]
            self._caption(on_line, line, start)
            start += len(line) + 1
        self._text, self._shown = "", []
        return shown

    def _caption(self, shown: list[Shown], line: str, start: int) -> None:
        self._lines += 1
        values = sorted((each for each in shown if each.takes_words), key=lambda each: each.start)
        edges = [start, *(edge for each in values for edge in (each.start, each.end)), start + len(line)]
        gaps = [self._text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
        words_follow = not _has_words(gaps[0]) and _has_words(gaps[-1])  # As in "4.2 is the mean, 0.8 the SD".
        for each in shown:
            words = line
            if each.takes_words:
                place = values.index(each)
                words = gaps[place + 1] if words_follow else gaps[place] + gaps[-1] * (each is values[-1])
            elif each.kind == "printed":
                words = self._text[start : each.start]
            is_percent = bool(_PERCENT.match(self._text, each.end))
            if each.takes_words and not _has_words(line):
                words = self._heading
            each.caption = Caption(words[:_MAX_CAPTION], line[:_MAX_CAPTION], self._lines, is_percent)
        if values:
            self._heading = ""
        elif _has_words(line):
            self._heading = line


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


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, _NUMBER.sub("", text)))


def _values_in(text: str, literals: list[str]) -> Iterator[tuple[Kind, v.Value, int, int]]:
    """Each with where it starts and ends."""
    if len(text) > _MAX_TEXT:
        yield "printed", v.Text(text[:200_000]), 0, 0
        return
    computed = "\0" * len(text) if text in literals else _blank_labels(text, literals)
    numbers = list(_NUMBER.finditer(text))
    if computed == text and not numbers:
        yield "printed", _word(text.strip()), 0, len(text)
        return
    yield "label", v.Text(text.strip()), 0, len(text)
    for match in numbers if len(numbers) <= _MAX_NUMBERS else ():
        digits = match[0].replace(",", "")
        number = int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 19 else float(digits)
        is_label = not computed[match.start() : match.end()].strip("\0")
        if not (is_label and _HEADING.search(text, 0, match.end())):
            yield "label" if is_label else "printed", v.Number(number), *match.span()
    for stretch in re.finditer("[^\0]+", computed):
        if _has_words(words := stretch[0].strip(" \t\n.,:;!=()")):
            yield "printed", _word(words), *stretch.span()


def _blank_labels(text: str, literals: list[str]) -> str:
    """A lone word is no label: it is more often a column's name, or a value that the code also filters on."""
    for literal in literals:
        if literal in text and not literal.replace("_", "").isalnum() and not _NUMBER.fullmatch(literal.strip(" .,-")):
            is_wordy = any(map(str.isalnum, literal))
            text = text.replace(literal, "\0" * len(literal)) if is_wordy else text
    return text


def _word(text: str) -> v.Value:
    return v.Flag(text == "True") if text in ("True", "False") else v.Text(text)
