"""Reads formulas in R's spelling or statsmodels'. Parsing is cached, since a simulation repeats one formula."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import Any

import pandas as pd

from grader.stats.inputs import StatsError, as_list

_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_R_SPELLINGS = {"^": "**", "as.factor": "factor", "TRUE": "True", "FALSE": "False", "NULL": "1"}


@dataclass(frozen=True)
class Expression:
    """One variable of a formula: a column's name, or Python code such as `log(x)`."""

    text: str
    code: CodeType | None  # None for a plain name
    values: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Expression
    predictors: tuple[Expression, ...]
    terms: tuple[tuple[str, ...], ...]  # each names its predictors; main effects come before interactions
    has_intercept: bool


@lru_cache(maxsize=256)
def model_formula(text: str, columns: tuple[str, ...]) -> Formula:
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    sides = _split(text, "~")
    if len(sides) != 2 or not all(sides):
        raise StatsError('A formula needs one `~` with something on each side, like "outcome ~ predictor".')
    outcome = expression(sides[0], columns)
    others = [name for name in columns if name != outcome.text and name not in outcome.values]
    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.NONE)
    try:
        parsed: Any = parser.get_terms(
            _respell(sides[1], columns), context={"__formulaic_variables_available__": others}
        )
    except (FormulaicError, SyntaxError, ValueError):
        raise _unreadable(text) from None
    terms = [[factor.expr for factor in term.factors] for term in parsed.root]
    has_intercept = ["1"] in terms
    terms = [term for term in terms if term != ["1"]]
    if not terms and not has_intercept:
        raise StatsError(f'This formula leaves nothing to fit. The empty model is "{sides[0]} ~ 1".')
    predictors = {name: expression(name, columns) for term in terms for name in term}
    if [outcome.text] in terms:
        raise StatsError(f"`{outcome.text}` is on both sides of the `~`. A variable cannot be used to predict itself.")
    in_order = [tuple(each.text for name, each in predictors.items() if name in term) for term in terms]
    return Formula(text, outcome, tuple(predictors.values()), tuple(sorted(in_order, key=len)), has_intercept)


def summary_formula(text: str, data: pd.DataFrame | None) -> tuple[list[Expression], list[Expression]]:
    """The variables to summarise and those to group by, from "x", "~ x", "~ x + y", "x ~ group" or "~ x | group"."""
    columns = column_names(data)
    if text in columns:
        return [Expression(text, None)], []
    parts = _split(text.strip().removeprefix("~"), "~|")
    if not all(parts):
        raise _unreadable(text)
    subjects = _split(parts[0], "+")
    groups = [group for part in parts[1:] for group in _split(part, "+") if group not in ("1", "NULL")]
    return [expression(each, columns) for each in subjects], [expression(each, columns) for each in groups]


@lru_cache(maxsize=1024)
def expression(text: str, columns: tuple[str, ...]) -> Expression:
    if (name := text.strip("`")) in columns or text.isidentifier():
        return Expression(name, None)
    source = re.sub(
        _QUOTED,
        lambda match: f"Q({match[0][1:-1]!r})" if match[0].startswith("`") else match[0],
        _respell(text, columns),
    )
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise _unreadable(text) from None
    nodes = list(ast.walk(tree))
    called = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    code = compile(tree, "<formula>", "eval")
    return Expression(text.replace("`", ""), code, tuple(names - called), tuple(called))


def column_names(data: pd.DataFrame | None) -> tuple[str, ...]:
    return () if data is None else tuple(name for name in as_list(data.columns.values) if isinstance(name, str))


def _respell(text: str, columns: tuple[str, ...]) -> str:
    """Turn R's words into Python's, and put backticks round the columns that Python could not read, such as Solar.R."""

    def respelled(match: re.Match[str]) -> str:
        word = match[0]
        if word not in columns:
            return _R_SPELLINGS.get(word, word)
        return f"`{word}`" if "." in word else word

    return re.sub(rf"{_QUOTED}|\^|(?<![\w.])[^\W\d][\w.]*", respelled, text)


def _split(text: str, separators: str) -> list[str]:
    """Split at the separators that are outside quotes and brackets."""
    parts, start, depth = [], 0, 0
    for match in re.finditer(rf"{_QUOTED}|[][(){{}}{separators}]", text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if depth == 0 and match[0] in separators:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def _unreadable(text: str) -> StatsError:
    return StatsError(
        f"The formula {text!r} cannot be read. Join predictors with `+`, close every parenthesis, put arithmetic "
        "inside `I()`, and put backticks around a name that has spaces."
    )
