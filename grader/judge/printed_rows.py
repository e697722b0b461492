"""Rows that a loop prints, one to a line, as a table: "1. T05 - 93 points" is the row ("T05", 93)."""

from collections.abc import Sequence

import numpy as np

from grader.compare import tables, vectors
from grader.compare.shapes import as_array
from grader.compare.tolerance import Tolerance
from grader.compare.vocabulary import Words, has_phrase, words_of
from grader.evidence import values as v
from grader.evidence.facts import Caption
from grader.expect.target import Target
from grader.judge.attempt import Attempt
from grader.judge.captions import group_names
from grader.runner.index import Candidate, EvidenceIndex
from grader.runner.modes import UNROUNDED

_MOST_ROWS = 50  # No more lines than this are recorded of one loop.


def as_one_value(attempt: Attempt, target: Target) -> Candidate | None:
    """The last loop's lines, in the form of the target's value. That must be a few rows, or names, with some text."""
    wanted = _columns_of(target.value)
    is_short = wanted and len(wanted[0]) <= _MOST_ROWS and not all(map(vectors.is_numeric, wanted))
    printed = [each for each in attempt.output() if each.seen.kind == "printed"] if is_short else []
    lines = {(each.seen.step, each.seen.site, each.caption.line_number): each for each in printed}
    loops = [each for (step, site, _), each in lines.items() if sum(key[:2] == (step, site) for key in lines) > 1]
    known = list(group_names(attempt.expectations.given_values().values(), 10_000)) if printed else []
    names = [None if vectors.is_numeric(column) else _names_like(column, known) for column in wanted]
    if not loops:
        return _names_in_a_sentence(printed, names[0]) if printed and len(names) == 1 and names[0] else None
    last = loops[-1]

    def rows_in(run: EvidenceIndex) -> list[list[Candidate]]:
        rows: dict[int, list[Candidate]] = {}
        for each in run.events("value", attempt.place):
            if (each.seen.step, each.seen.site, each.seen.kind) == (last.seen.step, last.seen.site, "printed"):
                rows.setdefault(each.caption.line_number, []).append(each)
        return list(rows.values())

    # A line may hold more numbers than the table, such as the row's rank. Those that fit a column are taken for it.
    offered = _numbers(rows_in(attempt.runner.run(UNROUNDED) if attempt.rounds else attempt.runner.run()))
    places = [_place_of(column, offered) for column in wanted]

    def find_in(run: EvidenceIndex) -> v.Value | None:
        rows = rows_in(run)
        numbers = _numbers(rows)
        columns = [
            _words(rows, labels) if labels is not None else next(iter(numbers[place:]), None)
            for labels, place in zip(names, places, strict=True)
        ]
        if not rows or not all(columns):
            return None
        if isinstance(target.value, v.Table):
            return v.Table(v.Labels(len(rows)), target.value.names, tuple(filter(None, columns)))
        return v.Array("list", (len(rows),), next(filter(None, columns)))

    value = find_in(attempt.runner.run())
    return None if value is None else Candidate(value, last.seen, find_in, Caption())


def _names_in_a_sentence(printed: list[Candidate], names: dict[Words, str]) -> Candidate | None:
    """The last text that lists several of the names, as `", ".join(outliers)` does."""

    def listed(text: v.Value) -> v.Value | None:
        words = words_of(text.value) if isinstance(text, v.Text) else ()
        spans = (words[start : start + size] for start in range(len(words)) for size in {len(name) for name in names})
        found = tuple(v.Text(names[span]) for span in spans if span in names)
        return v.Items("list", found) if len(found) > 1 else None

    return next(filter(None, (each.part(listed, Caption()) for each in reversed(printed))), None)


def _columns_of(value: v.Value) -> tuple[v.Vector, ...]:
    if isinstance(value, v.Series | v.Table) and not tables.is_row_numbers(value.index):
        return ()
    if isinstance(value, v.Table):
        return value.columns
    array = as_array(value)
    return (array.values,) if array and len(array.shape) == 1 else ()


def _names_like(column: v.Vector, known: list[set[str]]) -> dict[Words, str]:
    """Every name that could stand in this column: its own, and the others of the data's column that it came from."""
    own = {level.value for level in column.levels if isinstance(level, v.Text)}
    return {words_of(name): name for name in own.union(*(names for names in known if own <= names))}


def _words(rows: Sequence[Sequence[Candidate]], names: dict[Words, str]) -> v.Vector | None:
    found = [
        max((n for n in names if has_phrase(words_of(row[0].caption.line), n)), key=len, default=None) for row in rows
    ]
    texts = tuple(v.Text(names[each]) for each in found if each)
    return v.Vector.of_levels(np.arange(len(rows)), texts) if len(texts) == len(rows) else None


def _numbers(rows: Sequence[Sequence[Candidate]]) -> list[v.Vector]:
    """The first number of each line, then the second, and so on."""
    by_row = ([each.value for each in row if isinstance(each.value, v.Number)] for row in rows)
    return list(filter(None, map(vectors.from_scalars, zip(*by_row, strict=False))))


def _place_of(column: v.Vector, offered: list[v.Vector]) -> int:
    alike = (len(each) == len(column) and vectors.is_reordering(each, column, Tolerance()) for each in offered)
    return next((place for place, fits in enumerate(alike) if fits), max(len(offered) - 1, 0))
