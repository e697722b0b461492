"""Guesses from the text of some code which slow libraries it needs, so that a warm process can hold them.

The list is fixed, as the warm process is not confined. A wrong guess costs only time.
"""

import re

_PYPLOT = ("matplotlib.pyplot", "pandas.plotting._matplotlib")
_STATSMODELS = ("scipy.stats", "statsmodels.api", "statsmodels.formula.api")
_FORMULAS = ("formulaic", "scipy.special", "scipy.linalg")
_SKLEARN = ("sklearn.linear_model", "sklearn.metrics", "sklearn.model_selection", "sklearn.pipeline")
_MODULES = {
    r"matplotlib|pylab|\.(?:plot|hist|boxplot)\b|\bplot_\w+\(": _PYPLOT,
    r"seaborn": (*_PYPLOT, "scipy.stats", "seaborn"),
    r"plotnine": (*_PYPLOT, "scipy.stats", "plotnine"),
    r"scipy|spearman|kendall|\bkde\b|\.density\b": ("scipy.stats",),
    r"statsmodels": _STATSMODELS,
    r"sklearn": ("scipy.stats", *_SKLEARN),
    r"\bglm\(": (*_FORMULAS, *_STATSMODELS),
    r"\b(?:lm|supernova|confint)\(|\b(?:b0|b1|f|p|pre|\w*r_squared)\([\"']": _FORMULAS,
    r"datascience": (*_PYPLOT, "scipy.stats", "datascience"),
    r"plotly": ("plotly.express", "plotly.io"),
    r"IPython|(?m:^[ \t]*(?:[%!?]|>>>|pip3? install))": ("IPython.display",),
    r"read_excel|to_excel": ("openpyxl",),
}
_PATTERNS = [(re.compile(pattern), modules) for pattern, modules in _MODULES.items()]
_ARROW = re.compile(
    r"pyarrow|ArrowDtype|\.(?:parquet|pq)\b|_(?:parquet|feather|orc)\b|\b(?:to|from)_pandas\b|duckdb|polars|mmap_mode"
)
_OTHER_IMPORT = r"(?:^|[:;])[ \t]*(?:(?:import|from) (?!(?:numpy|pandas|math|grader)\b)|import .*,)"
_REACHES_OUT = re.compile(
    rf"{_OTHER_IMPORT}|[%!]|read|open|load|write|save|to_|txt|file|ipython|__|>>>|In \[", re.MULTILINE
)


def only_computes(source: str) -> bool:
    """True for code that surely uses no file, magic or further library, and so needs none of them prepared."""
    return _REACHES_OUT.search(source) is None


def needs_arrow(source: str) -> bool:
    """pandas looks for Arrow only when it is first imported."""
    return _ARROW.search(source) is not None


def slow_imports(source: str) -> frozenset[str]:
    return frozenset(module for pattern, modules in _PATTERNS if pattern.search(source) for module in modules)
