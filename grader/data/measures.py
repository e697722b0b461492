"""Moves a column of measurements to other values that could have been measured."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_ATTEMPTS = 8
_HUGE = 1e100  # Larger values, infinity among them, stay as they are: their squares could overflow.
_MISSING_CODES = (-9999, -999, -99, -9, -1, 99, 999, 9999, 99999)


@dataclass(frozen=True)
class _Scale:
    """The values that an instrument can give: multiples of `step` between two bounds."""

    low: float
    high: float
    decimals: int | None  # None for computed values, which use every digit.
    step: float

    def add(self, values: Floats, change: Floats, rng: np.random.Generator) -> Floats:
        """A change shrinks as it nears a bound, so values neither cross it nor pile up on it."""
        room = 0.7 * np.where(change < 0, values - self.low, self.high - values).clip(max=_HUGE)
        moved: Floats = values + change * (room / np.hypot(room, change))
        if self.decimals is None:
            return moved
        # Rounding up or down by chance lets small whole numbers move too.
        moved = np.floor(moved / self.step + rng.random(len(moved))) * self.step
        lowest, highest = min(self.low + self.step, values.min()), max(self.high - self.step, values.max())
        moved = moved.clip(lowest, highest).round(self.decimals)
        return moved + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def move(values: Floats, positions: NDArray[np.intp], rng: np.random.Generator, limits: tuple[float, float]) -> Floats:
    """A new value for each distinct one, so ties stay tied. `positions` gives the rows; `limits` are the dtype's."""
    real = np.abs(values) < _HUGE
    real[real] = ~_is_missing_code(values[real])
    if np.count_nonzero(real) < 2:
        return values
    rows = positions[real[positions]]
    column = values[rows]
    scale = _scale_of(values[real], column, limits)
    free = real & (values > scale.low) & (values < scale.high)
    if not free.any():
        return values

    before = _summary(column)
    lower, middle, upper = np.quantile(values[rows[free[rows]]], [0.25, 0.5, 0.75])
    spread = max(min(column.std(), (upper - lower) / 1.35 or np.inf), 2 * scale.step)
    deviations = values[free] - middle
    steps = np.diff(column)
    in_order = len(column) >= 8 and ((steps >= 0).all() or (steps <= 0).all())
    pinned = int(column.min() == scale.low) + int(column.max() == scale.high)

    best, fewest_faults = values, np.inf
    for _ in range(_ATTEMPTS):
        # The shift moves the centre, the stretch moves the spread, and the noise moves correlations.
        shift, stretch = rng.choice([-1, 1], 2) * rng.uniform([0.2, 0.06], [0.5, 0.18])
        noise = rng.normal(0, rng.uniform(0.18, 0.28), len(deviations)) * np.maximum(spread, np.abs(deviations) / 2)
        moved = scale.add(values[free], shift * spread + stretch * deviations + noise, rng)
        if in_order:
            moved = np.sort(moved)[values[free].argsort().argsort()]
        candidate = values.copy()
        candidate[free] = moved
        after = candidate[rows]
        faults = sum(old == new for old, new in zip(before, _summary(after), strict=True))
        faults += 2 * _new_ties_at_ends(column, after) + 9 * (np.ptp(after) == 0)
        if faults < fewest_faults:
            best, fewest_faults = candidate, faults
        if faults <= pinned:
            break
    return best


def _summary(column: Floats) -> list[str]:
    """The usual statistics, as a student would copy them down."""
    return [f"{value:.3g}" for value in (column.mean(), np.median(column), column.min(), column.max(), column.std())]


def _new_ties_at_ends(before: Floats, after: Floats) -> int:
    """A question such as "which is the largest" must keep its single answer."""
    return sum(int((after == end(after)).sum() > (before == end(before)).sum()) for end in (np.min, np.max))


def _is_missing_code(values: Floats) -> NDArray[np.bool_]:
    """Values such as -999 that stand apart from the rest, and that an exercise will filter out."""
    suspect = np.isin(values, _MISSING_CODES)
    rest = values[~suspect]
    if not suspect.any() or len(rest) < 2:
        return np.zeros(len(values), dtype=bool)
    apart = (values < rest.min() - np.ptp(rest) / 2) | (values > rest.max() + np.ptp(rest) / 2)
    return np.asarray(suspect & (apart | ((values < 0) & (rest.min() >= 0))))


def _scale_of(values: Floats, column: Floats, limits: tuple[float, float]) -> _Scale:
    smallest, largest = values.min(), values.max()
    low, high = limits
    if smallest >= 0:
        low = 0
        # Shares and percentages; and marks out of 4, 5, 10 or 20, where several rows have full marks.
        if largest in (4, 5, 10, 20) and np.count_nonzero(column == largest) > 1:
            high = largest
        elif largest <= 100:
            high = 1 if largest <= 1 else 100
    elif smallest >= -1 and largest <= 1:
        low, high = -1, 1
    if largest <= 0:
        high = 0
    return _Scale(low, high, *_resolution(values))


def _resolution(values: Floats) -> tuple[int | None, float]:
    """The number of decimals, and the step between readings, such as 0.025."""
    for decimals in range(13):
        whole = np.round(values * 10.0**decimals)
        if np.abs(whole).max() > 2**53:
            break
        if np.allclose(whole / 10.0**decimals, values, rtol=1e-15, atol=0):
            # A few values can share a factor by chance.
            factor = np.gcd.reduce(whole.astype(np.int64)) if len(values) >= 8 else 1
            return decimals, factor / 10.0**decimals
    return None, 0.0
