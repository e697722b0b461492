"""Histograms, density curves and violins, by the data behind them."""

import numpy as np

from grader.compare.plots.scene import Scene, pair_off, stacked
from grader.compare.problem import Gap, Problem, problem
from grader.compare.tolerance import Tolerance
from grader.compare.unordered_rows import is_part, same_rows, same_values, slack_for
from grader.evidence.floats import Floats, unpack
from grader.evidence.plots import Histogram, Smoothed


def compare_histograms(
    actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool, check_bins: bool
) -> Problem | None:
    wanted = _each_once(expected.histograms)
    layers = _each_once(actual.histograms)
    if not layers:
        bars = stacked(actual.bars, 3)
        for candidate in [bars, *(actual.bars[:16] if overlaid else [])]:
            if is_histogram_of(candidate, wanted, tolerance, same_bins=check_bins or wanted[0].bins != "default"):
                return None
        return problem("plots.wrong_kind", Gap.KIND, drawn="bars")
    theirs = _pooled(wanted)
    # In a script that never shows its figure, the answer is some run of the histograms drawn on it.
    runs = [layers[start:end] for start in range(min(len(layers), 12)) for end in range(start + 1, start + 9)]
    found = None
    for run in [layers, *(runs if overlaid else [])]:
        if sum(len(layer.data) for layer in run) >= 8 * len(theirs) and same_rows(_pooled(run), theirs, tolerance):
            found = compare_binning(run[0], wanted[0], theirs[:, 0], check_bins)
            if found is None:
                return None
    if found:
        return found
    if same_rows(_pooled(layers, clipped=False), _pooled(wanted, clipped=False), tolerance):
        return problem("plots.bins_range")
    return _name_data_mistake(_pooled(layers[-1:] if overlaid else layers)[:, 0], theirs[:, 0], tolerance)


def _each_once(layers: list[Histogram]) -> list[Histogram]:
    """An outline drawn over the bars is the same histogram."""
    return list({(layer.data, layer.scale, layer.edges): layer for layer in layers}.values())


def _pooled(layers: list[Histogram], *, clipped: bool = True) -> Floats:
    """The value and weight of each observation that falls in a bin."""
    tables = []
    for layer in layers:
        data, edges = unpack(layer.data), unpack(layer.edges)
        table = np.column_stack([data, unpack(layer.weights) if layer.weights else np.ones(len(data))])
        noise = 1e-9 * np.ptp(edges)
        tables.append(table[(data >= edges.min() - noise) & (data <= edges.max() + noise)] if clipped else table)
    return stacked(tables, 2)


def compare_binning(ours: Histogram, theirs: Histogram, data: Floats, check_bins: bool) -> Problem | None:
    if ours.scale != theirs.scale:
        return problem("plots.other_scale", Gap.FINISH, drawn=ours.scale)
    if ours.cumulative != theirs.cumulative:
        return problem("plots.cumulative", drawn=ours.cumulative)
    if (check_bins or theirs.bins != "default") and not _same_bins(unpack(ours.edges), theirs, data):
        return problem("plots.other_bins", Gap.FINISH)
    return None


def _same_bins(ours: Floats, expected: Histogram, data: Floats) -> bool:
    """Libraries place the same number or width of bins differently, and seaborn adjusts a width to fit the range."""
    theirs = unpack(expected.edges)
    our_widths, their_widths = np.diff(ours), np.diff(theirs)
    if ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-6 * np.ptp(theirs)):
        return True
    if not all(np.allclose(widths, widths[0], rtol=1e-6, atol=0) for widths in (our_widths, their_widths)):
        return False
    if expected.bins != "width":
        return len(ours) == len(theirs)
    spread = np.ptp(data) if len(data) else 0
    return bool(abs(spread / our_widths[0] - spread / their_widths[0]) <= 0.5 + 1e-6)


