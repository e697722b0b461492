"""Reports the ties in a solution's rankings, and breaks one of them as it is told to.

`films.nlargest(5, "rating")` has several right results when the fifth and sixth films are rated alike.
"""

import ast
import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from grader.evidence.requests import TieBreak
from grader.trees import function_name
from grader.worker.syntax import call_hook, constant

HOOK = "@ranking"
_DESCENDS = {"nlargest": True, "nsmallest": False, "idxmax": True, "idxmin": False, "argmax": True, "argmin": False}
_SORTS = ("sort_values", "value_counts", "mode", "argsort", "sorted", "most_common")
_SETTLING_OPTIONS = {"keep", "kind", "sort", "axis", "inplace"}  # They say how ties fall, or a copy would not do.


class _Ranking(NamedTuple):
    keys: list[Any]  # What each item is ranked by, best first.
    result: Callable[[list[int]], Any]  # What the call gives when the items come in this order of their ranks.


def is_ranking(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name, options = function_name(node), {option.arg for option in node.keywords}
    is_pick = name in ("max", "min") and "key" in options
    return (name in _DESCENDS or name in _SORTS or is_pick) and not options & _SETTLING_OPTIONS


def watch_rankings(nodes: list[ast.AST], cell: int) -> None:
    """Passes the function of each ranking through `Rankings.watching`."""
    for node in nodes:
        if is_ranking(node) and isinstance(node, ast.Call):
            place = f"{cell}:{node.func.end_lineno}:{node.func.end_col_offset}"
            node.func = call_hook(HOOK, constant(place, node), constant(function_name(node), node), node.func)


class Rankings:
    def __init__(self, tie_break: TieBreak) -> None:
        self._tie_break = tie_break
        self.ties: dict[str, list[int]] = {}  # For each call, the sizes of its runs of equal keys.

    def watching(self, place: str, name: str, function: Any) -> Callable[..., Any]:
        def ranked(*arguments: Any, **options: Any) -> Any:
            try:
                ranking = _ranking(name, function, arguments, options)
                sizes = [len(list(run)) for _, run in itertools.groupby(ranking.keys)]
            except (AttributeError, IndexError, KeyError, TypeError, ValueError):  # Such as a ranking within groups.
                return function(*arguments, **options)
            self.ties.setdefault(place, sizes)
            order, (chosen, start, tied) = list(range(len(ranking.keys))), self._tie_break
            if place != chosen or sizes != self.ties[place]:
                return function(*arguments, **options)
            order[start : start + len(tied)] = [start + each for each in tied]
            return ranking.result(order)

        return ranked


def _ranking(name: str, function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> _Ranking:
    owner: Any = getattr(function, "__self__", None)
    if not isinstance(owner, pd.Series | pd.DataFrame | np.ndarray | Counter):
        if owner is not None and name not in ("sorted", "max", "min"):
            raise TypeError("a method of something else")
        owner = arguments[0]
    if name in ("sorted", "max", "min"):
        key = options["key"]
        items = sorted(
            owner[:] if isinstance(owner, list) else _sized(owner), key=key, reverse=_reverses(name, options)
        )
        if name == "sorted":
            return _Ranking(list(map(key, items)), lambda order: [items[at] for at in order])
        return _Ranking(list(map(key, items)), lambda order: items[order[0]])
    if name == "most_common":
        pairs, count = owner.most_common(), len(function(*arguments, **options))
        return _Ranking([times for _, times in pairs], lambda order: [pairs[at] for at in order[:count]])
    if name == "argsort":
        places = np.asarray(function(*arguments, **options))
        return _Ranking(np.asarray(owner)[places].tolist(), lambda order: places[order])
    if name.startswith(("idx", "arg")):
        values = pd.Series(owner)
        best = values.reset_index(drop=True).sort_values(ascending=not _DESCENDS[name], kind="stable")
        labels = values.index[best.index] if name.startswith("idx") else best.index
        return _Ranking(best.tolist(), lambda order: labels[order[0]])
    return _ranking_of_rows(name, owner, function(*arguments, **options), arguments, options)


def _ranking_of_rows(name: str, owner: Any, result: Any, arguments: tuple[Any, ...], options: Any) -> _Ranking:
    if name == "mode":
        return _Ranking([0] * len(result), lambda order: result.iloc[order].reset_index(drop=True))
    every, by = result, options.get("by") or options.get("columns") or (arguments[-1] if arguments else None)
    if name in _DESCENDS:
        every = owner.sort_values(*[by] * (owner.ndim - 1), ascending=not _DESCENDS[name], kind="stable")
    keys = every[by] if every.ndim == 2 else every
    return _Ranking(keys.to_numpy().tolist(), lambda order: every.iloc[order[: len(result)]])


def _reverses(name: str, options: dict[str, Any]) -> bool:
    return name == "max" or bool(options.get("reverse"))


def _sized(items: Any) -> Any:
    len(items)  # Raises TypeError for an iterator, which looking at would use up.
    return items
