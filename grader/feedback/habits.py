"""Lines that run without an error, and do not do what their writer thinks. Only their text is read."""

import re
from collections.abc import Collection, Iterator, Sequence

from grader.compare.problem import Problem, problem
from grader.evidence.record import Site
from grader.feedback.errors import ARROW, BLANK, code_only

Cells = Sequence[tuple[int, str]]  # A question's own, each after its number.

_MAX_LINES = 2000
_HABITS = {
    "blank": BLANK,
    "half_power": re.compile(r"\*\* ?1 ?/ ?2\b"),
    "plus_equals": re.compile(r"^\s+\w+ ?=\+ "),
    "equals_nan": re.compile(r"[=!]= *(?:np|numpy|math)\.nan\b"),
    "percentile": re.compile(r"percentile\([^,]+, *(?:q *= *)?\[?0?\.\d+(?:, *0?\.\d+)*\]?\)"),
    "caret": re.compile(r"\^"),
    "arrow": ARROW,
}
_SIGNS = re.compile(r"<-|\^|\.\.\.|\*\*|=\+|\.nan|percentile")  # Quicker than trying each habit on each line.
_COMPARED_TEXT = re.compile(r"""[=!]= *["']([^"'`\n]{1,60})["']""")
_UNSTORED = re.compile(
    r"(\w+)(?:\[[^=]*\]|\.\w+(?:\(\))?)*\.(sort_values|dropna|fillna|replace|rename|drop|drop_duplicates|merge|astype"
    r"|assign|query|strip|lower|upper|title|set_index|reset_index|round)\("
)


def find_habit(cells: Cells, given: Collection[str], solution: str) -> tuple[Problem, Site] | None:
    """What the solution does too is no bad habit."""
    groups = set(_COMPARED_TEXT.findall(solution))
    for site, line in _lines(cells):
        for key, pattern in _HABITS.items() if _SIGNS.search(line) else ():
            is_theirs = key == "blank" or (line.strip() not in given and not pattern.search(solution))
            if is_theirs and pattern.search(code_only(line)):
                return problem(f"errors.{key}"), site
        for text in _COMPARED_TEXT.findall(line.partition("#")[0]) if groups else ():
            if text not in groups and text.strip().lower() in map(str.lower, groups):
                return problem("errors.misspelt_group", name=text), site
    return None


def find_unstored(cells: Cells, solution: str, variable: str) -> tuple[Problem, Site] | None:
    """A step that the solution takes too, on a line that throws its result away. `variable` is the one checked."""
    lines = list(_lines(cells))
    steps = [(index, found) for index, (_, line) in enumerate(lines) if (found := _UNSTORED.match(line))]
    for index, found in steps[:20]:
        (site, line), name, method = lines[index], found[1], found[2]
        later = "\n".join(code_only(line) for _, line in lines[index + 1 :])
        is_used = name == variable or re.search(rf"(?<![\w.]){name}\b", later)
        if is_used and "inplace" not in line and f".{method}(" in solution and f".{method}(" not in later:
            return problem("errors.not_stored", name=name, method=method), site
    return None


def _lines(cells: Cells) -> Iterator[tuple[Site, str]]:
    for cell, text in cells:
        for number, line in enumerate(text.split("\n")[:_MAX_LINES], 1):
            yield (cell, number, 0), line[:500]
