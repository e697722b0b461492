"""The figures that explain error and PRE. Each draws with pyplot, so students can add to it as to any other plot."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from grader.stats.design import Variable, variable_of
from grader.stats.fitting import as_linear_model, as_model, is_model
from grader.stats.inputs import Floats, StatsError, count
from grader.stats.measures import pre
from grader.stats.models import Model
from grader.stats.tables import format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From Okabe and Ito's palette, which stays distinct under colour blindness.
_MODEL, _ERROR, _POINTS = "#0072B2", "#E69F00", "#555555"
_GROUP_HALF_WIDTH = 0.3


def plot_model(model: Any, data: Any = None, *, x: Any = None, squares: Any = 0, ax: "Axes | None" = None) -> "Axes":
    """The data with the model's line, or its group means.

    `squares` draws squared residuals: a number of typical rows, spread from left to right, or a list of row labels.
    `x` gives the horizontal values, which the empty model needs and a model with one predictor already has.
    """
    fitted = as_model(model, data)
    scatter = _Scatter(fitted, x, data)
    return scatter.draw(ax or _new_axes(), np.asarray(fitted.fittedvalues), squares)


def plot_empty_and_fitted(model: Any, data: Any = None, *, squares: Any = 6) -> "Figure":
    """The empty model beside the fitted one, on the same scales and with the same rows' squared residuals."""
    import matplotlib.pyplot as plt

    fitted = as_model(model, data)
    scatter, outcome = _Scatter(fitted, None, data), fitted.design.outcome
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), sharex=True, sharey=True, layout="constrained")
    scatter.draw(left, np.full(len(outcome), outcome.mean()), squares)
    scatter.draw(right, np.asarray(fitted.fittedvalues), squares)
    left.set_title("Empty model: squares add up to SST")
    right.set(title="Fitted model: squares add up to SSE", ylabel="")
    return figure


def plot_pre(model: Any, data: Any = None, *, numbers: bool = True) -> "Figure":
    """A circle for SST beside the same circle divided into error reduced and error left.

    It takes a model, a formula and data, or the two numbers SSE and SST. `numbers=False` leaves the amounts out.
    """
    import matplotlib.pyplot as plt

    if is_model(model):
        fitted = as_linear_model(model, data, "This figure")
        fitted.require_variation("PRE")
        left, total = fitted.ssr, fitted.ssr + fitted.ess
    elif np.ndim(model) == 0 and np.ndim(data) == 0 and pre(model, data) >= 0:
        left, total = model, data
    else:
        raise StatsError("This figure needs a fitted model, or the numbers SSE and SST, with SSE no larger than SST.")

    def label(words: str, amount: float) -> str:
        return f"{words}\n{format_number(amount)}" if numbers else words

    figure, (whole, divided) = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
    whole.pie([1], colors=[_ERROR])
    whole.text(0, 0, label("Total error\n(SST)", total), ha="center", va="center", fontsize=12)
    wedges = divided.pie([total - left, left], colors=[_MODEL, _ERROR], startangle=90, wedgeprops={"edgecolor": "w"})[0]
    labels = [label("Error reduced\n(SST - SSE)", total - left), label("Error left\n(SSE)", left)]
    divided.legend(wedges, labels, loc="center left", bbox_to_anchor=(0.95, 0.5), frameon=False, labelspacing=1.5)
    whole.set_title("Empty model")
    divided.set_title(f"Fitted model: PRE = {1 - left / total:.3f}" if numbers else "Fitted model")
    return figure


def _new_axes() -> "Axes":
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(6, 4), layout="constrained")[1]


def _only_predictor(model: Model) -> tuple[str, Variable]:
    design = model.design
    if len(design.terms) == 1:
        ((name, columns),) = design.terms.items()
        variable = design.recipe.variables.get(name) if design.recipe else None
        if variable and variable.levels:
            return name, variable
        if len(columns) == 1:
            return name, variable_of(design.matrix[:, columns[0]], name)
    raise StatsError("It is not clear what goes along the bottom. Use `plot_model`, and give it a column with `x`.")


def _given_x(model: Model, x: Any, data: Any) -> tuple[str, Variable]:
    if isinstance(x, str):
        if x not in getattr(data, "columns", ()):
            raise StatsError(f"`x` is the text {x!r}. To use a column, write something like `x=data[{x!r}]`.")
        x = data[x]
    rows = model.design.rows
    if isinstance(x, pd.Series) and x.index.is_unique and rows.isin(x.index).all():
        x = x.loc[rows]
    name, variable = str(getattr(x, "name", "x")), variable_of(x, "x")
    if len(variable.values) != model.nobs or variable.missing.any():
        raise StatsError(f"`x` needs a value for each of the model's {model.nobs} rows.")
    return name, variable


class _Scatter:
    """Where a model's rows go on the page."""

    def __init__(self, model: Model, x: Any, data: Any) -> None:
        self.model = model
        self.name, variable = _only_predictor(model) if x is None else _given_x(model, x, data)
        self.x, self.levels = variable.values, variable.levels
        if self.levels:
            # Spread across the group by the golden ratio: even, and without using up random numbers.
            self.x = self.x + (np.arange(model.nobs) * 0.618 % 1 * 2 - 1) * _GROUP_HALF_WIDTH

    def draw(self, ax: "Axes", predicted: Floats, squares: Any) -> "Axes":
        outcome = self.model.design.outcome
        ax.scatter(self.x, outcome, s=14, color=_POINTS, alpha=0.5, linewidths=0)
        order = np.argsort(self.x)
        if self.levels:
            ax.set_xticks(range(len(self.levels)), [str(level) for level in self.levels], parse_math=False)
        places = np.round(self.x) if self.levels else self.x
        steps = np.unique(np.c_[places, predicted], axis=0)
        if len(steps) > len(np.unique(places)):
            ax.plot(self.x, predicted, "_", color=_MODEL)  # With other predictors too, one line would zigzag.
        elif self.levels:
            for group, height in steps:
                ax.plot([group - 0.4, group + 0.4], [height, height], color=_MODEL, linewidth=2)
        else:
            ax.plot(*steps.T, color=_MODEL, linewidth=2)
        for row in self._chosen(squares, order):
            self._square(ax, self.x[row], outcome[row], predicted[row])
        ax.set(xlabel=self.name, ylabel=self.model.outcome_name)
        ax.spines[["top", "right"]].set_visible(False)
        return ax

    def _chosen(self, squares: Any, order: Any) -> Any:
        if isinstance(squares, list | tuple | range):
            rows = self.model.design.rows.get_indexer_for(pd.Index(squares))
            if (rows < 0).any():
                raise StatsError("`squares` names a row that the model was not fitted to.")
            return rows
        if not squares:
            return []
        wanted = len(order) if squares is True else min(count(squares, "squares"), len(order))
        # From each strip, the row whose errors under both models are most typical, so that a few squares tell no lie.
        outcome = self.model.design.outcome
        errors = np.abs([self.model.errors, outcome - outcome.mean()]).T
        return [
            strip[np.abs(errors[strip] - np.sqrt(np.mean(errors[strip] ** 2, axis=0))).sum(axis=1).argmin()]
            for strip in np.array_split(order, wanted)
        ]

    def _square(self, ax: "Axes", x: float, actual: float, predicted: float) -> None:
        from grader.stats.square import Square

        ax.add_artist(Square(x, actual, predicted, facecolor=(_ERROR, 0.35), edgecolor=_ERROR))
        ax.vlines(x, predicted, actual, color="black", linewidth=1)
