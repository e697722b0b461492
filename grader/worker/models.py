"""Records a model from statsmodels, scikit-learn or grader.stats in one form."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.evidence.floats import Floats, is_usable, pack
from grader.evidence.models import LINEAR, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Model
from grader.worker import estimators
from grader.worker.model_summaries import watch_summaries
from grader.worker.restore_model import restore_model

__all__ = ["record_model", "restore_model", "watch_fits"]

_FAMILIES = {
    "OLS": LINEAR,
    "WLS": LINEAR,
    "GLS": LINEAR,
    "Logit": "binomial/logit",
    "Probit": "binomial/probit",
    "Poisson": "poisson/log",
}


def watch_fits() -> None:
    """Has scikit-learn and statsmodels keep what recording needs, and they would otherwise drop."""
    estimators.watch_fits()
    watch_summaries()


def record_model(obj: object) -> Model | None:
    """None for anything but a model, and for a model too broken to read."""
    library = str(type(obj).__module__)
    record: Callable[[Any], Model | None]
    if library.startswith("statsmodels."):
        record = _from_statsmodels
    elif library.startswith("grader.stats."):
        record = _from_stats
    elif estimators.is_estimator(obj):
        record = _from_estimator
    else:
        return None
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return record(obj)
    except (ArithmeticError, AttributeError, LookupError, NotImplementedError, TypeError, ValueError):
        return None


def _from_statsmodels(obj: Any) -> Model | None:
    fitted = hasattr(obj, "params")
    model = getattr(obj, "model", None) if fitted else obj
    base = sys.modules.get("statsmodels.base.model")
    if base is None or not isinstance(model, base.Model):
        return None
    source: Any = model
    family = _FAMILIES.get(type(source).__name__, type(source).__name__)
    if family == "GLM":
        family = f"{type(source.family).__name__}/{type(source.family.link).__name__}".lower()
    predictions = None
    if fitted:
        predictions = source.predict(np.asarray(obj.params)) if "/" in family else getattr(obj, "fittedvalues", None)
    names = source.endog_names
    weights = getattr(source, "weights", None) if type(source).__name__ == "WLS" else None
    if hasattr(source, "var_weights"):
        weights = source.var_weights * source.freq_weights
    has_design = source.exog is not None
    return _model(
        fitted=fitted,
        family=family,
        outcome=source.endog,
        outcome_name=names if isinstance(names, str) else str(names[0]).partition("[")[0],
        coded_outcome=not isinstance(names, str) and "[" in str(names[0]),
        predictions=predictions,
        design=source.exog if has_design else np.empty((len(source.endog), 0)),
        columns=source.exog_names if has_design else (),
        coefficients=obj.params if fitted else None,
        weights=weights,
        index=source.data.row_labels,
        penalised="Regularized" in type(obj).__name__ or type(obj).__name__.startswith("L1"),
    )


def _from_stats(obj: Any) -> Model | None:
    if not hasattr(type(obj), "fittedvalues"):
        return None
    outcome = obj.outcome
    return _model(
        fitted=True,
        family=f"{obj.family}/{obj.link}",
        outcome=outcome,
        outcome_name=obj.outcome_name,
        coded_outcome=obj.design.coded_outcome,
        predictions=obj.fittedvalues,
        design=obj.exog,
        columns=obj.design.columns,
        coefficients=obj.estimates,
        weights=None,
        index=outcome.index,
    )


def _from_estimator(estimator: Any) -> Model:
    family, last = estimators.family_of(estimator), estimators.final_step(estimator)
    training = estimators.training_data(estimator)
    options: dict[str, Any] = {
        "penalised": estimators.is_penalised(estimator),
        "settings": estimators.settings_of(estimator),
        "steps": estimators.earlier_steps(estimator),
    }
    if training is None:
        return Model(estimators.is_fitted(estimator), family, **options)
    features, target, weights = training
    inputs = estimators.transformed(estimator, features)
    design = _numeric(inputs)
    columns = list(getattr(inputs, "columns", [f"x{place + 1}" for place in range(design.shape[1])]))
    coefficients = np.ravel(last.coef_) if "/" in family else None
    if coefficients is not None and last.fit_intercept:
        design, columns = np.column_stack([np.ones(len(design)), design]), ["Intercept", *columns]
        coefficients = np.append(last.intercept_, coefficients)
    outcome = predictions = None
    if target is not None:
        outcome = np.ravel(target) == last.classes_[1] if family == "binomial/logit" else target
    if family == "binomial/logit":
        predictions = estimator.predict_proba(features)[:, 1]
    elif "/" in family:
        predictions = estimator.predict(features)
    return _model(
        fitted=True,
        family=family,
        outcome=outcome,
        outcome_name=str(getattr(target, "name", None) or ""),
        coded_outcome=target is not None and np.asarray(target).dtype.kind in "OUST",
        predictions=predictions,
        design=design,
        columns=columns,
        coefficients=coefficients,
        weights=weights,
        index=getattr(features, "index", None),
        **options,
    )


def _model(
    *,
    outcome: Any,
    predictions: Any,
    design: Any,
    columns: Any,
    coefficients: Any,
    weights: Any,
    index: Any,
    **facts: Any,
) -> Model:
    matrix = _numeric(design)
    rows, width = matrix.shape
    if weights is not None and np.ptp(np.asarray(weights, float)) == 0:
        weights = None
    if getattr(getattr(index, "dtype", None), "kind", "") != "i":
        index = None
    runs = [_per_row(values, rows) for values in (outcome, predictions, weights, index)]
    fingerprints = _fingerprints(matrix, runs[0])
    if rows > MAX_ROWS:
        order = np.lexsort([np.arange(rows), *(run for run in runs[1::-1] if len(run))])
        runs = [run[order[:: -(-rows // MAX_ROWS)]] if len(run) else run for run in runs]
    named = width <= MAX_COLUMNS and len(columns) == width
    estimates = np.ravel(coefficients).astype(float) if named and coefficients is not None else np.empty(0)
    rank, intercept = _rank_and_intercept(matrix)
    return Model(
        rows=rows,
        rank=rank,
        intercept=intercept,
        outcome=pack(runs[0]),
        predictions=pack(runs[1]),
        weights=pack(runs[2]),
        row_labels=pack(runs[3]),
        columns=tuple(map(str, columns)) if named else (),
        design=pack(matrix) if named and rows <= MAX_ROWS and matrix.size <= MAX_CELLS else b"",
        fingerprints=pack(fingerprints),
        coefficients=pack(_cleaned(estimates)) if len(estimates) == width else b"",
        **facts,
    )


def _rank_and_intercept(matrix: Floats) -> tuple[int, bool]:
    """A full set of dummy columns holds an intercept as much as a column of ones does."""
    if matrix.shape[1] > MAX_COLUMNS:
        return matrix.shape[1], True
    with_ones = np.column_stack([matrix, np.ones(len(matrix))])
    sizes = np.linalg.norm(with_ones, axis=0)
    triangle = np.asarray(np.linalg.qr(with_ones / np.where(sizes > 0, sizes, 1), mode="r"))
    rank = int(np.linalg.matrix_rank(triangle[:, :-1], tol=1e-10)) if matrix.size else 0
    return rank, rank == int(np.linalg.matrix_rank(triangle, tol=1e-10))


def _fingerprints(matrix: Floats, outcome: Floats) -> Floats:
    """Two sums for each column, one of which ties it to the outcome. Their terms are positive, and cannot cancel."""
    sizes = np.abs(matrix) + np.maximum(matrix, 0)
    link = np.abs(outcome) + 1 if len(outcome) else np.ones(len(matrix))
    return _cleaned(np.concatenate([np.sort(link @ sizes), np.sort((sizes**2).sum(axis=0))]))


def _per_row(values: Any, rows: int) -> Floats:
    """One number for each row. Several outcomes are mixed into one, in unequal parts."""
    if values is None or np.ndim(values) == 0 or len(values) != rows:
        return np.empty(0)
    matrix = _numeric(values)
    return _cleaned(matrix @ np.sqrt(np.arange(1.0, matrix.shape[1] + 1)))


def _numeric(values: Any) -> Floats:
    """A matrix of floats, with text as the ranks of its levels."""
    if hasattr(values, "toarray"):
        values = (values if values.shape[1] <= MAX_COLUMNS else values.sum(axis=1)) * 1
    table = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    table = table.reshape(len(table), -1) if table.ndim != 2 else table
    try:
        return _cleaned(table.astype(float))
    except (TypeError, ValueError):
        if table.shape[1] > 1:
            return np.column_stack([_numeric(column) for column in table.T])
        return np.unique(table.astype(str), return_inverse=True)[1].reshape(-1, 1).astype(float)


def _cleaned(values: Floats) -> Floats:
    return np.where(is_usable(values), values, 0.0)
