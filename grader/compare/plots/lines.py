"""Straight lines, curves and line charts."""

from dataclasses import replace

import numpy as np

from grader.compare.plots.distributions import is_density_of
from grader.compare.plots.scene import MAX_TRIES, UNSEEN, Scene, pair_off, stacked
from grader.compare.problem import Problem, problem
from grader.compare.tolerance import Tolerance
from grader.compare.unordered_rows import is_part, same_rows, same_values, slack_for
from grader.evidence.floats import Floats
from grader.evidence.plots import Axis

SAMPLING = 1e-2  # The share of an axis by which one smooth curve may differ when it is sampled at other places.
MANY_SEGMENTS = 10  # More upright or level pieces than this are residuals or intervals, whose ends matter.


def compare_lines(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    def same(ours: Floats, theirs: Floats) -> bool:
        return _same_curve(ours, theirs, expected, tolerance)

    densities = actual.smoothed[:4]
    wanted = [curve for curve in expected.curves if not any(is_density_of(curve, layer) for layer in densities)]
    _, missing, extra = pair_off(actual.curves, wanted, same, lambda curve: float(curve[:, 1].mean()))
    if missing is not None:
        return _name_curve_mistake(extra, actual, missing, expected, tolerance)
    if not overlaid and (found := _compare_extra_curves(extra, expected, tolerance)):
        return found
    return compare_straights(actual, expected, tolerance)


def joins_points(actual: Scene, expected: Scene, tolerance: Tolerance) -> bool:
    """Whether a line runs through the very points that were to be scattered."""
    points = stacked(expected.points, 2)
    return len(points) > 0 and same_rows(stacked(actual.curves, 2), points, tolerance)


def _compare_extra_curves(extra: list[Floats], expected: Scene, tolerance: Tolerance) -> Problem | None:
    points = stacked(expected.points, 2)
    alike = [curve for curve in extra if len(curve) == len(points)]
    if any(same_rows(curve, points, tolerance) for curve in [*alike[:MAX_TRIES], stacked(extra, 2)] if len(curve)):
        return problem("plots.joined")
    if any(map(_is_zigzag, extra)):
        return problem("plots.zigzag")
    if expected.kinds[0] == "lines" or not all(map(_is_smooth, expected.curves)):  # A line chart has no room for more.
        for curve in extra:
            if not _is_smooth(curve) and not any(_follows(curve, other) for other in expected.curves[:8]):
                return problem("plots.extra_lines")
    return None


def _follows(curve: Floats, other: Floats) -> bool:
    """Whether it is the other line again, or a trend through it such as a moving average."""
    if np.array_equal(curve, other):
        return True
    ours, theirs = curve[:, 1], other[:, 1]
    is_calmer = np.abs(np.diff(ours)).mean() < np.abs(np.diff(theirs)).mean()
    return bool(is_calmer and abs(ours.mean() - theirs.mean()) < theirs.std() / 4)


def _is_zigzag(curve: Floats) -> bool:
    """A square or an ellipse also turns back, but only twice."""
    return _sign_changes(np.diff(curve[:, 0])) > 3


def _sign_changes(values: Floats) -> int:
    return int(np.count_nonzero(np.diff(np.sign(values[values != 0]))))


def _is_smooth(curve: Floats) -> bool:
    """Whether it is a function sampled closely, and not data joined up."""
    _, first = np.unique(curve[:, 0], return_index=True)
    if len(first) < 20:
        return False
    slopes = np.diff(curve[first, 1]) / np.diff(curve[first, 0])
    bends = np.diff(slopes)
    return _sign_changes(bends[np.abs(bends) > 1e-7 * np.abs(slopes).max()]) <= len(first) / 5


def _sorted(curve: Floats) -> Floats:
    return np.unique(curve, axis=0)


def _span(axis: Axis) -> float:
    return abs(axis.limits[1] - axis.limits[0])


def _x_slack(curve: Floats, expected: Scene, tolerance: Tolerance) -> float:
    """pandas draws a monthly series at the start of each month, wherever in the month its dates lie."""
    period = np.diff(np.sort(curve[:, 0])).max() - 1e-6 if expected.x.scale == "date" else 0
    return max(float(period), slack_for(curve[:, 0], tolerance))


def _same_curve(ours: Floats, theirs: Floats, expected: Scene, tolerance: Tolerance) -> bool:
    if _is_zigzag(ours) and not _is_zigzag(theirs) and not expected.x.names:
        return False
    if same_rows(ours, theirs, tolerance):
        return True
    ours, theirs = _sorted(ours), _sorted(theirs)
    if len(ours) == len(theirs) and same_values(ours[:, 0], theirs[:, 0], _x_slack(theirs, expected, tolerance)):
        y_slack = max(UNSEEN * float(np.ptp(theirs[:, 1])), slack_for(theirs[:, 1], tolerance))
        return bool((np.abs(ours[:, 1] - theirs[:, 1]) <= y_slack).all())
    sparse, dense = sorted([ours, theirs], key=len)
    if not _is_smooth(dense):
        return False
    low, high = max(ours[0, 0], theirs[0, 0]), min(ours[-1, 0], theirs[-1, 0])
    shared = sparse[(sparse[:, 0] >= low) & (sparse[:, 0] <= high)]
    covered = (high - low) / np.ptp(theirs[:, 0])
    if len(shared) < 8 or not covered >= 0.5 or (covered < 0.999 and is_part(ours, theirs, tolerance)):
        return False
    gaps = shared[:, 1] - np.interp(shared[:, 0], dense[:, 0], dense[:, 1])
    return bool(np.abs(gaps).max() <= SAMPLING * np.ptp(theirs[:, 1]))


def _name_curve_mistake(
    spare: list[Floats], actual: Scene, wanted: Floats, expected: Scene, tolerance: Tolerance
) -> Problem:
    if not spare:
        return problem("plots.missing_curve" if actual.straights else "plots.missing_line")
    for curve in spare[:8]:
        if same_rows(curve[:, ::-1], wanted, tolerance):
            return problem("plots.axes_swapped")
        if _is_zigzag(curve) and _same_curve(_sorted(curve), wanted, expected, tolerance):
            return problem("plots.zigzag")
        if is_part(curve, wanted, tolerance):
            return problem("plots.some_rows")
    right_x, right_y = (
        same_values(spare[0][:, at], wanted[:, at], slack)
        for at, slack in enumerate([_x_slack(wanted, expected, tolerance), slack_for(wanted[:, 1], tolerance)])
    )
    if right_x != right_y and not _is_smooth(wanted):
        return problem("plots.other_variable", axis="y" if right_x else "x")
    return problem("plots.zigzag" if _is_zigzag(spare[0]) else "plots.other_line")


def compare_straights(actual: Scene, expected: Scene, tolerance: Tolerance) -> Problem | None:
    ours, theirs = (_with_length(stacked(scene.straights, 4)) for scene in (actual, expected))
    for along in (0, 1):
        pieces = theirs[:, along] == theirs[:, along + 2]
        if pieces.sum() > MANY_SEGMENTS:
            own, wanted = _undirected(ours[ours[:, along] == ours[:, along + 2]]), _undirected(theirs[pieces])
            loose = replace(tolerance, rtol=max(tolerance.rtol, UNSEEN))
            if not (same_rows(own, wanted, loose) or is_part(wanted, own, loose)):
                return problem("plots.other_segments")
            theirs = theirs[~pieces]
    slacks = [max(UNSEEN, tolerance.rtol) * _span(axis) + tolerance.atol for axis in (expected.x, expected.y)]
    for found, line in enumerate(theirs):
        if not _lies_on(ours, line, slacks):
            if _lies_on(ours[:, [1, 0, 3, 2]], line, slacks):
                return problem("plots.line_turned")
            is_absent = len(ours) <= found or len(ours) < len(theirs)
            return problem("plots.missing_line" if is_absent and not actual.curves else "plots.other_line")
    return None


def _with_length(segments: Floats) -> Floats:
    return np.compress((segments[:, :2] != segments[:, 2:]).any(axis=1), segments, axis=0)


def _undirected(segments: Floats) -> Floats:
    return np.hstack([np.minimum(segments[:, :2], segments[:, 2:]), np.maximum(segments[:, :2], segments[:, 2:])])


def _lies_on(candidates: Floats, line: Floats, slacks: list[float]) -> bool:
    """Whether any candidate, extended, passes through both ends of the line."""
    x, y, x_end, y_end = candidates.T
    if line[0] == line[2]:
        return bool(((np.abs(x - line[0]) <= slacks[0]) & (np.abs(x_end - line[0]) <= slacks[0])).any())
    slopes = (y_end - y) / (x_end - x)
    gaps = np.maximum(*(np.abs(y + slopes * (line[at] - x) - line[at + 1]) for at in (0, 2)))
    return bool((gaps <= slacks[1]).any())
