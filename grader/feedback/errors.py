"""Errors in a beginner's words. Only the text of the student's line is read here; it is never parsed."""

import builtins
import re
import unicodedata

from grader.compare.problem import Problem, problem
from grader.evidence.record import Failure

DIAGNOSES = {
    "syntax": "syntax-error",
    "runtime": "runtime-error",
    "memory": "memory",
    "timeout": "timeout",
    "crash": "crash",
    "disk": "limit",
    "threads": "limit",
}
_MAX_LINE = 500
_STRING_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|#.*""")
ARROW = re.compile(r"^\s*[\w.$\[\]\"]+\s*<<?-")
BLANK = re.compile(r"(?<!\w)_{3,}(?!\w)|=\s*\.\.\.\s*$|[(,]\s*\.\.\.\s*[),]|\?\?\?")
_PASTED = {
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2033", ("quote", '"')),
    **dict.fromkeys("\u2018\u2019\u00b4\u2032", ("quote", "'")),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", ("dash", "-")),
    **dict.fromkeys("\u00a0\u2009\u200b\u202f\ufeff\u3000", ("space", " ")),
    **dict.fromkeys("\u00d7\u00b7\u2217\u22c5", ("symbol", "*")),
    "\u00f7": ("symbol", "/"), "\u00b2": ("symbol", "** 2"), "\u00b3": ("symbol", "** 3"), "\u2264": ("symbol", "<="),
    "\u2265": ("symbol", ">="), "\u2260": ("symbol", "!="), "\u221a": ("symbol", "np.sqrt(...)"),
}  # fmt: skip
_R_NAMES = {
    "TRUE": "True", "FALSE": "False", "true": "True", "false": "False", "NULL": "None", "null": "None",
    "NA": "np.nan", "c": "[1, 2, 3]", "library": "import", "length": "len(x)", "nrow": "len(table)",
    "ncol": "table.shape[1]", "head": "table.head()", "tail": "table.tail()", "summary": "table.describe()",
    "paste": 'f"..."', "seq": "range(...)",
}  # fmt: skip
_IMPORTS = {
    "np": "import numpy as np", "pd": "import pandas as pd", "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns", "smf": "import statsmodels.formula.api as smf",
    "sm": "import statsmodels.api as sm",
    "math": "import math", "random": "import random", "numpy": "import numpy", "pandas": "import pandas",
    "sqrt": "from numpy import sqrt", "log": "from numpy import log", "median": "from numpy import median",
    **{name: f"from grader.stats import {name}" for name in (
        "mean", "sd", "var", "lm", "glm", "sse", "sst", "mse", "rmse", "b0", "b1", "favstats", "tally", "supernova",
        "shuffle", "resample", "do", "predict", "resid", "confint", "r_squared", "adj_r_squared")},
}  # fmt: skip
# Patterns of the line, for a syntax error.
_SYNTAX_HABITS = (
    (ARROW, "arrow"), (r"\w\$\w", "dollar"), (r"%>%|\|>", "pipe"), (r"\w\s*~|\(\s*~\s*\w+\s*,", "bare_formula"),
    (r"&&|\|\|", "double_and"), (r"^\s*print\s+[\w\"]", "print_statement"),
    (r"^\s*[\w.\[\]\"]+\s*=\s*$", "nothing_after_equals"),
    (r"^\s*(?:if|elif|while)\b[^=!<>(]*=[^=]", "single_equals"),
)  # fmt: skip
# Patterns of Python's own message.
_SYNTAX_MESSAGES = (
    (r"never closed|unexpected EOF", "unclosed"), (r"unmatched|does not match", "unopened"),
    (r"unterminated", "unclosed_text"), (r"expected ':'", "colon"), (r"indent|tabs", "indentation"),
    (r"Maybe you meant '=='|perhaps you meant \"==\"", "single_equals"), (r"cannot assign", "backwards"),
    (r"too many nested|too complex|recursion|too deep", "too_complex"),
)  # fmt: skip
_CONTAINERS = ("list", "tuple", "dict", "int", "float", "str", "Series", "DataFrame", "numpy.ndarray")
_FUNCTION = "'(?:builtin_function_or_method|method|function|(?:numpy.)?_ArrayFunctionDispatcher)'"
_RUNTIME_MESSAGES = (
    (r"EOFError", "input"), (r"ZeroDivisionError", "zero"), (r"RecursionError", "recursion"),
    (r"truth value of (?:an? |an empty )?\w+ .*is ambiguous", "and_or"),
    (rf"TypeError.*{_FUNCTION}(?! object is not subscriptable)", "not_called"),
    (rf"AttributeError: {_FUNCTION} object", "not_called"),
    (rf"{_FUNCTION} object is not subscriptable", "square_brackets"),
    (r"'(?:DataFrame|Series|list|dict|numpy.ndarray)' object is not callable", "round_brackets"),
    (r"TypeError.*object is not callable", "not_a_function"), (r"'NoneType'", "no_value"),
    (r"can only concatenate str|'str' and '(?:int|float)'|'(?:int|float)' and 'str'", "text_and_number"),
    (r"ould not convert (?:string|\[)|with (?:string|str) dtype|not support operation|agg function", "text_column"),
    (r"TypeError.*(?:dtype\('<U\d+'\)|flexible type)", "quoted_name"),
    (r"could not be broadcast|must be the same size|same first dimension|Length of values", "lengths"),
    (r"only use \.dt accessor", "not_dates"), (r"only use \.str accessor", "not_text"),
    (r"unsupported operand.*(?:'list' and '(?:int|float|list)'|'(?:int|float)' and 'list')", "list_arithmetic"),
    (r"TypeError.*(?:takes|missing) .*positional argument", "argument_count"),
    (r"SyntaxError.*<(?:unknown|string)>, line 1", "name_with_spaces"),
    (r"IndexError", "position"), (r"FileNotFoundError", "no_file"),
    (r"PermissionError|URLError|gaierror|Operation not permitted", "confined"),
    (r"File too large|Too many open files", "disk"),
)  # fmt: skip


