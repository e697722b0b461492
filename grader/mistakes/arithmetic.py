"""Slips that can be worked out from the right value alone, without running any code."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec
import numpy as np

from grader.compare import vectors
from grader.compare.shapes import as_array
from grader.evidence import values as v
from grader.evidence.floats import Floats
from grader.evidence.restore import numbers

_MAX_VALUES = 100_000


@dataclass(frozen=True)
class Slip:
    key: str
    change: Callable[[Floats], Floats]
    within: tuple[float, float] = (-np.inf, np.inf)  # The right values for which anyone would make it.
    of_counts: bool = False
    of_shares: bool = False  # A whole number, such as a position in a list, has no share that is left over.

    def fits(self, value: v.Value) -> bool:
        floats = _floats(value, self.of_counts)
        if self.of_shares and floats is not None and not (floats % 1).any():
            return False
        return floats is not None and bool(((floats >= self.within[0]) & (floats <= self.within[1])).all())

    def apply(self, value: v.Value | None) -> v.Value | None:
        floats = _floats(value, self.of_counts)
        if floats is None:
            return None
        with np.errstate(all="ignore"):
            changed = v.Vector("float", self.change(floats).tobytes())
        if isinstance(value, v.Series):
            return msgspec.structs.replace(value, values=changed)
        return vectors.element(changed, 0) if isinstance(value, v.Number) else v.Array("array", floats.shape, changed)


_COMPLEMENT = Slip("mistakes.complement", lambda x: 1 - x, (0, 1), of_shares=True)
_PERCENT = Slip("mistakes.percent", lambda x: 100 * x, (-1, 1), of_shares=True)
_PROPORTION = Slip("mistakes.proportion", lambda x: x / 100, (0, 100))
_LEFT_OVER_PERCENT = Slip("mistakes.complement", lambda x: 100 - 100 * x, (0, 1), of_shares=True)
_LEFT_OF_100 = Slip("mistakes.complement", lambda x: 100 - x, (1, 100), of_shares=True)
LIKELY = (_COMPLEMENT, _PERCENT)
LAST_RESORT = (
    Slip("mistakes.sign", lambda x: -x),
    Slip("mistakes.inverted", lambda x: 1 / x),
    Slip("mistakes.squared", np.square, (0, np.inf)),
    Slip("mistakes.rooted", np.sqrt, (0, np.inf)),
    _PROPORTION,
    _LEFT_OVER_PERCENT,
    _LEFT_OF_100,
    Slip("mistakes.unit", lambda x: x * 1000),
    Slip("mistakes.unit", lambda x: x / 1000),
    Slip("mistakes.shares", lambda x: x / x.sum(), (0, np.inf), of_counts=True),
)
OF_TAILS = (
    Slip("mistakes.one_sided", lambda x: x / 2, (0, 1)),
    Slip("mistakes.one_sided", lambda x: 1 - x / 2, (0, 1)),
    Slip("mistakes.two_sided", lambda x: 2 * x, (0, 0.5)),
)


def _floats(value: v.Value | None, counts: bool) -> Floats | None:
    if isinstance(value, v.Number):
        return None if counts else np.array([value.value], float)
    array = as_array(value) if value is not None and not isinstance(value, v.Table) else None
    kind = "int" if counts else "float"
    is_usable = array and len(array.shape) == 1 and array.values.kind == kind and len(array.values) < _MAX_VALUES
    return numbers(array.values).astype(float) if array and is_usable else None
