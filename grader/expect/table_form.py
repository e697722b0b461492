"""How far a student's value may differ in form from the solution's, told from the question's given tables."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from grader.compare import tables, vectors, vocabulary
from grader.compare.grids import MAX_LABELS
from grader.compare.shapes import as_array, length_of
from grader.compare.values import Standard
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.plots import ANY_SCALE, Histogram, Plot
from grader.expect.row_order import asks_for_order
from grader.runner.index import Place

if TYPE_CHECKING:
    from grader.expect.solution_target import SolutionTarget


def with_freedoms(standard: Standard, target: "SolutionTarget") -> Standard:
    value, is_shown = target.value, target.subject.kind == "answer"
    if isinstance(value, Plot) and _leaves_scale_open(value, target.question.prompt):
        return replace(standard, aspects=standard.aspects | {ANY_SCALE})
    if isinstance(value, Model):
        return replace(standard, is_summary=is_shown)
    if isinstance(value, v.Table):
        return _of_table(standard, target, value)
    if isinstance(value, v.Series) and not tables.is_row_numbers(value.index):
        return replace(
            standard,
            statistic=target.names().whole if is_shown and vocabulary.statistic_of(target.names().whole) else "",
        )
    if target.subject.kind in ("answer", "object") and _is_set_of_names(value):
        is_ordered = standard.ordered or asks_for_order(target.question.prompt)
        standard = replace(
            standard, lists_names=True, ordered=is_ordered if target.rule.ordered is None else target.rule.ordered
        )
    if is_shown and (standard.lists_names or isinstance(value, v.Series)):
        standard = replace(standard, helper_columns=_is_about_rows(target, _tables_before(target).values()))
    return standard


def _leaves_scale_open(plot: Plot, prompt: str) -> bool:
    """A histogram shows counts unless told otherwise, so densities will do if the prompt does not mention counts."""
    scales = {layer.scale for panel in plot.panels for layer in panel.layers if isinstance(layer, Histogram)}
    words = vocabulary.words_of(prompt)
    return (
        scales == {"count"} and "histogram" in words and {"count", "frequency", "frequenci", "many"}.isdisjoint(words)
    )


def _is_set_of_names(value: v.Value) -> bool:
    array = as_array(value)
    return bool(array and len(array.shape) == 1 and not vectors.is_numeric(array.values) and not _repeats(array.values))


def _is_about_rows(target: "SolutionTarget", sources: Iterable[v.Table]) -> bool:
    """Whether the task is to show certain rows, so that it does no harm to show more of their columns."""
    is_part = all(length_of(target.value) != source.index.length for source in sources)
    return is_part and not vocabulary.has_any(vocabulary.words_of(target.question.prompt), "only")


def _of_table(standard: Standard, target: "SolutionTarget", table: v.Table) -> Standard:
    prompt = target.question.prompt
    words = vocabulary.words_of(prompt)
    before = _tables_before(target)
    # A solution that only adds columns leaves a student free to add more. One that picks or drops columns does not.
    sources = [before[target.subject.name]] if target.subject.name in before else list(before.values())
    keeps_all = any(set(source.names) <= set(table.names) for source in sources)
    headings = {name.value for name in table.names if isinstance(name, v.Text)}
    headings -= {name.value for source in before.values() for name in source.names if isinstance(name, v.Text)}
    return replace(
        standard,
        helper_columns=keeps_all or (target.subject.kind == "answer" and _is_about_rows(target, before.values())),
        narrower_rows=keeps_all and target.subject.kind == "answer",
        is_summary=not keeps_all and _lists_groups(table, list(before.values())),
        transposable={"row", "column"}.isdisjoint(words) or vocabulary.has_any(words, "any"),
        required_names=frozenset(headings.intersection(re.findall(r"`([^`]+)`", prompt))),
    )


def _tables_before(target: "SolutionTarget") -> dict[str, v.Table]:
    values, solution = dict(target.expectations.given_values()), target.solution
    for cell in range(solution.cell):
        values |= {each.seen.name: each.value for each in solution.runner.run().assigned(Place("cell", (cell,)))}
    return {name: value for name, value in values.items() if isinstance(value, v.Table)}


def _lists_groups(table: v.Table, sources: list[v.Table]) -> bool:
    """Whether the first column has each group once, as `groupby(..., as_index=False)` leaves it."""
    if not table.columns or table.index.length > MAX_LABELS or not tables.is_row_numbers(table.index):
        return False
    name = table.names[0]
    originals = [source.columns[source.names.index(name)] for source in sources if name in source.names]
    is_text = not vectors.is_numeric(table.columns[0])
    return is_text and not _repeats(table.columns[0]) and any(map(_repeats, originals))


def _repeats(column: v.Vector) -> bool:
    return len(np.unique(vectors.ranks(column)[0])) < len(column)
