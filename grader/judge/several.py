"""Several numbers that are asked for at once, such as an interval's ends or each group's mean, may come in any form.

They are found among the numbers that a student shows, by their captions or else in order, and joined in one value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from grader.compare import summaries, vectors, vocabulary
from grader.compare.grids import Grid, Label, grids_of
from grader.compare.vocabulary import Words, has_phrase, statistics_in, words_of
from grader.evidence import values as v
from grader.evidence.facts import Caption
from grader.evidence.models import Model
from grader.expect.target import Target
from grader.judge import wholes
from grader.judge.attempt import Attempt
from grader.judge.readings import as_share
from grader.runner.index import Candidate, EvidenceIndex
from grader.runner.modes import UNROUNDED

_MOST_PARTS = 40
_NOT_A_PART = {"interval", "estimate"}  # These name all the parts at once.


@dataclass(frozen=True, eq=False)
class _Part:
    """One of the numbers asked for, and what it is known by."""

    value: v.Number
    statistics: frozenset[str]
    groups: tuple[Words, ...]


def assemble(
    attempt: Attempt,
    target: Target,
    shown: Sequence[Candidate],
    may_be_a_part: Callable[[Candidate], bool],
) -> Candidate | None:
    """The student's numbers in the form of the target's value. None when the target is not a few numbers."""
    grid = next(grids_of(target.value), None)
    if grid is None or not 1 < grid.cells.size <= _MOST_PARTS or np.isnan(grid.cells).all():
        return None
    is_labelled = any(grid.rows) and not isinstance(target.value, Model | v.Items)  # A named tuple has an order too.
    if (
        is_labelled
        and isinstance(target.value, v.Table)
        and not (summaries.is_summary(target.value) or target.standard().is_summary)
    ):
        return None
    parts = _parts(grid, target)
    # Tables are compared as tables, so only a few statistics, such as a mean and an SD, are looked for within one.
    if isinstance(target.value, v.Table) or any(part.groups for part in parts):
        shown = [each for each in shown if isinstance(each.value, v.Number)]
    # A bare `a, b` shows each of its items too, and they are not to count twice.
    unpacked = {each.seen.step for each in shown if each.seen.kind == "printed"}
    shown = [each for each in shown if each.seen.kind != "value" or each.seen.step not in unpacked]
    numbers = [number for each in shown for number in _numbers_in(each, target, with_bare_lists=not is_labelled)]

    def is_part(number: Candidate, part: _Part) -> bool:
        if vocabulary.names_a_rival(statistics_in(number.caption.words), part.statistics):
            return False
        exact = number.find_in(attempt.runner.run(UNROUNDED)) if attempt.rounds else None
        return target.is_same(number.value, part.value) or target.is_same(exact, part.value)

    chosen = _choose(parts, numbers, is_part, may_be_a_part)
    if chosen is None:
        return None
    is_wrong = not all(map(is_part, chosen, parts)) or len(chosen) != len(parts)
    if is_wrong and all(each.seen is chosen[0].seen for each in chosen):
        return None  # They are one table, and what is wrong with it is better told of the table.
    sites, lines = {each.seen.site for each in chosen}, {each.caption.line_number for each in chosen}
    listed = (each for each in numbers if each.seen.site in sites and each.seen.step == chosen[0].seen.step)
    if any(part.groups for part in parts) and any(each.caption.line_number not in lines for each in listed):
        return None  # The loop that shows these groups shows others too, so it has not picked the top three, say.
    in_order = sorted(range(len(chosen)), key=lambda place: numbers.index(chosen[place]))

    def together(values: Sequence[v.Value | None]) -> v.Value | None:
        found = tuple(each for each in values if isinstance(each, v.Number))
        return _in_form_of(target.value, grid, found, in_order) if len(found) == len(values) else None

    def find_in(run: EvidenceIndex) -> v.Value | None:
        return together([each.find_in(run) for each in chosen])

    last, value = chosen[in_order[-1]], together([each.value for each in chosen])
    return None if value is None else Candidate(value, last.seen, find_in, Caption())


def _choose(
    parts: list[_Part],
    numbers: list[Candidate],
    is_part: Callable[[Candidate, _Part], bool],
    may_be_a_part: Callable[[Candidate], bool],
) -> list[Candidate] | None:
    """A number for each part: the one that is captioned as that part, or else the last free numbers in order."""
    owners = {number: _owner(number, parts) for number in numbers}
    named = {part: [number for number in numbers if owners[number] is part] for part in parts}
    chosen = {part: right[-1] for part in parts if (right := [each for each in named[part] if is_part(each, part)])}
    rest = [part for part in parts if part not in chosen]
    free = [number for number in numbers if owners[number] is None]
    if len(free) < len(numbers) and all(part.groups and not part.statistics for part in parts):
        free = []  # Where some numbers stand beside their groups' names, the others stand beside other names.
    fitting = [number for number in free if any(is_part(number, part) for part in rest)]
    if len(fitting) < len(rest):
        chosen |= {part: named[part][-1] for part in rest if named[part]}
        rest = [part for part in parts if part not in chosen]
    if rest:
        free = [number for number in free if number in fitting or may_be_a_part(number)]
        last = free[-len(rest) :]
        if len(last) < len(rest):
            return None
        lines = {(each.seen.step, each.caption.line_number) for each in last}
        crowd = [each for each in free if (each.seen.step, each.caption.line_number) in lines]
        if len(crowd) > len(rest) and not chosen and not any(part.groups for part in parts):
            return crowd  # More numbers are shown together than were asked for.
        # Captions that differ tell the numbers apart, even where we cannot say how.
        if all(each in fitting and statistics_in(each.caption.words) - _NOT_A_PART for each in last):
            last.sort(key=lambda number: [is_part(number, part) for part in rest].index(True))
        chosen |= dict(zip(rest, last, strict=True))
    return [chosen[part] for part in parts]


def _owner(number: Candidate, parts: list[_Part]) -> _Part | None:
    """The one part that a number's caption names. A group's name may stand anywhere on the number's line."""
    caption = number.caption
    named = statistics_in(caption.words)
    for words in (words_of(caption.words), words_of(caption.line)[:1], words_of(caption.line)):
        owners = [
            part
            for part in parts
            if (part.groups or part.statistics) and all(has_phrase(words, group) for group in part.groups)
            if not part.statistics or vocabulary.names_one_of(named, part.statistics)
        ]
        longest = [
            part for part in owners if sum(map(len, part.groups)) == max(sum(map(len, o.groups)) for o in owners)
        ]
        if len(longest) == 1:
            return longest[0]
    return None