def is_histogram_of(bars: Floats, layers: list[Histogram], tolerance: Tolerance, *, same_bins: bool) -> bool:
    """Whether plain bars, as from `np.histogram`, count the data behind these histograms."""
    positions, first, places = np.unique(bars[:, 0], return_index=True, return_inverse=True)
    data = np.sort(_pooled(layers)[:, 0])
    if len(positions) < 2 or not len(data) or any(layer.weights or layer.cumulative for layer in layers):
        return False
    heights = np.bincount(places, bars[:, 2])
    gap = np.diff(positions).min()
    widths = np.maximum(bars[first, 1], gap)  # Bars are often drawn narrower than their bins.
    per_count = {"count": 1, "proportion": 1 / len(data), "percent": 100 / len(data), "density": 1 / len(data) / widths}
    counts = heights / per_count[layers[0].scale]
    below = np.cumsum(counts)
    slack = max(tolerance.rtol, 1e-6) * len(data)
    if abs(below[-1] - len(data)) > slack:
        return False
    grid = np.arange(positions[0] - gap / 2, positions[-1] + gap, max(gap, np.ptp(positions) / 10_000))
    if same_bins and not (len(grid) > 1 and _same_bins(grid, layers[0], data)):  # Empty bins may have no bar.
        return False
    # A bar may be centred on its bin or on its left edge, and a value on an edge may go to either side.
    for left in (positions - widths / 2, positions):
        noise = 1e-6 * gap
        edges, totals = np.concatenate([left, left + widths]), np.concatenate([below - counts, below])
        fewest, most = np.searchsorted(data, edges - noise), np.searchsorted(data, edges + noise)
        if ((fewest - slack <= totals) & (totals <= most + slack)).all():
            return True
    return False


def compare_smoothed(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    def same(ours: Smoothed, theirs: Smoothed) -> bool:
        data = unpack(theirs.data)
        return ours.kind == theirs.kind and same_values(unpack(ours.data), data, slack_for(data, tolerance))

    curves = actual.curves[: 2 * len(expected.smoothed)]
    wanted = [layer for layer in expected.smoothed if not any(is_density_of(curve, layer) for curve in curves)]
    _, missing, extra = pair_off(actual.smoothed, wanted, same, lambda layer: float(unpack(layer.data).mean()))
    if missing is None:
        has_violins = any(layer.kind == "violin" for layer in extra)
        return problem("plots.extra", kind="violin") if has_violins and not overlaid else None
    ours, theirs = (
        np.concatenate([[], *(unpack(layer.data) for layer in scene.smoothed if layer.kind == missing.kind)])
        for scene in (actual, expected)
    )
    if not len(ours):
        is_other_curve = actual.curves and missing.kind == "density"
        return problem("plots.other_line") if is_other_curve else problem("plots.missing", kind=missing.kind)
    if same_rows(ours, theirs, tolerance):
        return problem("plots.other_groups")
    return _name_data_mistake(ours, theirs, tolerance)


def is_density_of(curve: Floats, layer: Smoothed) -> bool:
    """Whether a plain line is a Gaussian kernel estimate from these data, at any sensible bandwidth."""
    data = np.sort(unpack(layer.data))
    if layer.kind != "density" or len(curve) < 20 or curve[:, 1].min() < 0 or not data.std():
        return False
    x, y = curve[:: -(-len(curve) // 50)].T
    sample = data[:: -(-len(data) // 1000)]
    if np.ptp(x) < 0.8 * np.ptp(data):
        return False
    if not 0.7 < (np.diff(x) * (y[1:] + y[:-1])).sum() / 2 < 1.1:
        return False
    usual = data.std() * len(data) ** -0.2
    for bandwidth in usual * np.geomspace(0.4, 2.5, 31):
        estimate = np.exp(-0.5 * ((x[:, None] - sample) / bandwidth) ** 2).mean(axis=1) / bandwidth / np.sqrt(2 * np.pi)
        if np.abs(estimate - y).max() <= 0.02 * estimate.max():
            return True
    return False


def _name_data_mistake(ours: Floats, theirs: Floats, tolerance: Tolerance) -> Problem:
    if is_part(ours, theirs, tolerance):
        return problem("plots.some_rows")
    if is_part(theirs, ours, tolerance):
        return problem("plots.extra_data")
    return problem("plots.other_variable", axis="")
