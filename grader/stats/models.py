"""Fitted models. Their attributes have statsmodels' names, so what students learn here carries over."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from grader.stats.design import Design
from grader.stats.inputs import Floats, StatsError, require_variation
from grader.stats.least_squares import LeastSquares
from grader.stats.tables import TitledTable, format_number


class Model(ABC):
    family: str
    link: str
    _kind: str
    _statistic: str

    def __init__(self, design: Design, formula: str | None, coefficients: Floats, residuals: Floats) -> None:
        self.design, self.formula = design, formula
        self.estimates, self.errors = coefficients, residuals
        self.outcome_name, self.exog = design.outcome_name, design.matrix
        self.term_names = list(design.terms)
        self.has_intercept = design.intercept is not None
        self.nobs = len(design.outcome)
        self.rank = int(np.count_nonzero(~np.isnan(coefficients)))
        self.df_model = self.rank - self.has_intercept
        self.df_resid = self.nobs - self.rank
        self.ssr = float((residuals**2).sum())

    @property
    def params(self) -> "pd.Series[float]":
        """The coefficients. One that the columns before it make redundant is NaN, as in R."""
        return self._by_coefficient(self.estimates)

    @property
    def outcome(self) -> "pd.Series[float]":
        return pd.Series(self.design.outcome, index=self.design.rows, name=self.outcome_name, copy=True)

    @property
    def fittedvalues(self) -> "pd.Series[float]":
        # Not outcome - residual, whose rounding would give the members of one group slightly different predictions.
        return pd.Series(self._predicted(self.exog), index=self.design.rows)

    @property
    def resid(self) -> "pd.Series[float]":
        return pd.Series(self.errors, index=self.design.rows, copy=True)

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    @abstractmethod
    def llf(self) -> float:
        """The log-likelihood."""

    @property
    def aic(self) -> float:
        """As statsmodels counts it: R adds 2 to a linear model's, for the error variance."""
        return 2 * (self.rank - self.llf)

    @property
    @abstractmethod
    def bse(self) -> "pd.Series[float]":
        """The coefficients' standard errors."""

    @property
    def tvalues(self) -> "pd.Series[float]":
        return self.params / self.bse

    @property
    def pvalues(self) -> "pd.Series[float]":
        from scipy.special import stdtr

        return self._by_coefficient(2 * stdtr(self._reference_df, -np.abs(self.tvalues.to_numpy())))

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        from scipy.special import stdtrit

        margin = -stdtrit(self._reference_df, alpha / 2) * self.bse
        return pd.DataFrame({0: self.params - margin, 1: self.params + margin})

    def predict(self, data: Any = None) -> "pd.Series[float]":
        """Predictions on the outcome's own scale, for the fitted rows or for new ones."""
        if data is None:
            return self.fittedvalues
        assert self.design.recipe, "statsmodels makes its own predictions"
        table = self.design.recipe.rows_of(data)
        return pd.Series(self._predicted(self.design.recipe.matrix_for(table)), index=table.index)

    def summary(self) -> TitledTable:
        """Each coefficient with its standard error and test."""
        table = TitledTable({"estimate": self.params, "SE": self.bse, self._statistic: self.tvalues, "p": self.pvalues})
        return table.titled(self._title(), "\n".join([self._fit_in_words(), *self._notes()]))

    def require_residual_df(self, statistic: str) -> None:
        if self.df_resid < 1:
            raise StatsError(
                f"The model estimates {self.rank} parameters from {self.nobs} rows, so no degrees of freedom are left "
                f"and {statistic} is not defined. Use more rows or fewer predictors."
            )

    def require_predictor(self, statistic: str) -> None:
        if self.term_names and not self.df_model:
            raise StatsError(f"The model's predictors have the same value in every row, so {statistic} is not defined.")
        if not self.df_model:
            raise StatsError(f"This is the empty model, which has no {statistic}. Put a predictor after the `~`.")

    def __repr__(self) -> str:
        return repr(self._overview())

    def _repr_html_(self) -> str:
        return self._overview()._repr_html_()

    @property
    @abstractmethod
    def _reference_df(self) -> float:
        """Of the t distribution that tests the coefficients."""

    @abstractmethod
    def _fit_in_words(self) -> str: ...

    def _predicted(self, matrix: Floats) -> Floats:
        # Column by column, so that equal rows get exactly equal predictions, which a BLAS product does not promise.
        total = np.zeros(len(matrix))
        for column, estimate in zip(matrix.T, np.nan_to_num(self.estimates), strict=True):
            total += column * estimate
        return total

    def _by_coefficient(self, values: Floats) -> "pd.Series[float]":
        return pd.Series(values, index=self.design.columns, copy=True)

    def _overview(self) -> TitledTable:
        return TitledTable({"estimate": self.params}).titled(self._title(), "\n".join(self._notes()))

    def _title(self) -> str:
        return f"{self._kind}: {self.formula or self.outcome_name}"

    def _notes(self) -> list[str]:
        notes = [f"n = {self.nobs}"]
        if self.design.dropped:
            notes[0] += f" (rows left out for missing values: {self.design.dropped})"
        if redundant := self.params.index[np.isnan(self.estimates)].tolist():
            notes.append(f"Not estimated, because the other terms already say the same: {', '.join(redundant)}")
        return notes


