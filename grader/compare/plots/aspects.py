"""What counts only when the author asks: labels, colours, groups, order."""

import colorsys
import re
from collections.abc import Iterable

import numpy as np

from grader.compare.plots.scene import scene_of, stacked
from grader.compare.problem import Gap, Problem, problem
from grader.compare.tolerance import Tolerance
from grader.compare.unordered_rows import same_rows
from grader.compare.vocabulary import words_of
from grader.evidence.floats import Floats, unpack
from grader.evidence.plots import Bars, Boxes, Histogram, Line, Panel, Plot, Points, Smoothed

_HEX = re.compile("#[0-9a-f]{6}")


def compare_aspects(
    actual: Plot, expected: Plot, pairs: list[tuple[Panel, Panel]], aspects: frozenset[str], tolerance: Tolerance
) -> Problem | None:
    """`pairs` are the panels that were found to draw the same data."""
    for ours, theirs in pairs:
        if found := _compare_marks(ours, theirs, aspects, tolerance):
            return found
        if _has_misnamed_group(actual, expected, ours, theirs, tolerance):
            return problem("plots.misnamed_group", Gap.FINISH)
    return compare_texts(actual, expected, aspects)


def _has_misnamed_group(actual: Plot, expected: Plot, ours: Panel, theirs: Panel, tolerance: Tolerance) -> bool:
    """Whether the legend gives one group's name to another group's data. A legend is a caption, so it always counts."""
    if not actual.named_colours or not expected.named_colours:
        return False
    drawn, wanted = _group_totals(ours, theirs), _group_totals(theirs, theirs)
    # A legend titled "female" whose entries are 0 and 1 calls the second group "female".
    names = {
        words_of(expected.legend_title if text in ("1", "True") else text): wanted[colour]
        for text, colour in expected.named_colours
        if colour in wanted
    }
    for text, colour in actual.named_colours:
        if colour in drawn and (meant := names.get(words_of(text))) is not None:
            same = [totals for totals in wanted.values() if tolerance.all_close(drawn[colour], totals)]
            if same and not any(totals is meant for totals in same):
                return True
    return False


def compare_texts(actual: Plot, expected: Plot, aspects: frozenset[str]) -> Problem | None:
    our_texts, their_texts = _texts(actual), _texts(expected)
    for part, wanted in their_texts.items():
        exact = part in aspects or ("labels" in aspects and part != "legend")
        present = {"title": "any-title", "legend": ""}.get(part, "any-labels") in aspects
        if (present or exact) and wanted and not our_texts[part]:
            return problem("plots.no_text", Gap.FINISH, part=part)
        if exact and not wanted <= our_texts[part]:
            return problem("plots.other_text", Gap.FINISH, part=part)
    return None


def _texts(plot: Plot) -> dict[str, set[str]]:
    return {
        "title": _plain([plot.title]) or _plain(panel.title for panel in plot.panels),
        "xlabel": _plain(panel.x.label for panel in plot.panels),
        "ylabel": _plain(panel.y.label for panel in plot.panels),
        "legend": _plain(plot.legend),
    }


def _plain(texts: Iterable[str]) -> set[str]:
    return {" ".join(text.casefold().split()) for text in texts} - {""}


def _compare_marks(ours: Panel, theirs: Panel, aspects: frozenset[str], tolerance: Tolerance) -> Problem | None:
    if "orientation" in aspects and scene_of([ours]).horizontal != scene_of([theirs]).horizontal:
        return problem("plots.other_orientation", Gap.FINISH)
    if "order" in aspects and not _same_order(ours, theirs, tolerance):
        return problem("plots.other_order", Gap.FINISH)
    if aspects & {"groups", "colours"}:
        our_groups, their_groups = _groups(ours, theirs), _groups(theirs, theirs)
        if not same_rows(our_groups, their_groups, tolerance):
            return problem(
                "plots.not_grouped" if len(our_groups) < len(their_groups) else "plots.other_groups", Gap.FINISH
            )
    if "colours" in aspects and not all(_has_colour(ours, colour) for colour in _colours(theirs)):
        return problem("plots.other_colours", Gap.FINISH)
    if "limits" in aspects:
        for name, our_axis, their_axis in (("x", ours.x, theirs.x), ("y", ours.y, theirs.y)):
            # Libraries pad an axis by up to a twentieth at each end.
            if np.abs(np.subtract(our_axis.limits, their_axis.limits)).max() > 0.06 * np.ptp(their_axis.limits):
                return problem("plots.other_limits", Gap.FINISH, axis=name)
    return None


def _same_order(ours: Panel, theirs: Panel, tolerance: Tolerance) -> bool:
    """Libraries disagree on whether a chart on its side starts at the top."""
    scenes = [scene_of([panel]) for panel in (ours, theirs)]
    tables = [stacked([*(bars[:, [0, 2]] for bars in s.bars), *(box[:, [0, 3]] for box in s.boxes)], 2) for s in scenes]
    found, wanted = (table[np.lexsort(table.T[::-1]), 1] for table in tables)
    sideways = any(scene.horizontal for scene in scenes)
    return tolerance.all_close(found, wanted) or (sideways and tolerance.all_close(found[::-1], wanted))


def _colours(panel: Panel) -> set[str]:
    return {layer.colour for layer in panel.layers}


def _has_colour(panel: Panel, wanted: str) -> bool:
    """seaborn takes a quarter of the saturation out of the colour that it is given."""
    colours = _colours(panel)
    if wanted in colours or not _HEX.fullmatch(wanted):
        return wanted in colours
    hue, lightness, saturation = _hls(wanted)
    return any(
        abs((h - hue + 0.5) % 1 - 0.5) < 0.01
        and abs(light - lightness) < 0.01
        and abs(s - saturation) < 0.26 * max(s, saturation)
        for h, light, s in map(_hls, filter(_HEX.fullmatch, colours))
    )


def _hls(colour: str) -> tuple[float, float, float]:
    return colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(colour[1:])))


def _groups(panel: Panel, expected: Panel) -> Floats:
    return np.array(list(_group_totals(panel, expected).values())).reshape(-1, 2)


def _group_totals(panel: Panel, expected: Panel) -> dict[str, Floats]:
    """For each colour of the expected plot's main kind of mark, how many values it has and their total."""
    drawn = set(map(type, expected.layers))
    main = next((kind for kind in (Histogram, Boxes, Bars, Smoothed, Points) if kind in drawn), Line)
    field = {Histogram: "data", Smoothed: "data", Boxes: "medians", Bars: "heights"}.get(main, "y")
    groups: dict[str, Floats] = {}
    for layer in panel.layers:
        if type(layer) is main and (values := unpack(getattr(layer, field))).any():
            groups[layer.colour] = groups.get(layer.colour, 0) + np.array([np.count_nonzero(values), values.sum()])
    return groups
