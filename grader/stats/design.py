"""Turns a formula and data into a matrix of numbers, by R's rules.

formulaic parses the formula. The matrix is filled here, because formulaic's own builder takes several times as long as
the whole fit, and a shuffle test builds a thousand.
"""

from dataclasses import dataclass
from itertools import compress
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from grader.stats.formulas import Formula, column_names, model_formula
from grader.stats.inputs import Floats, StatsError, as_list, numbers, table_of
from grader.stats.variables import Scope

MAX_COEFFICIENTS = 2000
INTERCEPT = "Intercept"
_NUMERIC = ("integer", "integer-na", "floating", "mixed-integer-float", "decimal")


@dataclass(frozen=True)
class Variable:
    """A predictor's values: numbers, or positions in `levels` when it is categorical."""

    values: NDArray[Any]
    missing: NDArray[np.bool_]
    levels: list[Any] | None = None

    def rows(self, keep: NDArray[np.bool_]) -> "Variable":
        return Variable(self.values[keep], self.missing[keep], self.levels)


@dataclass(frozen=True)
class Recipe:
    """How to code new rows as the fitted ones were."""

    formula: Formula
    scope: Scope
    variables: dict[str, Variable]

    def rows_of(self, data: Any) -> pd.DataFrame:
        """New rows from a table, a dict, one row of a table, or bare values of a model's only predictor."""
        predictors = self.formula.predictors
        if isinstance(data, pd.Series) and any(each.text in data.index for each in predictors):
            data = data.to_dict()
        elif len(predictors) == 1 and predictors[0].code is None and not isinstance(data, pd.DataFrame | dict):
            data = {predictors[0].text: data}
        table = table_of(data)
        assert table is not None
        return table

    def matrix_for(self, data: pd.DataFrame) -> Floats:
        values = self.scope.evaluate(self.formula.predictors, data)
        if values and len(values[0]) != len(data):
            raise StatsError(f"The new data need a column for `{self.formula.predictors[0].text}`.")
        variables = {
            name: _coded_like(fitted, value, name)
            for (name, fitted), value in zip(self.variables.items(), values, strict=True)
        }
        matrix = _fill(self.formula, variables, len(data))[0]
        for variable in variables.values():
            matrix[variable.missing] = np.nan
        return matrix


@dataclass(frozen=True)
class Design:
    """The complete rows of a model's data, as numbers."""

    outcome_name: str
    outcome: Floats
    matrix: Floats
    columns: list[str]
    terms: dict[str, list[int]]  # the columns of each term but the intercept
    intercept: int | None  # its column
    rows: "pd.Index[Any]"
    dropped: int = 0
    recipe: Recipe | None = None  # None for a model that statsmodels fitted
    coded_outcome: bool = False  # whether the 0s and 1s stand for two named categories


def build(text: str, data: Any, *, binary: bool = False) -> Design:
    """With `binary`, the outcome may be two categories, of which the second counts as 1."""
    if not isinstance(text, str):
        raise StatsError('The formula comes first, and goes in quotes, like "outcome ~ predictor".')
    table = table_of(data)
    formula, scope = model_formula(text, column_names(table)), Scope()
    raw_outcome, *values = scope.evaluate((formula.outcome, *formula.predictors), table)
    scope.closed = True
    name = formula.outcome.text
    outcome = _zeros_and_ones(raw_outcome, name) if binary else _quantity(raw_outcome, name)
    variables = {
        each.text: variable_of(value, each.text) for each, value in zip(formula.predictors, values, strict=True)
    }
    rows = _row_labels(raw_outcome, table)

    missing = np.isnan(outcome)
    for variable in variables.values():
        missing |= variable.missing
    dropped = int(np.count_nonzero(missing))
    if dropped == len(outcome):
        raise StatsError("There are no rows to fit. The data are empty, or every row is missing one of the variables.")
    if dropped:
        outcome, rows = outcome[~missing], rows[~missing]
        variables = {name: variable.rows(~missing) for name, variable in variables.items()}
    variables = {name: _without_empty_groups(variable, name) for name, variable in variables.items()}

    matrix, columns, terms = _fill(formula, variables, len(outcome))
    intercept, recipe = 0 if formula.has_intercept else None, Recipe(formula, scope, variables)
    coded = binary and variable_of(raw_outcome, name).levels not in (None, [False, True], [0, 1])
    return Design(name, outcome.copy(), matrix, columns, terms, intercept, rows, dropped, recipe, coded)


def _row_labels(outcome: Any, table: pd.DataFrame | None) -> "pd.Index[Any]":
    if table is not None and len(table) == len(outcome):
        return table.index
    return outcome.index if isinstance(outcome, pd.Series) else pd.RangeIndex(len(outcome))


def _quantity(values: Any, name: str) -> Floats:
    try:
        return numbers(values, name)
    except StatsError:
        if variable_of(values, name).levels is None:
            raise
    raise StatsError(
        f"The outcome `{name}` holds categories, but this model needs numbers. The outcome goes on the left of the `~`."
    )


