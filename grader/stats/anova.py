"""Analysis of variance: how a linear model divides the total sum of squares."""

from typing import Any

import numpy as np
import pandas as pd

from grader.stats.fitting import as_linear_model
from grader.stats.inputs import StatsError, choice
from grader.stats.models import LinearModel
from grader.stats.tables import TitledTable

_NUMERALS = {1: "I", 2: "II", 3: "III"}


def supernova(model: Any, data: Any = None, type: int = 3) -> pd.DataFrame:
    """The ANOVA table: rows Model, each term (when several), Error and Total; columns SS, df, MS, F, PRE and p.

    A term is measured against the terms before it (`type=1`), those that do not contain it (2), or all others (3).
    """
    choice(type, _NUMERALS, "type")
    fitted = as_linear_model(model, data, "An ANOVA table")
    fitted.require_residual_df("an ANOVA table")
    total, total_df = fitted.ess + fitted.ssr, fitted.df_model + fitted.df_resid
    rows: list[tuple[str, list[float]]] = [("Model", []), ("Error", [])]
    if fitted.term_names:
        fitted.require_predictor("F")
        terms = fitted.term_names if len(fitted.term_names) > 1 else []
        rows = [
            ("Model", _test(fitted, fitted.ess, fitted.df_model)),
            *((term, _test(fitted, *_gain(fitted, term, type))) for term in terms),
            ("Error", [fitted.ssr, fitted.df_resid, fitted.mse_resid]),
        ]
    rows.append(("Total", [total, total_df, total / total_df]))
    columns = ["SS", "df", "MS", "F", "PRE", "p"]
    cells = [row + [np.nan] * (len(columns) - len(row)) for _, row in rows]
    table = TitledTable(cells, index=[name for name, _ in rows], columns=columns, dtype=float)
    return table.titled(f"Analysis of variance (Type {_NUMERALS[type]} SS)\n{fitted.formula or fitted.outcome_name}")


def f(model: Any, data: Any = None, *, predictor: str | None = None) -> float:
    """The F ratio of the model against the empty model, or of one `predictor` given the others."""
    fitted = as_linear_model(model, data, "F")
    return fitted.fvalue if predictor is None else fitted.f_test_of(*gain_of(fitted, predictor))


def p(model: Any, data: Any = None, *, predictor: str | None = None) -> float:
    """The chance of an F at least this large if the model, or one `predictor`, really explains nothing."""
    fitted = as_linear_model(model, data, "This p-value")
    if predictor is None:
        return fitted.f_pvalue
    ss, df = gain_of(fitted, predictor)
    return fitted.p_of(fitted.f_test_of(ss, df), df)


def gain_of(model: LinearModel, predictor: str) -> tuple[float, int]:
    """The sum of squares and degrees of freedom that one term adds to all the others."""
    choice(predictor, model.term_names, "predictor")
    ss, df = _gain(model, predictor, 3)
    if not df:
        raise StatsError(f"`{predictor}` cannot be tested, because the model's other terms already say the same.")
    return ss, df


def _gain(model: LinearModel, term: str, kind: int) -> tuple[float, int]:
    names, terms = model.term_names, model.design.terms
    if kind == 1:
        before = names[: names.index(term)]
    elif kind == 2:
        before = [name for name in names if not set(term.split(":")) <= set(name.split(":"))]
    else:
        before = [name for name in names if name != term]
    return model.solution.gain([column for name in before for column in terms[name]], terms[term])


def _test(model: LinearModel, ss: float, df: int) -> list[float]:
    if not df:
        return [0, 0]
    ratio = model.f_test_of(ss, df)
    return [ss, df, ss / df, ratio, ss / (ss + model.ssr) if ss else 0, model.p_of(ratio, df)]