def _parts(grid: Grid, target: Target) -> list[_Part]:
    places = [place for place, number in np.ndenumerate(grid.cells) if number == number]
    values = [v.Number(float(grid.cells[place])) for place in places]
    if isinstance(target.value, Model):  # Each library spells a model's terms in its own way.
        named = (statistics_in(" ".join(row)) & {"intercept", "slope"} for row in wholes.with_slope(grid.rows))
        return [_Part(value, name, ()) for value, name in zip(values, named, strict=False)]
    if not any(grid.rows):
        names = _names_of_positions(target, values)
        return [_Part(value, name, ()) for value, name in zip(values, names, strict=True)]
    parts = []
    for (row, column), value in zip(places, values, strict=True):
        label = (*grid.rows[row] * (len(grid.rows) > 1), *grid.columns[column] * (len(grid.columns) > 1))
        statistics = frozenset(filter(None, map(vocabulary.statistic_of, label)))
        parts.append(
            _Part(value, statistics, tuple(words_of(each) for each in label if not vocabulary.statistic_of(each)))
        )
    return parts


def _names_of_positions(target: Target, values: list[v.Number]) -> list[frozenset[str]]:
    """For a bare pair or list: what the solution calls its parts, or else what the prompt does."""
    solved = [statistics_in(name) - _NOT_A_PART for name in target.names().parts]
    named = list(filter(None, solved))
    if len(solved) == len(values) and len(set(named)) == len(named) >= len(values) - 1 and len(named) > 1:
        return solved
    prompted = list(dict.fromkeys(vocabulary.split(target.question.prompt)[0]))
    if len(values) == 2 and values[0].value < values[1].value and {"interval", "lower"} & set(prompted):
        return [frozenset({"lower"}), frozenset({"upper"})]
    return [frozenset({each}) for each in prompted] if len(prompted) == len(values) else [frozenset()] * len(values)


def _numbers_in(shown: Candidate, target: Target, with_bare_lists: bool) -> list[Candidate]:
    if isinstance(shown.value, v.Number):
        is_share = shown.caption.is_percent and bool((np.abs(next(grids_of(target.value)).cells) <= 1).all())
        return [as_share(shown) if is_share else shown]
    cells = [] if isinstance(shown.value, v.Scalar) else wholes.cells_of(shown)
    is_bare = any(cell.caption is shown.caption for cell in cells)
    return [] if is_bare and (not with_bare_lists or len(cells) > _MOST_PARTS) else cells


def _in_form_of(expected: v.Value, grid: Grid, numbers: tuple[v.Number, ...], in_order: list[int]) -> v.Value:
    """Groups keep the order in which the student showed them, in case that order is part of the task."""
    if len(numbers) != np.count_nonzero(~np.isnan(grid.cells)) or (not any(grid.rows) and len(grid.columns) == 1):
        return v.Items("list" if getattr(expected, "container", "") != "tuple" else "tuple", numbers)
    if isinstance(expected, v.Items | Model):
        return v.Items(getattr(expected, "container", "list"), numbers)
    if isinstance(expected, v.Mapping):
        return v.Mapping(expected.kind, expected.keys[: len(numbers)], numbers[: len(expected.keys)])
    cells = grid.cells.copy()
    cells[~np.isnan(cells)] = [number.value for number in numbers]
    if not any(grid.rows):
        return v.Array("array", cells.shape, v.Vector("float", cells.tobytes()))
    order = np.array(in_order if len(in_order) == len(grid.rows) else range(len(grid.rows)))
    columns = tuple(v.Vector("float", column[order].tobytes()) for column in cells.T)
    if isinstance(expected, v.Series):
        levels = tuple(vectors.take(level, order) for level in expected.index.levels)
        return v.Series(v.Labels(len(order), levels, expected.index.names), columns[0], expected.name)
    return v.Table(
        _labels([grid.rows[row] for row in order]), tuple(v.Text("".join(each)) for each in grid.columns), columns
    )


def _labels(rows: list[Label]) -> v.Labels:
    levels = (v.Vector.of_levels(np.arange(len(rows)), tuple(map(v.Text, level))) for level in zip(*rows, strict=True))
    return v.Labels(len(rows), tuple(levels))
