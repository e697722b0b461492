"""A random value as a few numbers that right simulations share, in whatever order or container their results come."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from grader.compare import tables, vectors
from grader.compare.shapes import as_array
from grader.evidence import values as v
from grader.evidence.floats import Floats
from grader.evidence.models import Model
from grader.evidence.plots import Plot
from grader.evidence.restore import numbers

_FEW = 4  # Up to this many numbers, such as an interval's ends, each is a quantity of its own.
_MOST_LABELS = 30
_MAX_SUMMARIES = 100


@dataclass(frozen=True)
class Draw:
    form: Hashable  # What two draws must have in common to be comparable: their size and headings.
    numbers: Floats
    names: tuple[str, ...]  # What each number measures. Each is a word that templates/messages/values.txt knows.


def summarise(value: v.Value | None, any_size: bool = False) -> Draw | None:
    """`any_size` is for values whose very size is random."""
    columns = _columns(value)
    if columns is None:
        return None
    length = len(columns[0][1]) if columns else 0
    is_labelled = isinstance(value, v.Mapping) or (
        isinstance(value, v.Series | v.Table) and not tables.is_row_numbers(value.index)
    )
    by_element = not any_size and length <= (_MOST_LABELS if is_labelled else _FEW)
    found = [("size", float(length))] if any_size else []
    for _, column in columns:
        if not vectors.is_numeric(column):
            found += _of_words(column)
        elif by_element:
            found += [("centre", number) for number in numbers(column).astype(float)]
        else:
            found += _of_numbers(numbers(column).astype(float))
    kinds = tuple((name if len(columns) > 1 else "", vectors.is_numeric(column)) for name, column in columns)
    names, summaries = zip(*found[:_MAX_SUMMARIES], strict=True) if found else ((), ())
    return Draw(
        (kinds, None if any_size else length), np.clip(np.nan_to_num(np.array(summaries, float)), -1e100, 1e100), names
    )


def _of_numbers(data: Floats) -> list[tuple[str, float]]:
    data = data[np.abs(data) < 1e100]
    data = data if data.size else np.zeros(1)
    lowest, low, middle, high, highest = np.quantile(data, [0, 0.25, 0.5, 0.75, 1])
    variety = len(np.unique(np.round(data / (np.abs(data).max() or 1), 9)))
    return [
        ("variety", variety), ("highest", highest), ("lowest", lowest), ("centre", data.mean()), ("spread", data.std()),
        ("shape", low), ("shape", middle), ("shape", high),
    ]  # fmt: skip


def _of_words(column: v.Vector) -> list[tuple[str, float]]:
    """Heads and tails may be called anything, so only their shares count."""
    counts = np.unique(vectors.ranks(column)[0], return_counts=True)[1] if len(column) else np.ones(1)
    return [("variety", len(counts)), ("shape", counts.max() / counts.sum()), ("shape", counts.min() / counts.sum())]


def _columns(value: v.Value | None) -> list[tuple[str, v.Vector]] | None:
    if isinstance(value, v.Number | v.Flag | v.Text):
        value = v.Items("list", (value,))
    elif isinstance(value, v.Mapping):
        pairs = sorted(zip(value.keys, value.items, strict=True), key=lambda pair: repr(pair[0]))
        value = v.Items("list", tuple(item for _, item in pairs), value.depth)
    if isinstance(value, v.Series | v.Table):
        named = (
            [("", value.values)]
            if isinstance(value, v.Series)
            else sorted(zip(map(repr, value.names), value.columns, strict=True), key=lambda pair: pair[0])
        )
        if tables.is_row_numbers(value.index):
            return named
        order = np.lexsort([vectors.ranks(level)[0] for level in value.index.levels])
        return [(name, vectors.take(column, order)) for name, column in named]
    if value is not None and (array := as_array(value)):
        return [("", array.values)]
    if isinstance(value, Plot | Model) and (runs := value.simulated) is not None:
        return [(str(number), v.Vector("float", run.tobytes())) for number, run in enumerate(runs)]
    return None
