"""The students' statistics library: CourseKata's names, with R's conventions.

Importing it loads only NumPy and pandas. formulaic, SciPy, statsmodels and matplotlib load when a function needs them.
"""

from grader.stats.anova import f, p, supernova
from grader.stats.estimates import b, b0, b1, confint, predict, resid
from grader.stats.figures import plot_empty_and_fitted, plot_model, plot_pre
from grader.stats.fitting import glm, lm
from grader.stats.inputs import StatsError
from grader.stats.measures import (
    adj_r_squared,
    compare_models,
    eta_squared,
    mse,
    pre,
    pseudo_r_squared,
    r_squared,
    rmse,
    sse,
    ssm,
    sst,
)
from grader.stats.randomness import do, resample, shuffle
from grader.stats.summaries import cor, favstats, mean, median, sd, tally, var

__all__ = [
    "StatsError",
    "adj_r_squared",
    "b",
    "b0",
    "b1",
    "compare_models",
    "confint",
    "cor",
    "do",
    "eta_squared",
    "f",
    "favstats",
    "glm",
    "lm",
    "mean",
    "median",
    "mse",
    "p",
    "plot_empty_and_fitted",
    "plot_model",
    "plot_pre",
    "pre",
    "predict",
    "pseudo_r_squared",
    "r_squared",
    "resample",
    "resid",
    "rmse",
    "sd",
    "shuffle",
    "sse",
    "ssm",
    "sst",
    "supernova",
    "tally",
    "var",
]
