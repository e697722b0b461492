"""Other code can reach the same wrong value, so a mistake is named only as far as the student's code bears it out."""

import re

from grader.compare.problem import Problem, problem

_QUOTING = {f"mistakes.{key}" for key in ("operator", "name", "names", "option", "arguments")}
_TOKEN = re.compile(r"\w+|\*\*|//|[<>=!]=|\S")
_ABSOLUTE = re.compile(r"\b(?:f?abs|absolute)\b")
# What the code must hold for the mistake to have been made in it.
_SIGNS = {
    "mistakes.swapped": r"-|sub|diff",
    "mistakes.inverted": r"/|div|\*\* ?\(?-|reciprocal",
    "mistakes.every_row": r"len|count|size|shape",
    "mistakes.absolute_for_square": _ABSOLUTE.pattern,
    "mistakes.one_sided": r"pval|p_val|test|cdf|\bsf\b",
    "mistakes.two_sided": r"pval|p_val|test|cdf|\bsf\b",
}
TAIL_AREA = re.compile(_SIGNS["mistakes.one_sided"])


def could_be_in(named: Problem, code: str) -> bool:
    return re.search(_SIGNS.get(named.key, ""), code) is not None


def in_own_terms(named: Problem, code: str) -> Problem:
    """A sign or a name is quoted only if the student wrote it."""
    if named.key == "mistakes.divides_by_n":
        return problem(named.key, spread=re.search(r"\b(?:nan)?(?:std|var)\b", code) is not None)
    if named.key in ("mistakes.swapped", "mistakes.sign") and _ABSOLUTE.search(code):
        return problem("mistakes.sign", absolute=True)
    if named.key == "mistakes.lookalike":
        return problem(named.key, **named.facts, written=named.facts["used"] in _TOKEN.findall(code))
    if named.key in _QUOTING and not set(_TOKEN.findall(code)).issuperset(named.facts.values()):
        return problem(named.key, **dict.fromkeys(named.facts, ""))
    return named
