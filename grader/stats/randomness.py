"""Shuffling, resampling and repeating. All draw on NumPy's global state, so `np.random.seed` governs them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from grader.stats.inputs import StatsError, count


def shuffle(x: Any) -> Any:
    """A copy of `x` in a random order. Row labels stay put, so `data["new"] = shuffle(data["y"])` does shuffle."""
    x = _drawable(x, "shuffle")
    return _take(x, np.random.permutation(len(x)), keep_labels=True)


def resample(x: Any, size: int | None = None) -> Any:
    """Draw `size` values or rows from `x` with replacement: by default, as many as it has."""
    x = _drawable(x, "resample")
    if not len(x):
        raise StatsError("There is nothing to resample: `x` is empty.")
    positions = np.random.randint(len(x), size=len(x) if size is None else count(size, "size"))
    return _take(x, positions, keep_labels=False)


def do(times: int, action: Callable[[], Any] | None = None) -> Any:
    """Run `action` many times, as in `do(1000, lambda: b1("shuffle(y) ~ x", data))`.

    Single values come back as a Series. Rows of values, or models' coefficients, come back as a DataFrame.
    """
    if not callable(action):
        raise StatsError(
            "`do` needs something that it can run again and again. Put `lambda:` in front of the calculation, "
            "like `do(1000, lambda: mean(resample(x)))`."
        )
    results = []
    for _ in range(count(times, "times")):
        result = action()
        if result is None:
            raise StatsError("The function given to `do` gave nothing back. Check that it has a `return`.")
        results.append(getattr(result, "params", result))
    if isinstance(results[0], pd.DataFrame):
        return pd.concat(results, keys=range(len(results)))
    if pd.api.types.is_list_like(results[0]):
        return pd.DataFrame(results).reset_index(drop=True)
    return pd.Series(results)


def _drawable(x: Any, function: str) -> Any:
    if not pd.api.types.is_list_like(x) or isinstance(x, dict | set):
        raise StatsError(f'`{function}` needs a list, a column or a table, like `{function}(data["height"])`.')
    return x if hasattr(x, "take") else list(x)


def _take(x: Any, positions: NDArray[Any], *, keep_labels: bool) -> Any:
    if isinstance(x, list):
        return [x[position] for position in positions]
    if isinstance(x, pd.Series):
        values = x.to_numpy() if x.dtype.kind in "iufb" and isinstance(x.dtype, np.dtype) else x.array
        return pd.Series(values.take(positions), index=x.index if keep_labels else None, name=x.name, copy=False)
    if isinstance(x, pd.DataFrame):
        return x.take(positions).set_axis(x.index if keep_labels else pd.RangeIndex(len(positions)))
    return x[positions]