def _zeros_and_ones(values: Any, name: str) -> Floats:
    variable = variable_of(values, name)
    if variable.levels is None:
        outcome = numbers(values, name)
    else:
        outcome = np.where(variable.missing, np.nan, variable.values)
        if len(used := np.unique(outcome[~variable.missing])) == 2:
            outcome = np.where(variable.missing, np.nan, outcome == used[1])
    if not np.isin(outcome[~variable.missing], (0, 1)).all():
        raise StatsError(
            f"A logistic model needs an outcome of 0s and 1s, or of two categories. `{name}` is neither. "
            'For counts, add `family="poisson"`.'
        )
    return outcome


def variable_of(values: Any, name: str) -> Variable:
    if getattr(values, "ndim", 1) == 2:
        matrix = np.column_stack([numbers(column, name) for column in np.asarray(values).T])
        return Variable(matrix, np.isnan(matrix.sum(axis=1)))
    if not isinstance(values, pd.Series | np.ndarray):
        values = pd.Series(values)
    array = getattr(values, "values", values)
    if isinstance(array, pd.Categorical):
        return Variable(array.codes, array.codes < 0, array.categories.tolist())
    if array.dtype.kind in "iufmMc" or (array.dtype == object and pd.api.types.infer_dtype(array) in _NUMERIC):
        floats = numbers(array, name)
        return Variable(floats, np.isnan(floats))
    codes, levels = pd.factorize(array)
    return _sorted_groups(codes, as_list(levels))


def _sorted_groups(codes: NDArray[Any], levels: list[Any]) -> Variable:
    order = sorted(range(len(levels)), key=lambda code: str(levels[code]))
    # The extra place at the end keeps the code for a missing value, -1.
    places = np.full(len(levels) + 1, -1)
    places[order] = range(len(levels))
    return Variable(places[codes], codes < 0, [levels[code] for code in order])


def _without_empty_groups(variable: Variable, name: str) -> Variable:
    if variable.levels is None:
        return variable
    used = np.bincount(variable.values, minlength=len(variable.levels)) > 0
    levels = list(compress(variable.levels, used))
    if len(levels) < 2:
        raise StatsError(f"`{name}` has only one group in these rows, so there are no groups to compare.")
    if len(levels) == len(used):
        return variable
    return Variable((used.cumsum() - 1)[variable.values], variable.missing, levels)


def _coded_like(fitted: Variable, values: Any, name: str) -> Variable:
    if fitted.levels is None:
        variable = variable_of(values, name)
        if variable.levels is None:
            return variable
        floats = numbers(values, name)
        return Variable(floats, np.isnan(floats))
    groups = pd.Series(values).astype(object)
    codes = pd.Index(fitted.levels, dtype=object).get_indexer(pd.Index(groups))
    if len(unseen := groups[(codes < 0) & groups.notna()]):
        raise StatsError(f"The model has never seen the group {unseen.iloc[0]!r} of `{name}`, so it cannot predict it.")
    return Variable(codes, codes < 0, fitted.levels)


def _fill(
    formula: Formula, variables: dict[str, Variable], rows: int
) -> tuple[Floats, list[str], dict[str, list[int]]]:
    names, columns = ([INTERCEPT], [np.ones(rows)]) if formula.has_intercept else ([], [])
    terms: dict[str, list[int]] = {}
    spanned: list[set[str]] = [set()] if formula.has_intercept else []
    for term in formula.terms:
        # A variable's first group is left out when an earlier term already covers the rest of this one.
        contrasts = [_is_spanned(set(term) - {name}, spanned, variables) for name in term]
        labels = [_labels(name, variables[name], contrast) for name, contrast in zip(term, contrasts, strict=True)]
        if len(names) + prod(map(len, labels)) > MAX_COEFFICIENTS:
            raise StatsError(
                f"With `{':'.join(term)}`, the model would need more than {MAX_COEFFICIENTS} coefficients. "
                "Is a column of names, or of numbers stored as text, being used as groups?"
            )
        term_names, term_columns = labels[0], _columns(variables[term[0]], contrasts[0])
        for name, contrast, more in zip(term[1:], contrasts[1:], labels[1:], strict=True):
            term_names = [f"{left}:{right}" for right in more for left in term_names]
            term_columns = [left * right for right in _columns(variables[name], contrast) for left in term_columns]
        terms[":".join(term)] = list(range(len(names), len(names) + len(term_names)))
        names += term_names
        columns += term_columns
        spanned.append(set(term))
    return np.array(columns, dtype=float).T, names, terms


def _is_spanned(rest: set[str], earlier: list[set[str]], variables: dict[str, Variable]) -> bool:
    """Whether an earlier term is `rest`, or `rest` split into groups, whose columns add up to it."""
    return any(rest <= term and all(variables[name].levels for name in term - rest) for term in earlier)


def _labels(name: str, variable: Variable, contrast: bool) -> list[str]:
    if variable.levels is not None:
        return [f"{name}[{'T.' * contrast}{level}]" for level in variable.levels[contrast:]]
    return [name] if variable.values.ndim == 1 else [f"{name}[{i + 1}]" for i in range(variable.values.shape[1])]


def _columns(variable: Variable, contrast: bool) -> list[NDArray[Any]]:
    if variable.levels is not None:
        return [variable.values == code for code in range(contrast, len(variable.levels))]
    return [variable.values] if variable.values.ndim == 1 else list(variable.values.T)
