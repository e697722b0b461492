"""Least squares by QR decomposition, which keeps the digits that the normal equations lose."""

from collections.abc import Iterable

import numpy as np

from grader.stats.inputs import Floats

# A column is redundant when the earlier ones leave less than this share of its length. Rounding leaves about 1e-15,
# and a tenth-degree polynomial, which is hard but not redundant, about 1e-8.
_REDUNDANT = 1e-11


class LeastSquares:
    """One pass over the rows gives a small triangle, from which any subset of the columns can be fitted."""

    def __init__(self, matrix: Floats, outcome: Floats, intercept: int | None) -> None:
        rows, width = matrix.shape
        both = np.empty((rows, width + 1), order="F")
        both[:, :width], both[:, width] = matrix, outcome
        self._lengths = np.sqrt(np.einsum("ij,ij->j", both, both))
        self._intercept = intercept
        self._shift = np.zeros(width + 1)
        if intercept is not None:
            # Centring keeps a large common part, as in years or timestamps, from swamping the variation.
            self._shift = both.sum(axis=0) / rows
            self._shift[intercept] = 0
            both -= self._shift
        self._triangle = _triangle_of(both)
        del both
        self._base = [] if intercept is None else [intercept]
        self.kept, triangle = self._reduce([*self._base, *(j for j in range(width) if j != intercept)])
        rank = len(self.kept)
        self._inverse = np.linalg.inv(triangle[:rank, :rank])
        self.coefficients = np.full(width, np.nan)
        self._refine(matrix, outcome, self._inverse @ triangle[:rank, -1])

    def _refine(self, matrix: Floats, outcome: Floats, first: Floats) -> None:
        """Fit the residuals of the first estimates in extended precision, to win back digits lost to rounding."""
        shift, level = self._shift[self.kept], self._shift[-1]
        x, y = matrix.T[self.kept].astype(np.longdouble), outcome.astype(np.longdouble)
        x -= shift[:, None]
        y -= level
        estimates = first + self._inverse @ (self._inverse.T @ np.dot(x, y - np.dot(first, x)))
        fitted = np.dot(estimates, x)
        self.residuals: Floats = (y - fitted).astype(float)
        if self._intercept is not None:
            fitted -= fitted.sum() / len(fitted)
            estimates[0] += level - shift @ estimates
        self.explained = float(np.dot(fitted, fitted)) if len(self.kept) > len(self._base) else 0.0
        self.coefficients[self.kept] = estimates

    def unscaled_variances(self) -> Floats:
        """The diagonal of the inverse of X'X, with NaN for redundant columns."""
        inverse = self._inverse.copy()
        if self._intercept is not None:
            inverse[0] -= self._shift[self.kept] @ inverse
        variances = np.full(len(self.coefficients), np.nan)
        variances[self.kept] = np.sum(inverse**2, axis=1)
        return variances

    def gain(self, before: Iterable[int], added: list[int]) -> tuple[float, int]:
        """The sum of squares and the degrees of freedom that `added` brings to the intercept and `before`."""
        kept, triangle = self._reduce([*self._base, *before, *added])
        places = [place for place, column in enumerate(kept) if column in added]
        return float(np.sum(triangle[places, -1] ** 2)), len(places)

    def _reduce(self, columns: list[int]) -> tuple[list[int], Floats]:
        """Drop each column that the ones before it determine, as R does; give the rest and their triangle."""
        triangle = self._triangle
        if columns != list(range(triangle.shape[1] - 1)):
            triangle = _triangle_of(triangle[:, [*columns, -1]])
        while True:
            remainders = np.abs(triangle.diagonal()[: len(columns)])
            redundant = remainders <= _REDUNDANT * self._lengths[columns[: len(remainders)]]
            if not redundant.any():
                return columns[: len(remainders)], triangle
            first = int(redundant.argmax())
            columns = columns[:first] + columns[first + 1 :]
            triangle = _triangle_of(np.delete(triangle, first, axis=1))


def _triangle_of(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))