def explain_failure(failure: Failure, line: str, source: str, seconds: float, megabytes: int) -> list[Problem]:
    code = code_only(line)
    if failure.kind == "syntax":
        return [problem("errors.syntax"), _explain_syntax(failure, code)]
    if failure.needs:
        return [problem("errors.cannot_run", needs=failure.needs)]
    if failure.kind == "runtime":
        if failure.error == "StatsError":
            return [problem("errors.runtime"), problem("checks.author", text=failure.message)]
        advice = _explain_runtime(failure, code, source)
        return [
            problem("errors.runtime"),
            advice or problem("errors.quoted", error=failure.error, message=_brief(failure.message)),
        ]
    if failure.kind == "timeout":
        return [problem("errors.timeout", seconds=seconds, loops="while " in source, prints="print(" in source)]
    return [problem(f"errors.{failure.kind}", megabytes=megabytes, exited=failure.error == "exit")]


def explain_trial(failure: Failure, line: str, source: str) -> Problem | None:
    """For an error in the student's function, on values that are secret: only the student's own words are quoted."""
    advice = _explain_runtime(failure, code_only(line), source)
    if advice is None or "name" not in advice.facts:
        return advice
    allowed = {"likely": re.findall(r"\w+", source), "owner": _CONTAINERS}
    hidden = {key: "" for key in allowed if advice.facts.get(key, "") not in ("", *allowed[key])}
    is_own = str(advice.facts["name"]).removesuffix("()") in re.findall(r"\w+", line)
    return problem(advice.key, **{**advice.facts, **hidden}) if is_own else None


def code_only(line: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else '""', line[:_MAX_LINE])


def _brief(message: str) -> str:
    """One line, without the paths of this machine."""
    return re.sub(r"\(?(?:/[\w.+-]+){3,}\)?", "...", message.strip().partition("\n")[0])[:240].replace("`", "'")


