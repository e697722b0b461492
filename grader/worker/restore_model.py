"""A recorded model as an object for the solution's later steps to run on. No formula is ever evaluated."""

import re
import sys
import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np

from grader.evidence.floats import Floats, unpack
from grader.evidence.models import LINEAR, Model

_INTERCEPTS = ("Intercept", "const")
_INVERSE_LINKS: dict[str, Any] = {"identity": lambda x: x, "log": np.exp, "logit": lambda x: 1 / (1 + np.exp(-x))}
_COLUMN = re.compile(r"(?:(?:C|factor)\((?P<wrapped>\w+)[^\[]*\)|(?P<name>[^\[]+))(?:\[(?:T\.)?(?P<level>.*)\])?")


def restore_model(model: Model) -> object:
    """It has statsmodels' attributes, and scikit-learn's for a linear fit. What was not recorded is left out."""
    if not (model.coefficients and model.predictions and model.outcome):
        return SimpleNamespace()
    import pandas as pd

    index = pd.Index(unpack(model.row_labels).astype(int)) if model.row_labels else None
    outcome = pd.Series(unpack(model.outcome), index, name=model.outcome_name or "y", copy=True)
    params = pd.Series(unpack(model.coefficients), model.columns, copy=True)
    stand_in = None
    if model.design and not model.penalised:
        design = pd.DataFrame(unpack(model.design).reshape(model.rows, -1), index, list(model.columns), copy=True)
        with warnings.catch_warnings(action="ignore"):
            stand_in = _refitted(model, outcome, design)
    if stand_in is None:
        stand_in = _plain(model, outcome, params)

    def predict(exog: Any = None) -> Any:
        if exog is None:
            return unpack(model.predictions).copy()
        linear = _design_for(exog, model.columns) @ params.to_numpy()
        inverse = _INVERSE_LINKS[model.family.partition("/")[2]]
        return pd.Series(inverse(linear), exog.index if isinstance(exog, pd.DataFrame) else None)

    is_intercept = params.index.isin(_INTERCEPTS)
    stand_in.predict = predict
    stand_in.coef_, stand_in.intercept_ = params[~is_intercept].to_numpy(), params[is_intercept].sum()
    if model.family == LINEAR:
        stand_in.score = lambda X, y: 1 - np.sum((np.ravel(y) - predict(X).to_numpy()) ** 2) / (np.var(y) * len(y))
    return stand_in


def _refitted(model: Model, outcome: Any, design: Any) -> Any:
    """The same fit, by a library that the solution has loaded, so that the library's functions accept it."""
    distribution, _, link = model.family.partition("/")
    regression = sys.modules.get("statsmodels.regression.linear_model")
    generalised = sys.modules.get("statsmodels.genmod.generalized_linear_model")
    weights = unpack(model.weights) if model.weights else None
    if model.family == LINEAR and regression:
        return (regression.OLS(outcome, design) if weights is None else regression.WLS(outcome, design, weights)).fit()
    if model.family == LINEAR and weights is None and (stats := sys.modules.get("grader.stats.models")):
        intercept = next((place for place, name in enumerate(model.columns) if name in _INTERCEPTS), None)
        terms: dict[str, list[int]] = {}
        for place, name in enumerate(model.columns):
            if place != intercept:
                terms.setdefault(re.sub(r"\[.*?\]", "", name), []).append(place)
        arrays = outcome.to_numpy(), design.to_numpy()
        columns = stats.Design(outcome.name, *arrays, list(model.columns), terms, intercept, outcome.index)
        return stats.LinearModel(columns, None)
    if generalised and (distribution, link) in (("binomial", "logit"), ("poisson", "log")):
        family = getattr(generalised.families, distribution.title())()
        result = generalised.GLM(outcome, design, family, var_weights=weights).fit()
        result.prsquared = 1 - result.llf / result.llnull
        return result
    return None


def _plain(model: Model, outcome: Any, params: Any) -> SimpleNamespace:
    fitted = outcome * 0 + unpack(model.predictions)
    ssr = ((outcome - fitted) ** 2).sum()
    total = ((outcome - outcome.mean() * model.intercept) ** 2).sum()
    return SimpleNamespace(
        params=params,
        fittedvalues=fitted,
        resid=outcome - fitted,
        ssr=ssr,
        rsquared=1 - ssr / total,
        nobs=model.rows,
        df_model=model.rank - model.intercept,
        df_resid=model.rows - model.rank,
    )


def _design_for(rows: Any, columns: tuple[str, ...]) -> Floats:
    """New rows, by the columns' names where those are variables, levels and their products; else by position."""
    import pandas as pd

    table = pd.DataFrame(rows)
    try:
        return np.column_stack(
            [np.prod([_factor(table, part) for part in name.split(":")], axis=0) for name in columns]
        )
    except KeyError:
        if isinstance(rows, pd.DataFrame) and "x1" not in columns:
            raise
        values = table.to_numpy(float)
        return values if values.shape[1] == len(columns) else np.column_stack([np.ones(len(values)), values])


def _factor(table: Any, name: str) -> Any:
    if name in _INTERCEPTS:
        return np.ones(len(table))
    if name in table or not (parts := _COLUMN.fullmatch(name)):
        return table[name].to_numpy(float)
    column = table[parts["wrapped"] or parts["name"]]
    return (column.astype(str) == parts["level"]).to_numpy(float)
