"""The numbers in a statsmodels `summary()`, which itself keeps only rounded text."""

import functools
from typing import Any

import numpy as np

from grader.worker.hooks import ImportWatch, Patches

_RESULT = "_grader_result"
_OF_THE_FIT = {
    "rsquared": "R-squared", "rsquared_adj": "adjusted R-squared", "fvalue": "F", "f_pvalue": "p", "nobs": "n",
    "aic": "AIC",
}  # fmt: skip


@functools.cache
def watch_summaries() -> None:
    """From now on, each summary remembers the fit that it describes."""

    def remember(original: Any, summary: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        setattr(summary, _RESULT, (result, options.get("alpha", 0.05)))
        return original(summary, result, *arguments, **options)

    def hook(module: Any) -> None:
        Patches().wrap(module.Summary, "add_table_params", remember)

    ImportWatch({"statsmodels.iolib.summary": hook}).start()


def fields_of_summary(summary: object) -> dict[str, object] | None:
    """None for anything but a summary."""
    if not type(summary).__module__.startswith("statsmodels.") or not hasattr(summary, _RESULT):
        return None
    import pandas as pd

    result, alpha = getattr(summary, _RESULT)
    columns = [result.params, result.bse, result.tvalues, result.pvalues, *np.asarray(result.conf_int(alpha)).T]
    table = pd.DataFrame(
        np.column_stack(columns), result.model.exog_names, ["estimate", "SE", "t", "p", "lower", "upper"]
    )
    return {"coefficients": table} | {
        label: float(getattr(result, name)) for name, label in _OF_THE_FIT.items() if hasattr(result, name)
    }
