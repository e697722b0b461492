"""How far a student's table may differ in form from the solution's, told from the question's given tables."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from grader.compare import tables, vectors, vocabulary
from grader.compare.grids import MAX_LABELS
from grader.compare.values import Standard
from grader.evidence import values as v
from grader.runner.index import Place

if TYPE_CHECKING:
    from grader.expect.solution_target import SolutionTarget


def with_freedoms(standard: Standard, target: "SolutionTarget") -> Standard:
    table, prompt = target.value, target.question.prompt
    if not isinstance(table, v.Table):
        return standard
    before = _tables_before(target)
    # A solution that only adds columns leaves a student free to add more. One that picks or drops columns does not.
    sources = [before[target.subject.name]] if target.subject.name in before else list(before.values())
    keeps_all = any(set(source.names) <= set(table.names) for source in sources)
    headings = {name.value for name in table.names if isinstance(name, v.Text)}
    headings -= {name.value for source in before.values() for name in source.names if isinstance(name, v.Text)}
    return replace(
        standard,
        helper_columns=keeps_all,
        is_summary=not keeps_all and _lists_groups(table, list(before.values())),
        transposable=not {"row", "column"} & set(vocabulary.words_of(prompt)),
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
