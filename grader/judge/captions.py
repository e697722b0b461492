"""What the words round a shown value say of it: that it is the answer, that it is something else, or nothing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

from grader.caching import once
from grader.compare import vocabulary
from grader.compare.vocabulary import Words, has_any, has_phrase, statistics_in, words_of
from grader.evidence import values as v
from grader.expect.expectations import Expectations
from grader.expect.target import Target

_MOST_GROUPS = 60  # A column with more labels than this holds names, not groups.


class Role(IntEnum):
    """For the question "Find the mean mass of the Gentoo penguins", from the weakest claim to the strongest."""

    OTHER = 0  # "Median:" or "Adelie:". The value is a remark.
    HEDGE = 1  # "or maybe"
    NONE = 2  # No caption, or one that we cannot read.
    DOUBTFUL = 3  # "Overall mean:" or "Mass:". It is read in the student's favour.
    NAMED = 4  # "Mean mass:"
    ANSWER = 5  # "My answer is", or the question's own words.


class Claim(NamedTuple):
    role: Role
    fit: int = 0  # How many of the caption's words the question has too.
    words: Words = ()  # Without numbers, so that "Mean 1" and "Mean 2" make one claim.


class Asked:
    """The words by which one question's answer is known: the author's `called=`, the prompt's and the solution's."""

    def __init__(self, expectations: Expectations, target: Target) -> None:
        self._expectations, question = expectations, target.question
        self._called = [words_of(name) for name in question.called]
        self._prompt = words_of(question.prompt)
        prompted, solved = statistics_in(question.prompt), statistics_in(target.names().whole)
        called = statistics_in(", ".join(question.called))
        # "The standard error of the mean" names two statistics. The solution's `sem()` says which is asked for.
        agreed = {each for each in prompted if vocabulary.names_one_of([each], solved)}
        self._sure = called or agreed or (prompted if len(prompted) == 1 else set() if prompted else solved)
        self._possible = called | prompted | solved
        self._question = _content(re.split(r"(?<=[.?!])\s+", question.prompt.strip())[-1])
        self._rivalled = called or agreed or self._possible

    @once
    def claim(self, caption: str) -> Claim:
        words = words_of(caption)
        if not words:
            return Claim(Role.NONE)
        named, content = _content(caption)
        foreign = [word for word in content if word not in self._prompt]
        fit = len(content) - len(foreign) + len(self._possible.intersection(named))
        return Claim(self._role(words, named, content, foreign), fit, (*named, *content))

    def is_own_label(self, label: str) -> bool:
        """Whether a cell of a whole result, under this label, is the one asked for: "mean", say, or "Gentoo"."""
        words = words_of(label)
        if self.claim(label).role is Role.OTHER:
            return False
        return (
            vocabulary.names_one_of(statistics_in(label), self._possible)
            or any(has_phrase(words, name) for name in self._called)
            or any(has_phrase(words, group) for asked, _ in self._groups() for group in asked)
        )

    def asks_for(self, statistic: str) -> bool:
        return statistic in self._possible

    def _role(self, words: Words, named: tuple[str, ...], content: Words, foreign: list[str]) -> Role:
        is_denied = any((word,) in vocabulary.word_list("negation") for word in foreign)
        if has_any(tuple(foreign), "hedge"):
            return Role.HEDGE
        if has_any(tuple(foreign), "answer") or has_any(content[:1], "answer"):
            return Role.OTHER if is_denied else Role.ANSWER
        if not foreign and self._quotes_the_question({*named, *content}):
            return Role.ANSWER
        if any(has_phrase(words, name) for name in self._called) and not is_denied:
            return Role.NAMED
        if vocabulary.names_a_rival(named, self._rivalled) or self._names_another_group(words):
            return Role.OTHER
        if named and self._sure.issuperset(named) and not foreign:
            return Role.NAMED
        is_readable = named or len(foreign) < len(content) or has_any(words, "aside")
        return Role.DOUBTFUL if is_readable or not self._data_words().isdisjoint(content) else Role.NONE

    def _quotes_the_question(self, terms: set[str]) -> bool:
        """Whether a caption has all the statistics of the prompt's last sentence, and most of its words."""
        statistics, words = self._question
        shared = terms.intersection(statistics + words)
        return terms.issuperset(statistics) and len(shared) >= max(4, 2 / 3 * len({*statistics, *words}))

    def _names_another_group(self, words: Words) -> bool:
        def has(groups: Collection[Words]) -> bool:
            return any(has_phrase(words, group) for group in groups)

        return any(asked and has(others) and not has(asked) for asked, others in self._groups())

    @once
    def _groups(self) -> list[tuple[set[Words], set[Words]]]:
        """For each column of groups, those that the prompt names and those that it does not."""
        found = []
        for labels in group_names(self._expectations.given_values().values()):
            groups = set(map(words_of, labels)) - vocabulary.word_list("filler")
            asked = {group for group in groups if has_phrase(self._prompt, group)}
            found.append((asked, groups - asked))
        return found

    @once
    def _data_words(self) -> set[str]:
        given = self._expectations.given_values()
        columns = (name for table in given.values() if isinstance(table, v.Table) for name in table.names)
        names = [*given, *(name.value for name in columns if isinstance(name, v.Text))]
        groups = (group for asked, others in self._groups() for group in asked | others)
        return {word for words in (*map(words_of, names), *groups) for word in words}


def lines_for_other_inputs(lines: Collection[str], prompt: str) -> set[str]:
    """Of lines that differ only in their numbers, those that lack a number of the prompt's which another has."""
    asked, alike = set(filter(_is_number, words_of(prompt))), defaultdict[Words, dict[str, set[str]]](dict)
    for line in lines:
        words = words_of(line)
        if len(numbers := list(filter(_is_number, words))) > 1:  # The line's last number is its result.
            alike[tuple(word for word in words if not _is_number(word))][line] = asked.intersection(numbers[:-1])
    return {
        line for group in alike.values() for line, own in group.items() if any(own < each for each in group.values())
    }


def _content(text: str) -> tuple[Words, Words]:
    """The statistics that a text names, and its other words that mean something."""
    named, rest = vocabulary.split(text)
    return named, tuple(word for word in rest if (word,) not in vocabulary.word_list("filler") and not _is_number(word))


def _is_number(word: str) -> bool:
    return word[0].isdigit()


def group_names(values: Collection[v.Value], most: int = _MOST_GROUPS) -> Iterator[set[str]]:
    """The labels of each column or index of text among some values."""
    for value in values:
        columns = (
            value.columns if isinstance(value, v.Table) else (value.values,) if isinstance(value, v.Series) else ()
        )
        for column in (*columns, *(value.index.levels if isinstance(value, v.Table | v.Series) else ())):
            if 1 < len(column.levels) <= most:
                yield {level.value for level in column.levels if isinstance(level, v.Text)}
