"""What each column of a dataset is for, which decides whether its twin may differ."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEW = 12  # The most distinct values that a column of categories has.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|#")
_ID_ENDINGS = frozenset({"id", "key", "code", "no", "nr", "number", "index", "zip", "zipcode", "fips", "phone", "#"})
_ID_NAMES = re.compile(
    r"unnamed: \d+|rownames|row|obs|case|subject|participant|respondent|student|patient|person|trial|rank|"
    r"(student|user|subject|customer|order|item)id|year|yr|quarter|month|week|weekday|day|date|hour|minute|timestamp"
)


class Role(Enum):
    MEASURE = auto()  # Numbers to do arithmetic on.
    CODE = auto()  # A few numbers that stand for groups.
    LABEL = auto()  # A few words that stand for groups.
    FIXED = auto()  # Ids, years, dates and free text.


@dataclass(frozen=True)
class Column:
    """A column as its distinct values and, for each row, a position among them (-1 where it is missing)."""

    values: NDArray[Any]
    positions: NDArray[np.intp]
    role: Role
    is_key: bool = False  # Another dataset joins on it.

    @property
    def groups_rows(self) -> bool:
        return self.is_key or self.role in (Role.CODE, Role.LABEL)


def describe(frames: Mapping[str, pd.DataFrame]) -> dict[str, list[Column]]:
    keys = _shared_keys(frames)
    return {
        name: [_describe(series, (name, label) in keys, frame.shape[1] == 1) for label, series in frame.items()]
        for name, frame in frames.items()
    }


def _describe(series: "pd.Series[Any]", is_key: bool, alone: bool) -> Column:
    try:
        positions, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # Cells that hold lists, as Parquet allows.
        return Column(np.empty(0), np.full(len(series), -1), Role.FIXED)
    values = np.asarray(distinct)
    if series.dtype.kind in "iuf":
        filled = int(np.count_nonzero(positions >= 0))
        numbers = values.astype(float)
        too_long = series.dtype.kind != "f" and (np.abs(numbers) >= 2**53).any()  # For a float, and so for a count.
        role = Role.FIXED if is_key or too_long else _role_of_numbers(str(series.name), numbers, filled, alone)
    elif len(values) > FEW or series.dtype.kind in "mMc":
        role = Role.FIXED
    else:
        role = Role.LABEL if all(isinstance(value, str) for value in values) else Role.CODE
    return Column(values, positions, role, is_key)


def _role_of_numbers(name: str, values: NDArray[np.float64], filled: int, alone: bool) -> Role:
    if len(values) < 2:
        return Role.FIXED
    if np.array_equal(values, values.round()):
        words = _WORD.findall(name)
        named_as_id = _ID_NAMES.fullmatch(name.lower()) or (words and words[-1].lower() in _ID_ENDINGS)
        earliest = 1000 if "year" in name.lower() else 1900
        row_numbers = len(values) == filled >= 20 and (np.diff(values) == 1).all()
        if not alone and (named_as_id or row_numbers or (earliest <= values.min() and values.max() <= 2100)):
            return Role.FIXED
        if len(values) == 2 and values.min() == 0 and values.max() == 1:
            return Role.CODE
    return Role.CODE if len(values) <= min(FEW, filled / 3) else Role.MEASURE


def _shared_keys(frames: Mapping[str, pd.DataFrame]) -> set[tuple[str, Hashable]]:
    """Columns of one name in two datasets, where one lists each value once and the other mostly draws on those."""
    keys: set[tuple[str, Hashable]] = set()
    for (name, frame), (other_name, other) in permutations(frames.items(), 2):
        if not (frame.columns.is_unique and other.columns.is_unique):
            continue
        for label in frame.columns.intersection(other.columns):
            listed, used = frame[label].dropna(), other[label].dropna()
            if _can_be_key(listed) and _can_be_key(used) and listed.is_unique and used.isin(listed).mean() >= 0.75:
                keys |= {(name, label), (other_name, label)}
    return keys


def _can_be_key(series: "pd.Series[Any]") -> bool:
    if series.dtype.kind == "f":
        return bool((series % 1 == 0).all())
    return pd.api.types.infer_dtype(series) in ("integer", "string", "categorical", "datetime64", "date")
