"""Finds the values of a formula's variables: in the data first, then among the caller's own variables."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from grader.stats.formulas import Expression
from grader.stats.inputs import StatsError, choice, unknown_name
from grader.stats.randomness import resample, shuffle


@dataclass(frozen=True)
class _Treatment:
    reference: Any = None


def _factor(x: Any, contrast: Any = None, levels: Sequence[Any] | None = None) -> Any:
    """R's `factor(x, levels=...)` and statsmodels' `C(x, Treatment("first"))`."""
    if isinstance(contrast, list | tuple):
        contrast, levels = None, contrast
    groups = pd.Series(x).astype("category")
    if levels is not None:
        groups = groups.cat.set_categories(list(levels))
    reference = getattr(contrast, "reference", None)
    return groups if reference is None else _relevel(groups, reference)


def _relevel(x: Any, ref: Any) -> Any:
    groups = _factor(x)
    levels = groups.cat.categories.tolist()
    choice(ref, levels, "the reference group")
    return groups.cat.reorder_categories(sorted(levels, key=lambda level: level != ref))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "C": _factor,
    "I": lambda x: x,
    "Treatment": _Treatment,
    "c": lambda *items: list(items),
    "exp": np.exp,
    "factor": _factor,
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "log10": np.log10,
    "log2": np.log2,
    "mean": np.nanmean,
    "relevel": _relevel,
    "resample": resample,
    "sd": partial(np.nanstd, ddof=1),
    "shuffle": shuffle,
    "sqrt": np.sqrt,
}
# formulaic's transforms that learn from the data, such as a mean to subtract, and must reuse it for new rows.
_LEARNING = ("bs", "center", "poly", "scale", "standardize")
_ABSENT = object()


@dataclass
class Scope:
    """What a formula took from outside its data, kept so that predictions use the same."""

    borrowed: dict[str, Any] = field(default_factory=dict)
    learned: dict[tuple[str, str, int], dict[str, Any]] = field(default_factory=dict)
    closed: bool = False

    def __deepcopy__(self, memo: object) -> "Scope":
        return self  # It may hold modules, which cannot be copied, and it does not change once it is closed.

    def evaluate(self, expressions: Sequence[Expression], data: pd.DataFrame | None) -> list[Any]:
        """The value of each expression, all of one length."""
        values = [self._evaluate(expression, data) for expression in expressions]
        for expression, value in zip(expressions, values, strict=True):
            if not pd.api.types.is_list_like(value) or isinstance(value, dict | set):
                raise StatsError(f"`{expression.text}` must be a column, with one value for every row.")
            if len(value) != len(values[0]):
                raise StatsError(
                    f"`{expressions[0].text}` has {len(values[0])} values but `{expression.text}` has {len(value)}. "
                    "They need one each for every row."
                )
        return values

    def _evaluate(self, expression: Expression, data: pd.DataFrame | None) -> Any:
        if expression.code is None:
            return self._required(expression.text, data)
        found = {name: self._value(name, data) for name in expression.values}
        found |= {name: self._function(name, expression, data) for name in expression.functions}
        try:
            return eval(expression.code, {name: value for name, value in found.items() if value is not _ABSENT})
        except NameError as error:
            if error.name in expression.functions:
                raise StatsError(f"There is no function called `{error.name}` to use in the formula.") from None
            dotted = expression.text.replace(".", "_").isidentifier()
            raise unknown_name(expression.text if dotted else str(error.name), data) from None
        except StatsError:
            raise
        except (TypeError, ValueError, AttributeError, KeyError) as error:
            raise StatsError(f"`{expression.text}` in the formula could not be worked out: {error}") from error

    def _required(self, name: str, data: pd.DataFrame | None) -> Any:
        value = self._value(name, data)
        if value is _ABSENT or callable(value):
            raise unknown_name(name, data)
        return value

    def _value(self, name: str, data: pd.DataFrame | None) -> Any:
        if data is not None and name in data.columns:
            column: Any = data[name]
            if isinstance(column, pd.DataFrame):
                raise StatsError(f"The data have more than one column called `{name}`. Rename or drop the others.")
            return column
        value = self._borrow(name)
        return np if value is _ABSENT and name == "np" else value

    def _function(self, name: str, expression: Expression, data: pd.DataFrame | None) -> Any:
        if name == "Q":
            return partial(self._required, data=data)
        own = self._borrow(name)
        # A function written with `def` replaces ours; `C = 5` and `from math import log` do not.
        if isinstance(own, FunctionType):
            return own
        if name in _LEARNING:
            return partial(self._learn, name, expression, count())
        return _FUNCTIONS.get(name, own)

    def _learn(self, name: str, expression: Expression, calls: "count[int]", x: Any, *args: Any, **options: Any) -> Any:
        from formulaic.transforms import TRANSFORMS

        transform: Any = TRANSFORMS[name]
        state = self.learned.setdefault((expression.text, name, next(calls)), {})
        x = np.asarray(x, dtype=float)
        known = ~np.isnan(x)
        result = transform(x[known], *args, **options, _state=state)
        columns = np.column_stack(list(result.values())) if isinstance(result, dict) else np.asarray(result)
        filled = np.full((len(x), *columns.shape[1:]), np.nan)
        filled[known] = columns
        return filled

    def _borrow(self, name: str) -> Any:
        if not self.closed and name not in self.borrowed:
            self.borrowed[name] = _callers_variable(name)
        return self.borrowed.get(name, _ABSENT)


def _callers_variable(name: str) -> Any:
    """Look in the code that called this library and, from a lambda or a comprehension, in the code around it."""
    frame = inspect.currentframe()
    while frame:
        if not frame.f_globals.get("__name__", "").startswith("grader.stats."):
            if name in frame.f_locals:
                return frame.f_locals[name]
            if name in frame.f_globals or frame.f_code.co_name not in ("<lambda>", "<listcomp>", "<genexpr>"):
                return frame.f_globals.get(name, _ABSENT)
        frame = frame.f_back
    return _ABSENT