def _explain_syntax(failure: Failure, code: str) -> Problem:
    for character in code:
        if character in _PASTED:
            kind, meant = _PASTED[character]
            return problem(
                "errors.pasted", kind=kind, character=character, meant=meant, name=unicodedata.name(character).lower()
            )
    if BLANK.search(code):
        return problem("errors.blank")
    for text, patterns in ((code, _SYNTAX_HABITS), (failure.message, _SYNTAX_MESSAGES)):
        for pattern, key in patterns:
            if re.search(pattern, text):
                return problem(f"errors.{key}")
    if re.search(r"(?<![\w.])\d+(?:\.\d*)?\s*[A-Za-df-z_]", code) and re.search(
        "decimal literal|forgot a comma|invalid syntax", failure.message
    ):
        return problem("errors.implied_product")
    return problem("errors.quoted", error=failure.error, message=_brief(failure.message))


def _explain_runtime(failure: Failure, code: str, source: str) -> Problem | None:
    unknown, likely, said = failure.unknown.replace("`", "'"), failure.likely, f"{failure.error}: {failure.message}"
    if BLANK.search(code) or re.fullmatch("_{2,}", unknown) or "'ellipsis'" in said:
        return problem("errors.blank")
    if ARROW.match(code):
        return problem("errors.arrow")
    if "^" in code and re.search(r"xor|\^", said):
        return problem("errors.caret")
    if failure.error in ("NameError", "UnboundLocalError") and unknown:
        return _explain_name(unknown, likely, code, source)
    if failure.error == "AttributeError" and unknown and not re.search("'(?:NoneType|function|method)'", said):
        return problem(
            "errors.attribute", name=unknown, likely=likely, owner="".join(re.findall(r"'([\w.]+)'", said)[:1])
        )
    if failure.error == "ModuleNotFoundError":
        return problem("errors.module", name=unknown, likely=likely)
    if unknown and failure.error != "AttributeError":
        return problem("errors.column", name=unknown, likely=likely)
    if failure.error == "KeyError" and failure.message.startswith("('"):
        return problem("errors.two_columns")
    if re.search(r"[&|]", code) and re.search(r"[<>=]=?", code) and re.search("rand_|ror_|bitwise|ambiguous", said):
        return problem("errors.condition_parentheses")
    for name in re.findall(r"(?<![\w.])([A-Za-z_]\w*)\(", code) if "object is not callable" in said else ():
        if hasattr(builtins, name) and re.search(rf"^[ \t]*{name} *=[^=]", source, re.MULTILINE):
            return problem("errors.hidden_function", name=name)
    key = next((key for pattern, key in _RUNTIME_MESSAGES if re.search(pattern, said)), None)
    return problem(f"errors.{key}") if key else None


def _explain_name(name: str, likely: str, code: str, source: str) -> Problem:
    is_called = re.search(rf"(?<![\w.]){re.escape(name)}\s*\(", code) is not None
    if likely.lower() == name.lower() and likely != name and name not in _R_NAMES:
        return problem("errors.name", name=name, likely=likely, later=False)
    if name in _R_NAMES and (is_called or not _R_NAMES[name].endswith((")", "]", '"', "import"))):
        return problem("errors.r_name", name=name + "()" * is_called, python=_R_NAMES[name])
    if re.match(rf"\s*{re.escape(name)}\s*==", code) and not likely:
        return problem("errors.double_equals", name=name)
    if likely == name:
        return problem("errors.bare_column", name=name)
    if name in _IMPORTS and (is_called or f"{name}." in code):
        return problem("errors.not_imported", name=name, line=_IMPORTS[name])
    if re.search(rf"^\s*{re.escape(name)}\s*<-", source, re.MULTILINE):
        return problem("errors.arrow")
    is_assigned = re.search(rf"^[ \t]*(?:def +)?{re.escape(name)}\s*(?:=[^=]|\(.*:)", source, re.MULTILINE) is not None
    return problem("errors.name", name=name, likely="" if is_assigned else likely, later=is_assigned)
