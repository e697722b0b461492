"""Reads a label, a caption or a prompt by the one vocabulary, vocabulary.toml: "Q1" and "25%" name one statistic."""

import functools
import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal

Words = tuple[str, ...]
WordList = Literal["answer", "hedge", "negation", "yes", "no", "only", "any", "aside", "order", "filler"]

_SQUARED = re.compile(r"\u00b2|(?:\^|\*\*) ?2\b")
_WORD = re.compile(r"\d+(?:\.\d+)?(?:%|st\b|nd\b|rd\b|th\b)?|[^\W\d_]+\d*|>")
_ENDING = re.compile(r"(?<=\w{3})(?:ed|es|ing|e|(?<!s)s)$")
_MAX_TEXT = 20_000


@functools.lru_cache(4096)
def words_of(text: str) -> Words:
    """Without case, accents or endings: "Explained (R²)" gives ("explain", "r", "squar")."""
    letters = unicodedata.normalize(
        "NFKD", _SQUARED.sub(" squared ", text[:_MAX_TEXT]).casefold().replace("n't", " not")
    )
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return tuple(_ENDING.sub("", word) for word in _WORD.findall(plain))


@functools.lru_cache(4096)
def split(text: str) -> tuple[tuple[str, ...], Words]:
    """The statistics that a text names, in order, and its other words."""
    terms = list(_terms(text))
    return tuple(term for term, is_named in terms if is_named), tuple(term for term, is_named in terms if not is_named)


def lists_together(text: str, statistics: Collection[str]) -> bool:
    """Whether a text asks for these in one breath, as "the intercept and the slope" does."""
    terms = [term for term, is_named in _terms(text) if is_named or term == "of" or (term,) not in word_list("filler")]
    return any(set(terms[at : at + len(statistics)]) == set(statistics) for at in range(len(terms)))


def _terms(text: str) -> Iterator[tuple[str, bool]]:
    """Each statistic's own name with True, and each other word with False."""
    words, phrases, at = words_of(text), _phrases(), 0
    while at < len(words):
        length = next((n for n in (4, 3, 2, 1) if words[at : at + n] in phrases), 0)
        yield (phrases[words[at : at + length]], True) if length else (words[at], False)
        at += length or 1


def statistics_in(text: str) -> frozenset[str]:
    return frozenset(split(text)[0])


def statistic_of(label: str) -> str | None:
    """For a label that is just a statistic's name, such as "sum_sq"."""
    statistics, rest = split(label)
    return statistics[0] if len(statistics) == 1 and not rest else None


def names_one_of(named: Collection[str], asked: Collection[str]) -> bool:
    """Whether any of the statistics `named` may be one of those `asked` for, as "statistic" may be "t"."""
    general = _vocabulary()["general"]
    return any(a == b or b in general.get(a, ()) or a in general.get(b, ()) for a in named for b in asked)


def names_a_rival(named: Collection[str], asked: Collection[str]) -> bool:
    """Whether `named` has nothing that is `asked` for, but something easily taken for it, as "median" is for "mean"."""
    return not names_one_of(named, asked) and any(
        not set(family).isdisjoint(named) and not set(family).isdisjoint(asked) for family in _vocabulary()["rivals"]
    )


def is_optional(statistic: str | None) -> bool:
    return statistic in _vocabulary()["optional"]


def has_phrase(words: Words, phrase: Words) -> bool:
    return bool(phrase) and any(words[at : at + len(phrase)] == phrase for at in range(len(words)))


def has_any(words: Words, name: WordList) -> bool:
    return any(has_phrase(words, phrase) for phrase in word_list(name))


@functools.cache
def word_list(name: WordList) -> frozenset[Words]:
    return frozenset(map(words_of, _vocabulary()["words"][name]))


@functools.cache
def _phrases() -> dict[Words, str]:
    return {words_of(name): statistic for statistic, names in _vocabulary()["statistics"].items() for name in names}


@functools.cache
def _vocabulary() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
