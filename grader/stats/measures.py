"""Measures of error, and of how much of it a model removes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from grader.stats.anova import gain_of
from grader.stats.fitting import as_linear_model, as_model, is_model
from grader.stats.inputs import (
    Floats,
    StatsError,
    actual_and_predicted,
    choice,
    count,
    present,
    require_variation,
)
from grader.stats.least_squares import LeastSquares
from grader.stats.models import GeneralizedModel, Model
from grader.stats.tables import TitledTable

Measure = Callable[[Floats, Floats], float]
_PSEUDO_KINDS = ("mcfadden", "mcfadden_adj", "cox_snell", "nagelkerke", "efron", "tjur", "count_adj", "deviance")


def sse(actual: Any, predicted: Any = None, *, data: Any = None) -> float:
    """The sum of squared errors, of `sse(actual, predicted)` or of a fitted model."""
    return float(np.sum(_errors(actual, predicted, data) ** 2))


def mse(actual: Any, predicted: Any = None, *, data: Any = None) -> float:
    """The mean squared error: SSE divided by n."""
    return float(np.mean(_errors(actual, predicted, data) ** 2))


def rmse(actual: Any, predicted: Any = None, *, data: Any = None) -> float:
    """The square root of MSE, which is in the outcome's own units."""
    return float(np.sqrt(mse(actual, predicted, data=data)))


def sst(actual: Any, data: Any = None) -> float:
    """The total sum of squares: the SSE of the empty model, which predicts the mean."""
    if is_model(actual):
        actual = as_model(actual, data).design.outcome
    elif data is not None:
        raise StatsError("`sst` needs only the actual values, because it measures them against their own mean.")
    values = present(actual, "actual")
    return float(np.var(values - values[0]) * len(values))


def ssm(model: Any, data: Any = None) -> float:
    """The model's sum of squares: the error that it removes, SST - SSE."""
    return as_linear_model(model, data, "SS Model").ess


def pre(
    actual: Any,
    predicted: Any = None,
    *,
    data: Any = None,
    baseline: Any = None,
    measure: Measure | None = None,
    predictor: str | None = None,
) -> float:
    """The proportional reduction in error: 1 - (error with the model) / (error without it).

    pre(model)                           against the empty model; also pre("y ~ x", data)
    pre(model, simpler)                  against a model nested in it
    pre(model, predictor="x")            against the model without that term
    pre(actual, predicted)               against the mean, or against the predictions in `baseline`
    pre(error_with, error_without)       of two amounts of variation, however they were measured

    `measure(actual, predicted)` replaces SSE as the measure of error.
    """
    if is_model(actual):
        if is_model(predicted):
            predicted, baseline = None, predicted
        model = as_model(actual, _either(predicted, data))
        if predictor is not None:
            if baseline is not None or measure is not None:
                raise StatsError("Give `predictor` by itself, without `baseline` or `measure`.")
            linear = as_linear_model(model, None, "The PRE of one predictor")
            linear.require_variation("PRE")
            return _reduction(linear.ssr, linear.ssr + gain_of(linear, predictor)[0])
        if isinstance(baseline, str):
            baseline = as_model(baseline, _either(predicted, data))
        return _pre_of_model(model, baseline, measure)
    if predictor is not None:
        raise StatsError("`predictor` names a term of a model, so it needs a fitted model.")
    if pd.api.types.is_number(actual) and pd.api.types.is_number(predicted):
        return _reduction(actual, predicted)
    outcomes, predictions = _pair(actual, predicted)
    if baseline is None:
        require_variation(outcomes, "actual", "PRE (R²)")
        without = np.full(len(outcomes), outcomes.mean())
    else:
        without = actual_and_predicted(actual, baseline, "baseline")[1]
    measure = measure or sse
    return _reduction(measure(outcomes, predictions), measure(outcomes, without))


def r_squared(actual: Any, predicted: Any = None, *, data: Any = None) -> float:
    """R² = 1 - SSE / SST, of `r_squared(actual, predicted)` or of a fitted model. It is 0 for the empty model."""
    if is_model(actual):
        return as_linear_model(actual, _either(predicted, data), "R²").rsquared
    return pre(*_pair(actual, predicted))


def eta_squared(actual: Any, predicted: Any = None, *, data: Any = None) -> float:
    """η², which is what R² is called when the predictors are groups."""
    return r_squared(actual, predicted, data=data)


def adj_r_squared(actual: Any, predicted: Any = None, p: int | None = None, *, data: Any = None) -> float:
    """1 - ((n - 1) SSE) / ((n - p) SST), where `p` counts the estimated parameters. A fitted model knows its own."""
    if is_model(actual):
        return as_linear_model(actual, _either(predicted, data), "Adjusted R²").rsquared_adj
    outcomes, predictions = _pair(actual, predicted)
    if p is None:
        raise StatsError("Adjusted R² also needs `p`, the number of parameters that were estimated. A line has `p=2`.")
    n = len(outcomes)
    if count(p, "p") >= n:
        raise StatsError(f"With {p} parameters and {n} rows, no degrees of freedom are left for adjusted R².")
    return 1 - (1 - pre(outcomes, predictions)) * (n - 1) / (n - p)


