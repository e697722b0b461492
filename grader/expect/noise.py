"""Measures rounding noise. A sum of residuals is 0 in theory and 3e-14 in floats, and so is equal to -1e-13."""

from typing import TYPE_CHECKING

import numpy as np

from grader.compare.shapes import floats_in
from grader.evidence import values as v
from grader.evidence.floats import Floats
from grader.runner.modes import Mode

if TYPE_CHECKING:
    from grader.expect.solution_target import SolutionTarget

_MOST, _LEAST = 1e-9, 1e-11  # As shares of the largest input.
_LARGEST_SCALE = 1e12  # Taken for a scale that was not measured.


def measure(target: "SolutionTarget") -> float:
    """Runs the solution on inputs moved in their last digits. A tiny number that then changes a lot is noise."""
    floats, runner = _all_floats(target.value), target.solution.runner
    scale = runner.run().evidence.scale or _LARGEST_SCALE
    if np.abs(floats[np.isfinite(floats)]).min(initial=np.inf) > 2 * _MOST * max(scale, 1):
        return 0.0
    noise = 0.0
    for mode in (Mode(perturbation=1), Mode(perturbation=2)):
        perturbed = target.on(mode)
        if perturbed is not None and (moved := _all_floats(perturbed)).shape == floats.shape:
            scale = runner.run(mode).evidence.scale or 1.0
            with np.errstate(invalid="ignore"):
                shift = np.abs(moved - floats)
                is_noise = (np.abs(floats) <= _MOST * scale) & (shift >= 1e-4 * np.abs(floats))
            if is_noise.any():
                size = max(1e4 * shift[is_noise].max(), 1e2 * np.abs(floats[is_noise]).max(), _LEAST * scale)
                noise = max(noise, min(float(size), _MOST * scale))
    return noise


def _all_floats(value: v.Value) -> Floats:
    return np.concatenate([np.empty(0), *floats_in(value)])
