"""Fits models, and takes in the ones that statsmodels fitted."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from grader.stats.design import Design, build
from grader.stats.inputs import StatsError, choice, require_variation
from grader.stats.least_squares import LeastSquares
from grader.stats.models import GeneralizedModel, LinearModel, Model

_FAMILIES = ("binomial", "poisson", "gaussian")
_FAMILY_OF_STATSMODELS = {"OLS": "gaussian", "Logit": "binomial", "Probit": "binomial", "Poisson": "poisson"}


def lm(formula: str, data: Any = None) -> LinearModel:
    """Fit a linear model by least squares, as in `lm("height ~ age + sex", data)`. Incomplete rows are left out."""
    return LinearModel(build(formula, data), formula)


def glm(formula: str, data: Any = None, family: str = "binomial") -> Model:
    """Fit a logistic model of a yes-or-no outcome or, with `family="poisson"`, a model of counts."""
    family = family.lower() if isinstance(family, str) else family
    choice(family, _FAMILIES, "family")
    if family == "gaussian":
        return lm(formula, data)
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    design = build(formula, data, binary=family == "binomial")
    name, outcome = design.outcome_name, design.outcome
    require_variation(outcome, name, "the model")
    if (outcome < 0).any() or (outcome % 1).any():
        raise StatsError(f"A Poisson model needs counts (0, 1, 2 and so on), but `{name}` has other values.")
    kept = LeastSquares(design.matrix, outcome, design.intercept).kept
    distribution = families.Binomial() if family == "binomial" else families.Poisson()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The two faults that it warns of are explained below.
        result = GLM(outcome, design.matrix[:, kept], family=distribution).fit(tol=1e-10, rtol=1e-13)
        model = GeneralizedModel(design, formula, result, family, distribution.link, kept)
    if family == "binomial" and np.abs(model.errors).max() < 1e-6:
        raise StatsError(
            f"The predictors separate the two values of `{name}` perfectly, so there are no best coefficients: "
            "larger ones always fit better. Use more rows or fewer predictors."
        )
    if not result.converged:
        raise StatsError("The search for the best coefficients did not settle. Use more rows or fewer predictors.")
    return model


def is_from_statsmodels(value: Any) -> bool:
    return type(value).__module__.startswith("statsmodels.")


def is_model(value: Any) -> bool:
    """Whether `as_model` is meant for this value."""
    return isinstance(value, Model) or is_from_statsmodels(value) or (isinstance(value, str) and "~" in value)


def as_model(model: Any, data: Any = None) -> Model:
    """One of our models, from one of ours, a formula or statsmodels' fitted result."""
    if isinstance(model, str):
        return lm(model, data)
    if not is_model(model):
        raise StatsError('This needs a fitted model, like `lm("outcome ~ predictor", data)`, or a formula and data.')
    if data is not None:
        raise StatsError("A fitted model already has its data, so give the model alone.")
    return model if isinstance(model, Model) else _adopt(model)


def as_linear_model(model: Any, data: Any, statistic: str) -> LinearModel:
    fitted = as_model(model, data)
    if not isinstance(fitted, LinearModel):
        raise StatsError(f"{statistic} is for linear models. For a logistic or Poisson model, use `pseudo_r_squared`.")
    return fitted


def _adopt(result: Any) -> Model:
    if not hasattr(result, "params"):
        raise StatsError("This statsmodels model has not been fitted yet. Add `.fit()` after it.")
    from statsmodels.genmod.families import links

    source = result.model
    kind = type(source).__name__
    family = type(source.family).__name__.lower() if kind == "GLM" else _FAMILY_OF_STATSMODELS.get(kind, "")
    link = source.family.link if kind == "GLM" else getattr(source, "link", links.Log())
    weighted = any(np.any(getattr(source, name, 1) != 1) for name in ("freq_weights", "var_weights", "n_trials"))
    offset = any(getattr(source, name, None) is not None for name in ("offset", "exposure"))
    curved = kind == "GLM" and family == "gaussian" and type(link).__name__.lower() != "identity"
    if family not in _FAMILIES or weighted or offset or curved or not hasattr(result, "bse"):
        raise StatsError(
            "Of statsmodels' models, this takes least-squares, logistic and Poisson fits, without weights, "
            "offsets or penalties."
        )
    design, formula = _design_of(source), getattr(source, "formula", None)
    if family == "gaussian":
        return LinearModel(design, formula)
    kept = list(range(len(design.columns)))
    return GeneralizedModel(design, formula, result, family, link, kept)


def _design_of(source: Any) -> Design:
    matrix, names = np.asarray(source.exog, dtype=float), [str(name) for name in source.exog_names]
    ones = np.flatnonzero((matrix == 1).all(axis=0))
    intercept = int(ones[0]) if len(ones) else None
    # statsmodels 0.15 renamed design_info. A model made from arrays has neither, and each column is a term.
    spec = getattr(source.data, "model_spec", None) or getattr(source.data, "design_info", None)
    slices = getattr(spec, "term_name_slices", None) or getattr(spec, "term_slices", None)
    slices = slices or {name: slice(place, place + 1) for place, name in enumerate(names)}
    terms = {str(name): list(range(len(names)))[part] for name, part in slices.items()}
    terms = {name: columns for name, columns in terms.items() if columns != [intercept]}
    rows = pd.RangeIndex(len(matrix)) if source.data.row_labels is None else source.data.row_labels
    return Design(str(source.endog_names), np.asarray(source.endog, dtype=float), matrix, names, terms, intercept, rows)
