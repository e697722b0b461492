"""When two numbers are the same number."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.evidence.floats import Floats

_SEVERAL = 5


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-6
    atol: float = 0.0
    noise: float = 0.0  # An expected value this small is rounding noise, and equals any other as small.
    rounded: bool = False  # Agreement to two significant digits is enough.

    @property
    def keeps_integers_exact(self) -> bool:
        """True unless the author has loosened it."""
        return self.rtol <= Tolerance.rtol and not self.atol and not self.rounded

    def for_whole_numbers(self) -> "Tolerance":
        """For a float that stands for an integer, such as a mean times a count."""
        return Tolerance(rtol=min(self.rtol, 1e-14), noise=self.noise)

    def close(self, actual: float, expected: float) -> bool:
        if math.isfinite(actual) and math.isfinite(expected) and not self.rounded:
            return bool(self._within(actual, expected))
        return bool(self.each_close(np.array([actual], float), np.array([expected], float))[0])

    def each_close(self, actual: Floats, expected: Floats) -> NDArray[np.bool_]:
        """Element by element. A missing value equals only a missing value."""
        with np.errstate(all="ignore"):
            near = self._within(actual, expected)
            if self.rounded:
                second_digit = 10.0 ** (np.floor(np.log10(_sizes(expected))) - 1)
                near |= np.abs(actual - expected) <= 0.5 * second_digit * (1 + 1e-9)
        same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        return np.asarray(same | (near & np.isfinite(expected)))

    def all_close(self, actual: Floats, expected: Floats) -> bool:
        return actual.shape == expected.shape and bool(self.each_close(actual, expected).all())

    def _within(self, actual: Any, expected: Any) -> Any:
        """For two numbers, or two arrays."""
        size = abs(expected)
        both_noise = (size <= self.noise) & (abs(actual) <= self.noise)
        return (abs(actual - expected) <= self.atol + self.rtol * size) | both_noise


def _sizes(values: Floats) -> Floats:
    """Among residuals or z-scores, some fall near zero by accident. Their digits count from the typical size."""
    sizes = np.abs(values)
    is_centred = values.size >= _SEVERAL and (values < 0).any() and (values > 0).any()
    return np.maximum(sizes, np.nanmedian(sizes)) if is_centred else sizes
