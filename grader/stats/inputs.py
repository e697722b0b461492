"""What students hand to the library, checked and turned into arrays."""

from collections.abc import Iterable, Iterator, ValuesView
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# A spread this small beside the values themselves is what rounding leaves of a constant, as in 0.1 + 0.2 and 0.3.
_ROUNDING = 4 * np.finfo(float).eps
_NAMES_SHOWN = 12


class StatsError(ValueError):
    """Input for which the statistic has no meaning. The message is written for a beginner."""


def numbers(values: Any, name: str) -> Floats:
    """One variable as a flat array of floats, with NaN where a value is missing."""
    if isinstance(values, pd.Series):
        values = values.values  # NumPy is slow to find its way into a Series
    if isinstance(values, str):
        raise StatsError(
            f"`{name}` is the text {values!r}, not numbers. To use a column, write something like `data[{values!r}]`."
        )
    if callable(values):
        raise StatsError(f"`{name}` is a function, not numbers. Call it, with parentheses, to get its result.")
    if values is ...:
        raise StatsError(f"`{name}` is still `...`. Replace the three dots with your own code.")
    if values is None:
        raise StatsError(f"`{name}` is None, not numbers. If it comes from a function, check that it has a `return`.")
    if isinstance(values, (Iterator, set, ValuesView)):
        values = list(values)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "mMc":
            raise TypeError
        if array.dtype.kind == "O":
            array = np.where(pd.isna(array), np.nan, array)
        floats = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise StatsError(f"`{name}` must hold numbers, but it holds something else, such as words or dates.") from None
    if floats.ndim > 1 and floats.size != len(floats):
        raise StatsError(f"`{name}` is a whole table. Pick one column of it.")
    if np.count_nonzero(np.isinf(floats)):
        raise StatsError(f"`{name}` holds an infinite value. Look for a division by 0 or the log of 0.")
    return floats.reshape(-1)


def present(values: Any, name: str, *, at_least: int = 1) -> Floats:
    """The numbers that are not missing."""
    floats = numbers(values, name)
    floats = floats[~np.isnan(floats)]
    if not len(floats):
        raise StatsError(f"`{name}` has no values. It is empty, or all of its values are missing.")
    if len(floats) < at_least:
        raise StatsError(f"This needs at least {at_least} values, but `{name}` has only {len(floats)}.")
    return floats


def side_by_side(first: Any, second: Any, names: tuple[str, str]) -> tuple[Floats, Floats]:
    """Two variables of one length. Series with the same row labels pair up by label, as they do in `a - b`."""
    if isinstance(first, pd.Series) and isinstance(second, pd.Series) and _reordered(first.index, second.index):
        second = second.reindex(first.index)
    left, right = numbers(first, names[0]), numbers(second, names[1])
    if len(left) != len(right):
        raise StatsError(
            f"`{names[0]}` has {len(left)} values but `{names[1]}` has {len(right)}. They need one each for every row."
        )
    return left, right


def _reordered(first: "pd.Index[Any]", second: "pd.Index[Any]") -> bool:
    return len(first) == len(second) and not first.equals(second) and first.is_unique and bool(first.isin(second).all())


def actual_and_predicted(actual: Any, predicted: Any, name: str = "predicted") -> tuple[Floats, Floats]:
    """Outcomes and their predictions, without the rows whose outcome is missing. One number predicts every row."""
    if pd.api.types.is_number(predicted) or getattr(predicted, "shape", None) == ():
        actual = numbers(actual, "actual")
        predicted = np.full(len(actual), predicted)
    outcomes, predictions = side_by_side(actual, predicted, ("actual", name))
    known = ~np.isnan(outcomes)
    # Skipping these rows too would put SSE and SST on different rows, and so inflate PRE.
    if gaps := np.isnan(predictions[known]).sum():
        raise StatsError(
            f"`{name}` is missing for {gaps} of the rows. Drop the rows with missing values first, with `dropna()`."
        )
    return present(outcomes, "actual"), predictions[known]


def require_variation(values: Floats, name: str, statistic: str) -> None:
    if np.ptp(values) <= _ROUNDING * np.abs(values).max():
        raise StatsError(f"Every value of `{name}` is the same. With no variation, {statistic} is not defined.")


def table_of(data: Any) -> pd.DataFrame | None:
    if data is None or isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series) and data.name is not None:
        return data.to_frame()
    if not isinstance(data, dict):
        raise StatsError(f"`data` must be a table (a DataFrame), but it is of type {type(data).__name__}.")
    try:
        return pd.DataFrame([data] if all(map(pd.api.types.is_scalar, data.values())) else data)
    except ValueError:
        raise StatsError("The columns of `data` must all have the same number of values.") from None


def as_list(array: Any) -> list[Any]:
    """pandas is slow to list text that Arrow holds, which would show in a simulation."""
    held_by_arrow = getattr(array.dtype, "storage", None) == "pyarrow"
    return list(array.__arrow_array__().to_pylist() if held_by_arrow else array.tolist())


def count(value: Any, name: str) -> int:
    if not isinstance(value, int | float | np.integer | np.floating) or value < 1 or value % 1 != 0:
        raise StatsError(f"`{name}` must be a whole number, 1 or more.")
    return int(value)


def choice(value: Any, options: Iterable[Any], name: str) -> None:
    options = list(options)
    if value not in options:
        raise StatsError(f"`{name}` cannot be {value!r}. Choose from {', '.join(map(repr, options))}.")


def unknown_name(name: str, data: pd.DataFrame | None) -> StatsError:
    if data is None:
        return StatsError(f"There is no variable called `{name}`. If it is a column, give its table too, as `data`.")
    columns = [str(column) for column in data.columns]
    by_lowercase = {column.lower(): column for column in columns}
    if close := get_close_matches(name.lower(), by_lowercase, n=1):
        advice = f"Did you mean `{by_lowercase[close[0]]}`?"
    else:
        advice = f"Its columns are {', '.join(columns[:_NAMES_SHOWN])}{', ...' * (len(columns) > _NAMES_SHOWN)}."
    return StatsError(f"The data have no column called `{name}`. {advice}")
