"""Runs of floats as bytes, for the records of models and plots."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
LARGEST = 1e100  # Sums of squares of such numbers cannot overflow.


def pack(values: ArrayLike) -> bytes:
    return np.asarray(values, dtype=np.float64).tobytes()


def unpack(data: bytes) -> Floats:
    return np.frombuffer(data, dtype=np.float64)


def is_usable(values: Floats) -> NDArray[np.bool_]:
    """Which values a record may hold: no missing, infinite or huge ones."""
    return np.abs(values) <= LARGEST


def checked_length(data: bytes) -> int:
    """How many floats these untrusted bytes hold. Raises ValueError unless each is whole and usable."""
    if not is_usable(unpack(data)).all():
        raise ValueError("a recorded number is not finite")
    return len(data) // 8