class LinearModel(Model):
    family, link = "gaussian", "identity"
    _kind, _statistic = "Linear model", "t"

    def __init__(self, design: Design, formula: str | None) -> None:
        self.solution = LeastSquares(design.matrix, design.outcome, design.intercept)
        super().__init__(design, formula, self.solution.coefficients, self.solution.residuals)
        self.ess = self.solution.explained

    @property
    def deviance(self) -> float:
        return self.ssr

    @property
    def llf(self) -> float:
        self.require_residual_df("the likelihood")
        return float(-self.nobs / 2 * (np.log(2 * np.pi * self.ssr / self.nobs) + 1))

    @property
    def mse_resid(self) -> float:
        """SSE over its degrees of freedom: the unbiased estimate of the error variance."""
        self.require_residual_df("the error variance")
        return self.ssr / self.df_resid

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.mse_resid))

    @property
    def bse(self) -> "pd.Series[float]":
        self.require_residual_df("a standard error")
        self.require_variation("a standard error")
        return self._by_coefficient(np.sqrt(self.solution.unscaled_variances() * self.mse_resid))

    @property
    def rsquared(self) -> float:
        """Against the mean or, without an intercept, against predicting 0, as in R."""
        self.require_variation("PRE (R²)")
        return self.ess / (self.ess + self.ssr)

    @property
    def rsquared_adj(self) -> float:
        self.require_residual_df("adjusted R²")
        return 1 - (1 - self.rsquared) * (self.nobs - self.has_intercept) / self.df_resid

    @property
    def fvalue(self) -> float:
        self.require_predictor("F ratio")
        return self.f_test_of(self.ess, self.df_model)

    @property
    def f_pvalue(self) -> float:
        return self.p_of(self.fvalue, self.df_model)

    def f_test_of(self, ss: float, df: int) -> float:
        """The F ratio of a sum of squares against this model's error."""
        self.require_residual_df("F")
        self.require_variation("F")
        return ss / df / self.mse_resid if self.ssr else np.inf

    def p_of(self, f: float, df: int) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(df, self.df_resid, f))

    def require_variation(self, statistic: str) -> None:
        if self.has_intercept or not self.design.outcome.any():
            require_variation(self.design.outcome, self.outcome_name, statistic)

    @property
    def _reference_df(self) -> float:
        return self.df_resid

    def _fit_in_words(self) -> str:
        return f"R² = {self.rsquared:.4f}, adjusted R² = {self.rsquared_adj:.4f}"


class GeneralizedModel(Model):
    """A logistic or Poisson model, from statsmodels' fit of the columns in `kept`."""

    _statistic = "z"

    def __init__(self, design: Design, formula: str | None, result: Any, family: str, link: Any, kept: list[int]):
        coefficients, self._standard_errors = np.full((2, len(design.columns)), np.nan)
        coefficients[kept], self._standard_errors[kept] = result.params, result.bse
        self.family, self.link, self._inverse_link = family, type(link).__name__.lower(), link.inverse
        self._kind = "Logistic model" if self.link == "logit" else f"{family.capitalize()} model"
        self._means = np.asarray(result.predict())
        super().__init__(design, formula, coefficients, design.outcome - self._means)

    @property
    def llf(self) -> float:
        return self._log_likelihood(self._means)

    @property
    def llnull(self) -> float:
        """The log-likelihood of the empty model, which predicts the mean for every row."""
        return self._log_likelihood(np.full(self.nobs, self.design.outcome.mean()))

    @property
    def deviance(self) -> float:
        return 2 * (self._log_likelihood(self.design.outcome) - self.llf)

    @property
    def null_deviance(self) -> float:
        return 2 * (self._log_likelihood(self.design.outcome) - self.llnull)

    @property
    def bse(self) -> "pd.Series[float]":
        return self._by_coefficient(self._standard_errors)

    @property
    def _reference_df(self) -> float:
        return np.inf

    def _log_likelihood(self, means: Floats) -> float:
        from scipy.special import gammaln, xlog1py, xlogy

        y = self.design.outcome
        rest = xlog1py(1 - y, -means) if self.family == "binomial" else -means - gammaln(y + 1)
        return float(np.sum(xlogy(y, means) + rest))

    def _predicted(self, matrix: Floats) -> Floats:
        return np.asarray(self._inverse_link(super()._predicted(matrix)))

    def _fit_in_words(self) -> str:
        return f"Deviance = {format_number(self.deviance)}, empty model's = {format_number(self.null_deviance)}"