def pseudo_r_squared(model: Any, kind: str = "mcfadden") -> float:
    """A PRE for a logistic or Poisson model. The kinds differ in how they measure variation."""
    fitted = None if isinstance(model, str) else as_model(model)
    if not isinstance(fitted, GeneralizedModel):
        raise StatsError("Pseudo-R² is for a model fitted by `glm`. For a linear model, use `r_squared`.")
    choice(kind, _PSEUDO_KINDS, "kind")
    if kind in ("tjur", "count_adj") and fitted.family != "binomial":
        raise StatsError(f"The {kind!r} kind needs a yes-or-no outcome. For counts, try 'deviance' or 'mcfadden'.")
    y, n = fitted.design.outcome, fitted.nobs
    require_variation(y, fitted.outcome_name, "pseudo-R²")
    means = fitted.fittedvalues.to_numpy()
    match kind:
        case "mcfadden":
            return 1 - fitted.llf / fitted.llnull
        case "mcfadden_adj":
            return 1 - (fitted.llf - fitted.rank) / fitted.llnull
        case "cox_snell":
            return float(-np.expm1(2 * (fitted.llnull - fitted.llf) / n))
        case "nagelkerke":
            return pseudo_r_squared(fitted, "cox_snell") / float(-np.expm1(2 * fitted.llnull / n))
        case "efron":
            return pre(y, means)
        case "tjur":
            return float(means[y == 1].mean() - means[y == 0].mean())
        case "count_adj":
            return float(1 - np.sum((means >= 0.5) != y) / min(y.sum(), n - y.sum()))
        case _:
            return 1 - fitted.deviance / fitted.null_deviance


def compare_models(*models: Any, data: Any = None, **named: Any) -> pd.DataFrame:
    """A table of linear models of one outcome, from the highest adjusted R² to the lowest.

    Each row is labelled by its model's formula, or by its keyword, as in `compare_models(line=m1, curve=m2)`.
    """
    if models and isinstance(models[-1], pd.DataFrame):
        models, data = models[:-1], models[-1]
    if len(models) == 1 and isinstance(models[0], list | tuple):
        models = tuple(models[0])
    fits = [
        as_linear_model(model, data if isinstance(model, str) else None, "Adjusted R²")
        for model in (*models, *named.values())
    ]
    if not fits:
        raise StatsError("Give `compare_models` the models to compare, like `compare_models(model1, model2)`.")
    for fit in fits[1:]:
        _require_same_outcome(fits[0], fit)
        if fit.has_intercept != fits[0].has_intercept:
            raise StatsError("A model without an intercept measures R² from 0, so it cannot be ranked with the others.")
    labels = [fit.formula or f"model {place}" for place, fit in enumerate(fits[: len(models)], 1)]
    table = pd.DataFrame(
        [(fit.rank, fit.ssr, fit.rsquared, fit.rsquared_adj) for fit in fits],
        index=[*labels, *named],
        columns=["parameters", "SSE", "r_squared", "adj_r_squared"],
    )
    return TitledTable(table.sort_values("adj_r_squared", ascending=False, kind="stable"))


def _either(second: Any, data: Any) -> Any:
    """After a formula, the data come second, where predictions otherwise would."""
    return data if second is None else second


def _pair(actual: Any, predicted: Any) -> tuple[Floats, Floats]:
    if predicted is None:
        raise StatsError(
            "This needs both the actual values and the predicted ones, or else a fitted model. "
            "If the predictions come from a function, check that it has a `return`."
        )
    if is_model(predicted):
        raise StatsError("The second argument is a model, not its predictions. Use `predict(model)`.")
    return actual_and_predicted(actual, predicted)


def _errors(actual: Any, predicted: Any, data: Any) -> Floats:
    if is_model(actual):
        return as_model(actual, _either(predicted, data)).errors
    outcomes, predictions = _pair(actual, predicted)
    return outcomes - predictions


def _reduction(error_with: Any, error_without: Any) -> float:
    if not (0 <= error_with < np.inf and 0 <= error_without < np.inf):
        raise StatsError("An amount of error must be a number that is 0 or more.")
    if error_without == 0:
        raise StatsError("There is no error without the model, so there is none to reduce, and PRE is not defined.")
    return float(1 - error_with / error_without)


def _pre_of_model(model: Model, baseline: Any, measure: Measure | None) -> float:
    if is_model(baseline):
        simpler = as_model(baseline)
        _require_nested(model, simpler)
        require_variation(model.design.outcome, model.outcome_name, "PRE")
        if measure is None:
            return _reduction(model.deviance, simpler.deviance)
        baseline = simpler.fittedvalues
    if baseline is not None or measure is not None:
        return pre(model.outcome, model.fittedvalues, baseline=baseline, measure=measure)
    model.require_predictor("PRE")
    return pseudo_r_squared(model, "deviance") if isinstance(model, GeneralizedModel) else r_squared(model)


def _require_same_outcome(first: Model, second: Model) -> None:
    if first.nobs != second.nobs:
        raise StatsError(
            f"One model was fitted to {first.nobs} rows and another to {second.nobs}, so they cannot be compared. "
            "Drop the rows with missing values first, with `dropna()`, and fit each model to what is left."
        )
    if not np.array_equal(first.design.outcome, second.design.outcome):
        raise StatsError("Models can be compared only when they predict the same outcome for the same rows.")


def _require_nested(model: Model, simpler: Model) -> None:
    _require_same_outcome(model, simpler)
    if (model.family, model.link) != (simpler.family, simpler.link):
        raise StatsError("These models are of different families, so their errors are not measured in the same way.")
    both = LeastSquares(np.hstack([model.exog, simpler.exog]), model.design.outcome, model.design.intercept)
    if max(both.kept) >= model.exog.shape[1]:
        raise StatsError(
            "The second model must be a simpler version of the first, with some of its terms left out. "
            "Swap them or, if neither contains the other, use `compare_models`."
        )
