"""What a fitted model says. Each function takes a model, or a formula and data to fit one to."""

from typing import Any

import numpy as np
import pandas as pd

from grader.stats.fitting import as_model, is_from_statsmodels
from grader.stats.inputs import StatsError
from grader.stats.tables import TitledTable


def b0(model: Any, data: Any = None) -> float:
    """The first coefficient: the intercept, or the mean of the first group."""
    return _coefficient(model, data, 0)


def b1(model: Any, data: Any = None) -> float:
    """The second coefficient: the slope, or the second group's mean minus the first's."""
    return _coefficient(model, data, 1)


def b(model: Any, data: Any = None) -> "pd.Series[float]":
    """Every coefficient that could be estimated."""
    return as_model(model, data).params.dropna()


def predict(model: Any, data: Any = None, *, newdata: Any = None) -> "pd.Series[float]":
    """The prediction for each row that the model was fitted to, or for each row of new `data` (R's `newdata`)."""
    if isinstance(model, str):
        return as_model(model, data).predict(newdata)
    fitted, data = as_model(model), data if newdata is None else newdata
    if data is not None and is_from_statsmodels(model):
        return pd.Series(model.predict(data))
    return fitted.predict(data)


def resid(model: Any, data: Any = None) -> "pd.Series[float]":
    """Each row's actual value minus its predicted one."""
    return as_model(model, data).resid


def confint(model: Any, data: Any = None, level: float = 0.95) -> pd.DataFrame:
    """A confidence interval for each coefficient, in the columns `lower` and `upper`."""
    if isinstance(data, int | float):
        data, level = None, data
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise StatsError("`level` must be between 0 and 1. For a 95% interval, write `level=0.95`.")
    fitted = as_model(model, data)
    # statsmodels' own limits honour its robust standard errors.
    limits = (model if is_from_statsmodels(model) else fitted).conf_int(1 - level)
    table = TitledTable(np.asarray(limits), index=fitted.design.columns, columns=["lower", "upper"])
    return table.titled(f"{100 * level:g}% confidence intervals")


def _coefficient(model: Any, data: Any, place: int) -> float:
    fitted = as_model(model, data)
    if place >= len(fitted.estimates):
        raise StatsError("This model has only one coefficient, `b0`. For a `b1`, put a predictor after the `~`.")
    if np.isnan(estimate := fitted.estimates[place]):
        raise StatsError(
            f"`b{place}` cannot be estimated, because `{fitted.design.columns[place]}` has the same value in every row."
        )
    return float(estimate)
