"""Follows which variables the code assigns, and records them when the plan asks."""

import ast
import types
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.record import SETUP, Kind, Site
from grader.evidence.requests import Plan
from grader.evidence.restore import restore
from grader.worker import adapters
from grader.worker.calls import replaying
from grader.worker.home.libraries import is_stand_in
from grader.worker.models import restore_model
from grader.worker.program import Statement

_MAX_VARIABLES = 500
_IMMUTABLE = (float, int, str, np.generic, types.FunctionType)
_NO_SITE = (SETUP, 0, 0)


class Variables:
    def __init__(self, namespace: dict[str, Any], plan: Plan, capture: Callable[[object], v.Value]) -> None:
        self._namespace, self._plan, self._capture = namespace, plan, capture
        self._objects = dict(namespace)
        self._assigned: dict[str, Site] = {}
        self._stale = dict.fromkeys(plan.names)  # An ordered set.
        self._recorded: dict[str, tuple[Kind, v.Value]] = {}

    def after(self, statement: Statement, site: Site) -> list[str]:
        """Takes in a statement that has just run. Returns the names that it bound to other objects."""
        before, self._objects = self._objects, dict(self._namespace)
        changed = [name for name, value in self._objects.items() if before.get(name, before) is not value]
        for name in changed + _targets(statement.node):
            if isinstance(name, str) and (name in self._assigned or len(self._assigned) < _MAX_VARIABLES):
                self._assigned.pop(name, None)
                self._assigned[name] = site
                self._stale[name] = None
        if self._plan.snapshots != "end" and not _only_binds_names(statement.node):
            self._stale.update(dict.fromkeys(n for n in statement.code.co_names if self._may_have_changed(n)))
        return changed

    def after_given(self) -> list[str]:
        """Takes in the author's code, whose variables are not the student's. Returns the names that it rebound."""
        before, self._objects = self._objects, dict(self._namespace)
        changed = [name for name, value in self._objects.items() if before.get(name, before) is not value]
        for name in changed:
            self._assigned.pop(name, None)
        self._stale.update(dict.fromkeys(self._plan.names))
        return changed

    def snapshot(self, final: bool) -> list[tuple[Kind, str, Site, v.Value]]:
        """The variables that differ from the last snapshot, in the order of their assignment."""
        stale, self._stale = self._stale, {}
        found = []
        for name in {**dict.fromkeys(n for n in self._plan.names if n not in self._assigned), **self._assigned}:
            if name not in stale and not (final and self._may_have_changed(name)):
                continue
            value = self._namespace.get(name)
            kind: Kind = "variable" if name in self._assigned else "given"
            if name not in self._namespace:
                kind = "deleted"
            elif name not in self._plan.names and (not self._plan.answers or _is_plumbing(name, value)):
                continue
            record = (kind, self._capture(value))
            if record != self._recorded.get(name, ("deleted", v.Nothing())):
                self._recorded[name] = record
                found.append((kind, name[:1000], self._assigned.get(name, _NO_SITE), record[1]))
        return found

    def substitute(self, name: str, value: v.Value) -> None:
        """Gives a variable a recorded value, in the kind of container that the code expects there."""
        if isinstance(value, v.Mapping) and value.kind == "calls":
            self._namespace[name] = replaying(value)
            return
        new: Any = restore_model(value) if isinstance(value, Model) else restore(value)
        old = self._namespace.get(name)
        if isinstance(value, v.Array | v.Items | v.Series):
            if isinstance(old, np.ndarray):
                new = np.asarray(new)
            elif isinstance(old, list):
                new = list(new)
            elif isinstance(old, pd.Series) and not isinstance(new, pd.Series):
                new = pd.Series(new, old.index if len(old) == len(new) else None)
        elif isinstance(value, v.Number) and isinstance(old, np.floating):
            new = np.float64(new)
        self._namespace[name] = adapters.like(old, _with_dates_of(old, new))

    def _may_have_changed(self, name: str) -> bool:
        is_followed = name in self._assigned or name in self._plan.names
        return is_followed and (name not in self._namespace or not isinstance(self._namespace[name], _IMMUTABLE))


def _with_dates_of(old: object, new: Any) -> Any:
    """Dates are recorded as text."""
    if isinstance(old, pd.DataFrame) and isinstance(new, pd.DataFrame) and new.columns.is_unique:
        for name in old.columns.intersection(new.columns):
            new[name] = _with_dates_of(old[name], new[name])
    if isinstance(old, pd.Series) and isinstance(new, pd.Series) and old.dtype.kind == "M":
        return pd.to_datetime(new, format="ISO8601", errors="coerce", utc=old.dt.tz is not None)
    return new


def _is_plumbing(name: str, value: object) -> bool:
    return name.startswith("__") or isinstance(value, types.ModuleType | type) or is_stand_in(value)


def _only_binds_names(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) or (isinstance(node, ast.Assign) and type(node.targets[0]) is ast.Name)


def _targets(node: ast.stmt) -> list[str]:
    """The variables that an assignment writes to or into, as `table` in `table["a"] = 1`."""
    names = []
    for target in (
        node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AugAssign) else ()
    ):
        while isinstance(target, ast.Subscript | ast.Attribute):
            target = target.value
        names += [target.id] if isinstance(target, ast.Name) else []
    return names
