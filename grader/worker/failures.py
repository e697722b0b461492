"""Describes an exception by the student's own line, and finds what a misspelt name was meant to be."""

import builtins
import difflib
import re
import traceback
from collections.abc import Iterable
from typing import Any

import pandas as pd

from grader.evidence.record import NETWORK, PROCESSES, SETUP, Failure
from grader.evidence.requests import Step
from grader.worker.capture import clean
from grader.worker.home.libraries import absent_library, likely_library
from grader.worker.syntax import cell_of

# How pandas, seaborn, patsy and formulaic quote a column that they cannot find.
_QUOTED_COLUMN = re.compile(
    r"Column not found: (.+)|\[['\"]([^'\"]+)['\"].*(?:not in index|are in the|not found)|name '([^']+)' is not defined"
    r"|Could not interpret (?:value|input) [`']([^`']+)|`([^`]+)` is not present|Columns not found: '([^']+)"
)

_LIBRARIES_THAT_NEED = {
    NETWORK: ("socket", "urllib", "urllib3", "requests", "http", "httpx"),
    PROCESSES: ("multiprocessing", "subprocess", "joblib"),
}


def describe_syntax_error(error: Exception, cell: int) -> Failure:
    line, column = getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 0
    message = getattr(error, "msg", None) or str(error)
    return Failure("syntax", (cell, 0), (cell, line, column), type(error).__name__, clean(message)[:300])


def describe(error: BaseException, step: Step, line: int, namespace: dict[str, Any]) -> Failure:
    site, scope = (step[0], line, 0), namespace
    for frame, number in traceback.walk_tb(error.__traceback__):
        cell = cell_of(frame.f_code.co_filename)
        if cell is not None and (cell >= 0 or step[0] == SETUP):
            site, scope = (cell, number or line, 0), {**namespace, **frame.f_locals}
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)
        return Failure("memory", step, site, "MemoryError")
    try:
        message = clean(str(error))[:600]
        unknown, likely = _misspelling(error, message, scope)
    except Exception:  # The student's own exception class may be broken.
        message = unknown = likely = ""
    name = clean(type(error).__name__)[:100]
    return Failure(
        "runtime", step, site, name, message, clean(unknown)[:200], clean(likely)[:200], needs=_need(error, message)
    )


def _need(error: BaseException, message: str) -> str:
    """What the student's own computer has and the sandbox lacks, if that is the error's cause."""
    if library := absent_library(error):
        return re.sub(r"\W", "_", library[:100])
    if not isinstance(error, OSError) or isinstance(error, FileNotFoundError):
        return ""
    if re.search(r"https?://", message):  # A compiled library, such as polars, leaves no frames of `socket`.
        return NETWORK
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    libraries = {str(each.f_globals.get("__name__")).partition(".")[0] for each in frames}
    libraries.add(str(type(error).__module__).partition(".")[0])
    return next((need for need, users in _LIBRARIES_THAT_NEED.items() if not libraries.isdisjoint(users)), "")


def _misspelling(error: BaseException, message: str, scope: dict[str, Any]) -> tuple[str, str]:
    tables = [value for value in scope.values() if isinstance(value, pd.DataFrame)]
    columns = [name for table in tables for name in table.columns[:1000] if isinstance(name, str)]
    if type(error) in (NameError, UnboundLocalError) and (name := getattr(error, "name", None)):
        # The name of a column stands for itself: the student forgot the table or the quotes.
        return name, name if name in columns else _closest(name, scope) or _closest(name, vars(builtins), 0.8)
    if isinstance(error, ModuleNotFoundError) and error.name:
        return error.name, likely_library(error.name)
    if isinstance(error, AttributeError) and (attribute := re.search(r"no attribute '(\w+)'", message)):
        owner = getattr(error, "obj", None)
        names = columns if "DataFrame" in message else []
        return attribute[1], _closest(attribute[1], names) or _closest(attribute[1], dir(owner), 0.75)
    if quoted := _QUOTED_COLUMN.search(message):
        name = quoted[quoted.lastindex or 1].strip("'\"")
        return name, _closest(name, columns)
    if isinstance(error, KeyError) and error.args and isinstance(error.args[0], str):
        keys = [key for value in scope.values() if type(value) is dict and len(value) < 100 for key in value]
        labelled = (value for value in scope.values() if isinstance(value, pd.Series | pd.DataFrame))
        keys += [label for value in labelled for label in value.index[:100]]
        return error.args[0], _closest(error.args[0], columns + keys)
    return "", ""


def _closest(word: str, known: Iterable[object], cutoff: float = 0.65) -> str:
    """Letter case aside."""
    spellings = {
        name.lower(): name for name in known if isinstance(name, str) and name != word and name[:1] not in "_@"
    }
    matches = difflib.get_close_matches(word[:100].lower(), spellings, 1, cutoff)
    longer = [name for name in spellings if len(word) > 3 and word.lower() in name.split("_")]
    return spellings[(matches or longer)[0]] if matches or longer else ""
