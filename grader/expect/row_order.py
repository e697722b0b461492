"""Whether a solution has put its rows in order, told from its values, so that SQL's ORDER BY counts too."""

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from grader import trees
from grader.compare import tables, vectors, vocabulary
from grader.evidence import values as v
from grader.evidence.requests import Source
from grader.evidence.restore import numbers
from grader.expect.solution import Solution
from grader.runner.runner import Runner

if TYPE_CHECKING:
    from grader.expect.solution_target import SolutionTarget

# Run first, this gives every table and column its rows in another order. Each row keeps its label.
_REORDER = """
for _name, _value in list(globals().items()):
    if isinstance(_value, (__import__("pandas").DataFrame, __import__("pandas").Series)):
        globals()[_name] = {rows}
"""
_OTHER_ORDERS = ("_value.iloc[::-1]", "_value.sample(frac=1, random_state=1)")
_SORTS_BY_DEFAULT = ("value_counts", "groupby", "pivot_table")


class SortKey(NamedTuple):
    column: int  # Counting the columns, and then the levels of a labelled index.
    descends: bool


def columns_of(value: v.Series | v.Table) -> tuple[v.Vector, ...]:
    columns = value.columns if isinstance(value, v.Table) else (value.values,)
    return columns + (() if tables.is_row_numbers(value.index) else value.index.levels)


def deliberate_keys(target: "SolutionTarget") -> list[SortKey]:
    """The columns that are sorted, and stay so when the data come in another order.

    pandas sorts groups and counts unasked. That order is part of the task only when the prompt speaks of one.
    """
    keys, value = _keys(target.value), target.value
    keys = [] if vocabulary.has_phrase(vocabulary.words_of(target.question.prompt), ("any", "order")) else keys
    if not keys or not isinstance(value, v.Series | v.Table):
        return []
    is_asked = asks_for_order(target.question.prompt)
    first_label = len(value.columns) if isinstance(value, v.Table) else 1
    if not is_asked and SortKey(first_label, False) in keys:  # The groups are simply in their usual order.
        return []
    keys = [key for key in keys if is_asked or not _is_a_counter(columns_of(value)[key.column])]
    for reordered in on_reordered_data(target, keeps_usual_sorting=is_asked) if keys else ():
        keys = [key for key in keys if key in _keys(reordered)]
    return keys


def on_reordered_data(target: "SolutionTarget", keeps_usual_sorting: bool) -> Iterator[v.Value]:
    """The solution's value when the rows of the data come in other orders."""
    solution, runner = target.solution, target.solution.runner
    texts = [cell.text if keeps_usual_sorting else _unsorted(cell.text) for cell in runner.cells[: solution.cell + 1]]
    for rows in _OTHER_ORDERS:
        first, *others = (Source(text, cell.question) for text, cell in zip(texts, runner.cells, strict=False))
        cells = (Source(_REORDER.format(rows=rows) + first.text, first.question), *others)
        value = Solution(Runner(runner.prepared, cells, runner.plan), solution.cell).value(target.subject)
        if value is not None:
            yield value


def asks_for_order(prompt: str) -> bool:
    """In its last paragraph, since a lesson above that may well say that a variable "sorts things into groups"."""
    task = prompt.strip().rpartition("\n\n")[2]
    if vocabulary.has_any(vocabulary.words_of(prompt), "any"):
        return False
    return vocabulary.has_any(vocabulary.words_of(task), "order") or bool(re.search(r"\w first\s*(?:[.,;:)]|$)", task))


def _is_a_counter(column: v.Vector) -> bool:
    """0, 1, 2, ... numbers the rows, and does not sort them."""
    return column.kind == "int" and bool((np.diff(numbers(column)) == 1).all()) and len(column) > 10


def _keys(value: v.Value) -> list[SortKey]:
    if not isinstance(value, v.Series | v.Table) or value.index.length < 2:
        return []
    columns = columns_of(value)
    ranks = {key: vectors.ranks(columns[key])[0] for key in vectors.sort_keys(columns)}
    return [SortKey(key, bool(rank[0] > rank.min())) for key, rank in ranks.items()]


def _unsorted(source: str) -> str:
    """The same code, with pandas' own sorting of groups and counts switched off."""
    tree = trees.parse(source)
    for node in ast.walk(tree):
        is_sorting = isinstance(node, ast.Call) and trees.function_name(node) in _SORTS_BY_DEFAULT
        if is_sorting and isinstance(node, ast.Call) and not {"sort", "ascending"} & {o.arg for o in node.keywords}:
            node.keywords.append(ast.keyword("sort", ast.Constant(False)))
    return ast.unparse(tree)
