"""The students' statistics library: CourseKata's names, with R's conventions."""

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["mean", "sse", "sst"]


def mean(x: ArrayLike) -> float:
    return float(np.mean(np.asarray(x, dtype=float)))


def sse(actual: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.sum((np.asarray(actual, dtype=float) - np.asarray(predicted, dtype=float)) ** 2))


def sst(actual: ArrayLike) -> float:
    return sse(actual, mean(actual))
