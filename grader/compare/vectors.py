"""Flat runs of values: which elements differ, and what order the rows are in."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.restore import codes, numbers

Positions = NDArray[np.int64]


def is_numeric(vector: v.Vector) -> bool:
    return vector.kind != "levels"


def from_scalars(items: Sequence[v.Value]) -> v.Vector | None:
    """None when some item is a container."""
    if not all(isinstance(item, v.Scalar) for item in items):
        return None
    plain = [item.value for item in items if isinstance(item, v.Number | v.Flag)]
    if len(plain) < len(items):
        return v.Vector.of_levels(np.arange(len(items)), tuple(items))  # type: ignore[arg-type]
    if all(isinstance(number, int) and abs(number) < 2**63 for number in plain):
        return v.Vector("int", np.array(plain, np.int64).tobytes())
    return v.Vector("float", np.array(plain, np.float64).tobytes())


def element(vector: v.Vector, position: int) -> v.Scalar:
    number = numbers(vector)[position].item()
    if vector.kind == "levels":
        return vector.levels[number] if 0 <= number < len(vector.levels) else v.Nothing()
    return v.Flag(bool(number)) if vector.kind == "bool" else v.Number(number)


def take(vector: v.Vector, positions: Positions | slice) -> v.Vector:
    return v.Vector(vector.kind, numbers(vector)[positions].tobytes(), vector.levels)


def count_differences(actual: v.Vector, expected: v.Vector, tolerance: Tolerance) -> int:
    """The two have one length."""
    if actual == expected:
        return 0
    if not (is_numeric(actual) and is_numeric(expected)):
        left, right = ranks(actual, expected)
        return int(np.count_nonzero(left != right))
    given, wanted = numbers(actual), numbers(expected)
    if expected.kind != "float" and tolerance.keeps_integers_exact:
        if actual.kind != "float":
            return int(np.count_nonzero(given != wanted))
        tolerance = tolerance.for_whole_numbers()
    return int(
        np.count_nonzero(~tolerance.each_close(given.astype(float, copy=False), wanted.astype(float, copy=False)))
    )


def is_reordering(actual: v.Vector, expected: v.Vector, tolerance: Tolerance) -> bool:
    if is_numeric(actual) and is_numeric(expected):
        one, other = (v.Vector(side.kind, np.sort(numbers(side)).tobytes()) for side in (actual, expected))
        return not count_differences(one, other, tolerance)
    left, right = ranks(actual, expected)
    return np.array_equal(np.sort(left), np.sort(right))


def ranks(*vectors: v.Vector) -> list[NDArray[np.float64]]:
    """Numbers that sort as the elements do, and are equal across the vectors where elements are."""
    if all(map(is_numeric, vectors)):
        return [_to_ten_digits(numbers(vector)) for vector in vectors]
    coded = [_coded(vector) for vector in vectors]
    rank_of = {key: rank for rank, key in enumerate(sorted({key for keys, _ in coded for key in keys}))}  # type: ignore[type-var]
    return [np.array([rank_of[key] for key in keys], float)[positions] for keys, positions in coded]


def _coded(vector: v.Vector) -> tuple[list[Hashable], Positions]:
    if vector.kind == "levels":
        return [*map(_key, vector.levels), _key(v.Nothing())], codes(vector)
    distinct, positions = np.unique(numbers(vector), return_inverse=True)
    return [_key(v.Number(number)) for number in distinct.tolist()], positions


def _key(level: v.Scalar) -> tuple[int, float, str]:
    if isinstance(level, v.Number | v.Flag) and level.value == level.value:
        return 0, float(f"{level.value:.10g}") if isinstance(level.value, float) else level.value, ""
    if isinstance(level, v.Text | v.Atom):
        return 1, 0, level.value if isinstance(level, v.Text) else level.text
    return 2, 0, ""


def _to_ten_digits(column: NDArray[np.float64]) -> NDArray[np.float64]:
    """So that rounding noise does not decide an order. Missing values sort last."""
    if column.dtype.kind != "f":
        return column
    with np.errstate(all="ignore"):
        fraction, exponent = np.frexp(column)
        return np.where(np.isnan(column), np.inf, np.ldexp(np.round(fraction * 2.0**34) / 2.0**34, exponent))


def sorting_orders(actual: Sequence[v.Vector], expected: Sequence[v.Vector]) -> tuple[Positions, Positions]:
    """Orders that put both sets of rows in one sequence. Exact columns come first, as floats may differ a little."""
    pairs = sorted(zip(actual, expected, strict=True), key=lambda pair: pair[1].kind != "float")
    left, right = zip(*(ranks(*pair) for pair in pairs), strict=True)
    return np.lexsort(left), np.lexsort(right)


def sort_keys(columns: Sequence[v.Vector]) -> list[int]:
    """The columns by which these rows are sorted: one that runs one way, then any that does within its ties."""
    with np.errstate(invalid="ignore"):
        ranked = [ranks(column)[0] for column in columns]
        steps = [np.where(np.isinf(rank[1:]), 0, np.diff(rank)) for rank in ranked]
    tied, keys = np.ones(len(steps[0]) if steps else 0, bool), []
    while found := [n for n, step in enumerate(steps) if (step[tied] > 0).any() != (step[tied] < 0).any()]:
        keys += found
        tied &= np.all([steps[number] == 0 for number in found], axis=0)
        if np.count_nonzero(tied) < 8:  # In so few ties, a column can run one way by chance.
            break
    return keys
