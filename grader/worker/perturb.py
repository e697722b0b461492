"""Moves inputs by a few units in the last place, which shows how much of a result is rounding noise."""

from typing import Any

import numpy as np
import pandas as pd


class Perturber:
    """An odd seed also moves whole numbers, which makes them floats; code that needs integers fails in that run.

    With the seed 0, it only measures `scale`.
    """

    def __init__(self, seed: int) -> None:
        self._generator = np.random.default_rng(seed) if seed else None
        self._kinds = "fi" if seed % 2 or not seed else "f"
        self._done: dict[str, object] = {}
        self.scale = 0.0

    def perturb_new_variables(self, namespace: dict[str, Any]) -> None:
        for name, value in list(namespace.items()):
            if self._done.get(name) is not value:
                self._done[name] = namespace[name] = self._perturbed(value)

    def _perturbed(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame) and value.columns.is_unique:
            columns = {name: self._perturbed(column) for name, column in value.items()}
            if self._generator:
                value = value.copy()
                for name, column in columns.items():
                    value[name] = column
            return value
        if isinstance(value, list) and value and all(type(item) in (int, float) for item in value):
            perturbed = self._perturbed(np.array(value))
            return perturbed.tolist() if self._generator else value
        if isinstance(value, np.ndarray | pd.Series) and value.dtype.kind in self._kinds and value.size:
            sizes = np.abs(np.asarray(value, float))
            self.scale = max(self.scale, float(sizes[np.isfinite(sizes)].max(initial=0)))
            if self._generator:
                return value * (1 + self._generator.integers(-3, 4, value.shape) * np.finfo(float).eps)
        if isinstance(value, float) and np.isfinite(value):
            self.scale = max(self.scale, abs(float(value)))
        return value
