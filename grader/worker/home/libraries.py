"""Libraries that the student's computer has and this one lacks. Such a library matters only when it is used."""

import ast
import difflib
import sys
from typing import Any, NoReturn

_COMMON = (
    "pandas", "numpy", "matplotlib", "seaborn", "scipy", "sklearn", "statsmodels", "polars", "datascience", "plotly",
    "plotnine", "math", "random", "statistics", "datetime", "collections", "itertools", "grader",
)  # fmt: skip
_NICKNAMES = {"pd": "pandas", "np": "numpy", "plt": "matplotlib.pyplot", "pyplot": "matplotlib.pyplot",
              "sns": "seaborn", "stats": "scipy.stats", "scikit": "sklearn", "scikitlearn": "sklearn"}  # fmt: skip


def likely_library(name: str) -> str:
    """The common library that `name` is a slip for, as "pandsa" is. "geopandas" is a library of its own."""
    word = name.lower().replace("_", "")
    alike = [each for each in _COMMON if abs(len(each) - len(word)) <= 1 and each != name]
    return _NICKNAMES.get(word) or "".join(difflib.get_close_matches(word, alike, 1, 0.8))


def absent_library(error: BaseException) -> str:
    """The library whose absence the error reports. Nothing for a slip, such as `matplotlib.pylot`."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        name = error.name.partition(".")[0]
        return "" if likely_library(name) or hasattr(sys.modules.get(name), "__file__") else name
    # As pandas reports that it lacks, say, xlrd.
    is_optional = isinstance(error, ImportError) and (cause := error.__cause__ or error.__context__)
    return absent_library(cause) if is_optional and cause else ""


class _Absent:
    """What a name from an absent library holds."""

    def __init__(self, library: str) -> None:
        self.__library = library

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Our own recording asks for these, and so does `copy`.
            raise AttributeError(name)
        return self()

    def __call__(self, *arguments: object, **options: object) -> NoReturn:
        raise ModuleNotFoundError(f"No module named {self.__library!r}", name=self.__library)

    __getitem__ = __iter__ = __len__ = __float__ = __mro_entries__ = __add__ = __radd__ = __call__
    __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __pow__ = __rpow__ = __call__


def is_stand_in(value: object) -> bool:
    return type(value) is _Absent


def import_what_is_here(statement: ast.Import | ast.ImportFrom, namespace: dict[str, Any]) -> str:
    """Runs an import that has failed again, name by name. Returns the library whose `*` could not be imported."""
    starred = ""
    for alias in statement.names:
        module = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
        try:
            exec(f"{module}import {ast.unparse(alias)}", namespace)
        except ImportError as error:
            if not (library := absent_library(error)):
                raise
            if alias.name == "*":
                starred = library
            else:
                namespace[alias.asname or alias.name.partition(".")[0]] = _Absent(library)
    return starred
