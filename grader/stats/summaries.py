"""Summaries of one or two variables. Each takes values, or a formula and data. Missing values are left out."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from grader.stats.formulas import summary_formula
from grader.stats.inputs import (
    Floats,
    StatsError,
    choice,
    numbers,
    present,
    require_variation,
    side_by_side,
    table_of,
)
from grader.stats.tables import Row, TitledTable
from grader.stats.variables import Scope

Columns = list["pd.Series[Any]"]
_FAVSTATS = ["min", "Q1", "median", "Q3", "max", "mean", "sd", "n", "missing"]


def mean(x: Any, data: Any = None) -> Any:
    """The mean, as a float. `mean("y ~ group", data)` gives a Series with each group's."""
    return _summarise(x, data, np.mean, at_least=1)


def median(x: Any, data: Any = None) -> Any:
    """The middle value."""
    return _summarise(x, data, np.median, at_least=1)


def var(x: Any, data: Any = None) -> Any:
    """The sample variance, which divides by n - 1."""
    return _summarise(x, data, lambda values: np.var(values, ddof=1), at_least=2)


def sd(x: Any, data: Any = None) -> Any:
    """The sample standard deviation, which divides by n - 1."""
    return _summarise(x, data, lambda values: np.std(values, ddof=1), at_least=2)


def cor(x: Any, y: Any = None, *, data: Any = None) -> float:
    """Pearson's correlation, of `cor(x, y)` or `cor("y ~ x", data)`, over the rows that have both."""
    names = ("x", "y")
    if isinstance(x, str):
        subjects, groups = _variables(x, data if y is None else y)
        if len(both := subjects + groups) != 2:
            raise StatsError('A correlation is between two variables, like `cor("y ~ x", data)`.')
        (x, y), names = both, (str(both[0].name), str(both[1].name))
    pair = np.array(side_by_side(x, y, names))
    pair = pair[:, ~np.isnan(pair).any(axis=0)]
    for values, name in zip(pair, names, strict=True):
        require_variation(present(values, name, at_least=2), name, "a correlation")
    return float(np.corrcoef(pair).flat[1])


def favstats(x: Any, data: Any = None) -> Any:
    """min, Q1, median, Q3, max, mean, sd, n and missing: a Series or, for `"y ~ group"`, a row for each group."""
    values, name, groups = _subject(x, data)
    present(values, name)
    if not groups:
        return Row(_favstats(values), index=_FAVSTATS, name=name)
    grouped = _grouped(values, name, groups)
    table = TitledTable(
        [_favstats(part.to_numpy()) for _, part in grouped], index=grouped.size().index, columns=_FAVSTATS
    )
    return table.titled("", "A group needs two values to have an sd." if table["sd"].isna().any() else "")


def tally(x: Any, data: Any = None, format: str = "count", margins: bool = False) -> Any:
    """How often each value occurs: as a "count", "proportion" or "percent". `margins` adds totals.

    `"y ~ x"` gives a table with a column for each value of x, and proportions within each column. `"~ y + x"` gives
    the same table with proportions of the whole.
    """
    choice(format, ("count", "proportion", "percent"), "format")
    subjects, groups = _variables(x, data) if isinstance(x, str) else ([_column(_alone(x, data))], [])
    first, *others = subjects + groups
    if not len(first):
        raise StatsError("There is nothing to tally: the data have no rows.")
    counts: Any = first.groupby([first, *others], dropna=False, observed=bool(others)).size().rename(None)
    if others:
        counts = counts.unstack(list(range(1, len(others) + 1)), fill_value=0)
    if format != "count":
        counts = counts / (counts.sum() if groups else len(first)) * (100 if format == "percent" else 1)
    if margins:
        counts.index = counts.index.astype(object)
        counts.loc["Total"] = counts.sum()
        if others and (not groups or format == "count"):
            counts["Total"] = counts.sum(axis=1)
    return counts if others else counts.rename(format)


def _variables(formula: str, data: Any) -> tuple[Columns, Columns]:
    table = table_of(data)
    subjects, groups = summary_formula(formula, table)
    expressions = subjects + groups
    values = Scope().evaluate(expressions, table)
    columns = [_column(value).rename(each.text) for each, value in zip(expressions, values, strict=True)]
    return columns[: len(subjects)], columns[len(subjects) :]


def _column(values: Any) -> "pd.Series[Any]":
    if getattr(values, "ndim", 1) != 1 or not pd.api.types.is_list_like(values):
        raise StatsError('This needs one column of values, like `data["species"]`.')
    return pd.Series(list(values) if isinstance(values, set) else values).reset_index(drop=True)


def _alone(x: Any, data: Any) -> Any:
    if data is not None:
        raise StatsError(
            'Give one list or column, like `[1, 2, 3]`, or a formula in quotes and data, like `"y ~ x", data`.'
        )
    return x


def _subject(x: Any, data: Any) -> tuple[Floats, str, Columns]:
    if not isinstance(x, str):
        name = x.name if isinstance(x, pd.Series) and isinstance(x.name, str) else "x"
        return numbers(_alone(x, data), name), name, []
    subjects, groups = _variables(x, data)
    if len(subjects) != 1:
        raise StatsError('Summarise one variable at a time, like `"~ y"`, or by group, like `"y ~ group"`.')
    name = str(subjects[0].name)
    return numbers(subjects[0], name), name, groups


def _grouped(values: Floats, name: str, groups: Columns) -> Any:
    grouped = pd.Series(values, name=name).groupby(groups if len(groups) > 1 else groups[0], observed=True)
    if not grouped.ngroups:
        raise StatsError("There are no groups: the data are empty, or every row's group is missing.")
    return grouped


def _summarise(x: Any, data: Any, statistic: Callable[[Floats], Any], *, at_least: int) -> Any:
    values, name, groups = _subject(x, data)
    if not groups:
        return float(statistic(present(values, name, at_least=at_least)))
    grouped = _grouped(values, name, groups)
    results = [statistic(present(part, f"{name} in group {group}", at_least=at_least)) for group, part in grouped]
    return pd.Series(results, index=grouped.size().index, name=name)


def _favstats(values: Floats) -> list[Any]:
    known = values[~np.isnan(values)]
    centre = [*np.quantile(known, [0, 0.25, 0.5, 0.75, 1]), known.mean()] if len(known) else [np.nan] * 6
    return [*centre, known.std(ddof=1) if len(known) > 1 else np.nan, len(known), len(values) - len(known)]
