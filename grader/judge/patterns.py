"""Runs an author's pattern over a student's text, within a bound on time."""

import re

from grader.errors import GraderError
from grader.evidence import values as v
from grader.evidence.requests import Plan, Source
from grader.runner.prepared import PreparedExercise
from grader.runner.runner import Runner

_ESCAPE = re.compile(r"\\.|\(\?")
_MAX_STEPS = 10_000_000


def count_matches(pattern: str, text: str, prepared: PreparedExercise) -> int:
    """`re` cannot be interrupted, so a search that might be slow is made in a process that the sandbox can stop."""
    if _is_surely_quick(pattern, len(text)):
        return len(re.findall(pattern, text, re.MULTILINE))
    code = f"import re\nre.subn({pattern!r}, '', {text!r}, flags=re.MULTILINE)[1]"
    for seen in Runner(prepared, (Source(code, "search"),), Plan(answers=True)).run().evidence.seen:
        if seen.kind == "value" and isinstance(seen.value, v.Number):
            return int(seen.value.value)
    raise GraderError(f"{prepared.exercise.path}: the pattern {pattern!r} takes too long on this answer: simplify it")


def _is_surely_quick(pattern: str, length: int) -> bool:
    """A repeat multiplies the work by the text's length, a choice doubles it, and a repeated group has no bound."""
    signs = _ESCAPE.sub("x", pattern)
    if re.search(r"\)[*+{]", signs) or re.search(r"\\[1-9]|\(\?(?:P=|[a-z]*x)", pattern):
        return False
    repeats, choices = sum(map(signs.count, "*+{")), sum(map(signs.count, "?|"))
    return bool(length ** (repeats + 1) * 2**choices <= _MAX_STEPS)
