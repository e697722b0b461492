"""Pairs the panels of two plots, and compares each pair from coarse to fine."""

import numpy as np
from msgspec import structs

from grader.compare.plots.aspects import compare_aspects, compare_texts
from grader.compare.plots.bars import compare_bars, compare_boxes, compare_shapes
from grader.compare.plots.distributions import compare_binning, compare_histograms, compare_smoothed
from grader.compare.plots.lines import compare_lines, compare_straights, joins_points
from grader.compare.plots.points import compare_points
from grader.compare.plots.scene import Scene, aligned, pair_off, scene_of, transposed
from grader.compare.problem import Gap, Problem, problem
from grader.compare.tolerance import Tolerance
from grader.evidence.floats import unpack
from grader.evidence.plots import ANY_SCALE, AnyLayer, Histogram, Panel, Plot, size_of

# Kinds that can draw the same picture: bars can be a histogram, and a plain line a density curve.
_ALIKE = {"histogram": "bars", "bars": "histogram", "density": "lines", "lines": "density"}
_BY_CHANCE = Tolerance(rtol=0.1)  # The share of an axis by which a line drawn from random data may move.
_NEVER_DECORATION = ("histogram", "bars", "boxes", "pie", "heatmap")


def compare_plots(
    actual: Plot,
    expected: Plot,
    tolerance: Tolerance,
    *,
    aspects: frozenset[str] = frozenset(),
    overlaid: bool = False,
) -> Problem | None:
    """With `overlaid`, the figure may also hold the answers to other questions, so any extra layer is allowed."""
    if actual == expected:
        return None
    actual = _as_counts(actual) if ANY_SCALE in aspects else actual
    if actual.is_empty or expected.is_empty:
        return None if expected.is_empty else problem("plots.empty")

    def compare(ours: tuple[Panel, ...], theirs: tuple[Panel, ...]) -> Problem | None:
        if ours == theirs:
            return None
        return _compare_scenes(scene_of(ours), scene_of(theirs), tolerance, overlaid, "bins" in aspects)

    with np.errstate(all="ignore"):
        pairs, missing, extra = pair_off(actual.panels, expected.panels, lambda a, b: not compare((a,), (b,)), _size)
        if missing is None and (overlaid or not extra):
            return compare_aspects(actual, expected, pairs, aspects, tolerance)
        drawn, wanted = len(actual.panels), len(expected.panels)
        if missing is None:
            return problem("plots.extra_panels")
        if drawn < wanted:
            return problem("plots.no_facets" if drawn == 1 else "plots.missing_panels")
        if drawn > 1 and not compare(actual.panels, expected.panels):
            if wanted == 1 and scene_of(expected.panels).kinds == ["boxes"]:  # Each box says the same in any panel.
                return compare_texts(actual, expected, aspects)
            return problem("plots.other_facets" if wanted > 1 else "plots.unwanted_facets")
        return compare((extra[0],), (missing,))


def compare_apart_from_data(actual: Plot, expected: Plot, aspects: frozenset[str] = frozenset()) -> Problem | None:
    """For two plots of random data: the kind of plot, a histogram's scale and bins, reference lines and text."""
    if actual.is_empty or expected.is_empty:
        return compare_plots(actual, expected, _BY_CHANCE)
    actual = _as_counts(actual) if ANY_SCALE in aspects else actual
    if len(actual.panels) != len(expected.panels):
        return problem("plots.missing_panels" if len(actual.panels) < len(expected.panels) else "plots.extra_panels")
    ours, theirs = scene_of(actual.panels), scene_of(expected.panels)
    with np.errstate(all="ignore"):
        found = _compare_kinds(ours, theirs, Tolerance(), overlaid=False)
        if not found and ours.histograms and theirs.histograms:
            wanted = theirs.histograms[0]
            found = compare_binning(ours.histograms[0], wanted, unpack(wanted.data), "bins" in aspects)
        return found or compare_straights(ours, theirs, _BY_CHANCE) or compare_texts(actual, expected, aspects)


def _as_counts(plot: Plot) -> Plot:
    def counted(layer: AnyLayer) -> AnyLayer:
        return structs.replace(layer, scale="count") if isinstance(layer, Histogram) else layer

    return structs.replace(
        plot, panels=tuple(structs.replace(p, layers=tuple(map(counted, p.layers))) for p in plot.panels)
    )


def _size(panel: Panel) -> float:
    return sum(map(size_of, panel.layers))


def _compare_scenes(
    actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool, check_bins: bool
) -> Problem | None:
    if found := _compare_kinds(actual, expected, tolerance, overlaid):
        return found
    has_direction = expected.histograms or expected.bars or expected.boxes or expected.smoothed
    is_alone = not overlaid or actual.kinds in (["bars"], ["boxes"])
    if has_direction and actual.horizontal != expected.horizontal and is_alone:
        actual = transposed(actual)
    actual = aligned(actual, expected)
    expected = aligned(expected, actual)
    if expected.histograms and (found := compare_histograms(actual, expected, tolerance, overlaid, check_bins)):
        return found
    comparers = [*[compare_bars] * bool(expected.bars), *[compare_boxes] * bool(expected.boxes)]
    for compare in (*comparers, compare_smoothed, compare_shapes, compare_points, compare_lines):
        if found := compare(actual, expected, tolerance, overlaid):
            return found
    for name, ours, theirs in (("x", actual.x, expected.x), ("y", actual.y, expected.y)):
        if theirs.scale == "log" and ours.scale != "log":
            return problem("plots.not_log", Gap.FINISH, axis=name)
    return None


def _compare_kinds(actual: Scene, expected: Scene, tolerance: Tolerance, overlaid: bool) -> Problem | None:
    drawn, wanted = actual.kinds, expected.kinds
    main = wanted[0]
    if main == "points" and expected.curves:  # A line chart with markers.
        main = "lines"
    if main not in drawn and _ALIKE.get(main) not in drawn and not (main == "points" and "lines" in wanted):
        if joins_points(actual, expected, tolerance):
            return problem("plots.joined")
        if main != "lines" and drawn[0] in wanted:
            return problem("plots.missing", kind=main)
        if main != "lines" or wanted[0] == "lines" or drawn[0] != "points":
            return problem("plots.wrong_kind", Gap.KIND, drawn=drawn[0])
    for kind in _NEVER_DECORATION:
        ours, theirs = (kind in kinds or _ALIKE.get(kind) in kinds for kinds in (drawn, wanted))
        if kind in wanted and not ours:
            return problem("plots.missing", kind=kind)
        if kind in drawn and not theirs and not overlaid:
            return (
                problem("plots.extra", kind=kind)
                if main in drawn
                else problem("plots.wrong_kind", Gap.KIND, drawn=kind)
            )
    if actual.bars and actual.histograms and not (overlaid or (expected.bars and expected.histograms)):
        return problem("plots.extra", kind="histogram" if expected.bars else "bars")
    return None
