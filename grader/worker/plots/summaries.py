"""Hooks on the calls of matplotlib, pandas and seaborn that summarise data before drawing them."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from grader.worker.hooks import Patches
from grader.worker.plots import layers
from grader.worker.plots.layers import Described, claiming, colour_name, floats

Arguments = dict[str, Any]
PANDAS_BINS = 10
_SEABORN_SCALES = {"probability": "proportion", "frequency": "density"}


def hook_matplotlib(patches: Patches, module: Any) -> None:
    for name, describe in (("hist", _hist), ("bxp", _bxp), ("violinplot", _violinplot)):
        patches.wrap(module.Axes, name, _claimed_by(describe, lambda given: [given["self"]]))


def hook_pandas(patches: Patches, module: Any) -> None:
    patches.wrap(module.KdePlot, "_plot", _claimed_by(_pandas_density, lambda given: [given["ax"]]))


def hook_seaborn(patches: Patches, module: Any) -> None:
    distributions, categorical = module.distributions._DistributionPlotter, module.categorical._CategoricalPlotter
    patches.wrap(distributions, "plot_univariate_histogram", _claimed_by(_histplot, _seaborn_axes))
    patches.wrap(distributions, "plot_univariate_density", _claimed_by(_kdeplot, _seaborn_axes))
    patches.wrap(categorical, "plot_violins", _claimed_by(_seaborn_violins, _seaborn_axes))
    patches.wrap(module.JointGrid, "__init__", _mark_margins)
    # seaborn adds error bars unasked, from a bootstrap.
    patches.wrap(categorical, "plot_errorbars", _claimed_by(lambda given, result: (), lambda given: [given["ax"]]))


def hook_seaborn_objects(patches: Patches, module: Any) -> None:
    def keep_rows(original: Any, plotter: Any, spec: Any, specs: list[Any]) -> Any:
        for layer in specs:
            layer["unbinned"] = layer["data"].frame
        return original(plotter, spec, specs)

    def plot_layer(original: Any, plotter: Any, spec: Any, layer: Any) -> Any:
        if type(layer["stat"]).__name__ != "Hist":
            return original(plotter, spec, layer)
        axes = [view["ax"] for view in plotter._subplots]
        return claiming(axes, lambda: original(plotter, spec, layer), lambda _: _objects_hist(plotter, layer))

    patches.wrap(module.Plotter, "_compute_stats", keep_rows)
    patches.wrap(module.Plotter, "_plot_layer", plot_layer)


def _mark_margins(original: Any, grid: Any, *args: Any, **kwargs: Any) -> None:
    """The small plots along the edges of a joint plot are decoration, as a rug is."""
    original(grid, *args, **kwargs)
    for ax in (grid.ax_marg_x, grid.ax_marg_y):
        setattr(ax, layers.MARGIN, True)


def _claimed_by(
    describe: Callable[[Arguments, Any], Described], axes: Callable[[Arguments], list[Any]]
) -> Callable[..., Any]:
    def around(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        # By position and not by `Signature.bind`: matplotlib still takes some keyword-only arguments that way.
        given = dict(zip(_parameters(original), args, strict=False)) | kwargs
        return claiming(axes(given), lambda: original(*args, **kwargs), lambda result: describe(given, result))

    return around


@functools.cache
def _parameters(function: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def _datasets(given: Arguments, name: str) -> list[Any]:
    values = given[name]
    if isinstance(values, str):
        values = given["data"][values]
    return list(sys.modules["matplotlib.cbook"]._reshape_2D(values, name))


def _is_horizontal(given: Arguments) -> bool:
    return given.get("orientation") == "horizontal" or given.get("vert") in (False, 0)


def _hist(given: Arguments, result: Any) -> Described:
    ax, (_, edges, artists), horizontal = given["self"], result, _is_horizontal(given)
    datasets = _datasets(given, "x")
    weights = _datasets(given, "weights") if given.get("weights") is not None else [None] * len(datasets)
    options = {
        "scale": "density" if given.get("density") else "count",
        "bins": _choice_of_bins(given.get("bins"), len(edges) - 1),
        "cumulative": bool(given.get("cumulative")),
        "horizontal": horizontal,
    }
    for data, weight, group in zip(datasets, weights, artists if len(datasets) > 1 else [artists], strict=True):
        colour = colour_name(group[0].get_facecolor() if group[0].get_fill() else group[0].get_edgecolor())
        values = (ax.yaxis if horizontal else ax.xaxis).convert_units(data)
        yield ax, layers.histogram(colour, values, edges, weight, **options)


def _choice_of_bins(bins: Any, count: int) -> str:
    """pandas passes its own default on, as a number or as edges."""
    if bins is None or isinstance(bins, str):
        return "default"
    frame: Any = sys._getframe()
    while frame.f_globals.get("__name__", "").startswith(("grader.worker.", "matplotlib.")):
        frame = frame.f_back
    if frame.f_globals.get("__name__", "").startswith("pandas."):
        return "default" if count == PANDAS_BINS else "number"
    return "width" if np.ndim(bins) else "number"


def _bxp(given: Arguments, result: Any) -> Described:
    horizontal = _is_horizontal(given)
    for place, (stats, median) in enumerate(zip(given["bxpstats"], result["medians"], strict=True)):
        position = np.mean(median.get_ydata() if horizontal else median.get_xdata())
        outline = result["boxes"][place] if result["boxes"] else median
        colour = outline.get_facecolor() if hasattr(outline, "get_facecolor") else outline.get_color()
        yield given["self"], layers.box(colour_name(colour), float(position), stats, horizontal)


def _violinplot(given: Arguments, result: Any) -> Described:
    for data, body in zip(_datasets(given, "dataset"), result["bodies"], strict=True):
        colour = colour_name(body.get_facecolor()[0])
        yield given["self"], layers.smoothed(colour, "violin", data, _is_horizontal(given))


def _pandas_density(given: Arguments, result: Any) -> Described:
    yield given["ax"], layers.smoothed(colour_name(result[0].get_color()), "density", given["y"], False)


def _seaborn_axes(given: Arguments) -> list[Any]:
    plotter = given["self"]
    return [plotter.ax] if plotter.ax is not None else list(plotter.facets.axes.flat)


def _groups(given: Arguments, variable: str, *splits: str) -> Iterator[tuple[Any, str, Any, Any]]:
    """The axes, colour, values and rows of each group that seaborn draws."""
    plotter = given["self"]
    for keys, rows in plotter.iter_data([*splits, "hue"], from_comp_data=True):
        ax = plotter._get_axes(keys)
        colour = plotter._hue_map(keys["hue"]) if "hue" in keys else given.get("color")
        yield ax, colour_name("C0" if colour is None else colour), _unscaled(ax, variable, rows[variable]), rows


def _unscaled(ax: Any, variable: str, values: Any) -> Any:
    """On a log axis, seaborn computes with logarithms."""
    return getattr(ax, f"{variable}axis").get_transform().inverted().transform(floats(values))


def _seaborn_options(asked: Arguments, variable: str) -> Arguments:
    bins = "default" if isinstance(asked["bins"], str) else "width" if np.ndim(asked["bins"]) else "number"
    return {
        "scale": _SEABORN_SCALES.get(asked["stat"], asked["stat"]),
        "bins": "width" if asked["binwidth"] else bins,
        "cumulative": bool(asked["cumulative"]),
        "horizontal": variable == "y",
    }


def _histplot(given: Arguments, result: Any) -> Described:
    plotter, asked = given["self"], given["estimate_kws"]
    variable = plotter.data_variable
    binner = sys.modules["seaborn._stats.counting"].Hist(**asked)
    options = _seaborn_options(asked, variable)
    everything = plotter.comp_data.dropna()
    for ax, colour, values, rows in _groups(given, variable):
        binning = binner._define_bin_params(everything if given["common_bins"] else rows, variable, None)
        edges = _unscaled(ax, variable, np.histogram_bin_edges(floats(rows[variable]), **binning))
        yield ax, layers.histogram(colour, values, edges, rows.get("weights"), **options)
        if given["kde"]:
            yield ax, layers.smoothed(colour, "density", values, variable == "y")


def _objects_hist(plotter: Any, layer: Any) -> Described:
    variable = "x" if "x" in layer["unbinned"] else "y"
    options = _seaborn_options(vars(layer["stat"]), variable)
    for view in plotter._subplots:
        rows, bins = (plotter._filter_subplot_data(frame, view) for frame in (layer["unbinned"], layer["data"].frame))
        centres, halves = floats(bins[variable]), floats(bins["space"]) / 2
        edges = np.append(np.unique(centres - halves), (centres + halves).max(initial=-np.inf))
        groups = rows.groupby("color", observed=True) if "color" in rows else [(None, rows)]
        for level, own in groups:
            colour = layer["mark"].color if level is None else plotter._scales["color"](own["color"][:1])[0]
            colour = colour_name(colour if isinstance(colour, str | tuple | np.ndarray) else "C0")
            values, places = (_unscaled(view["ax"], variable, run) for run in (own[variable], edges))
            yield view["ax"], layers.histogram(colour, values, places, own.get("weight"), **options)


def _kdeplot(given: Arguments, result: Any) -> Described:
    if given["estimate_kws"]["cumulative"]:
        raise ValueError("a cumulative curve is read as a plain line")
    variable = given["self"].data_variable
    for ax, colour, values, _ in _groups(given, variable):
        yield ax, layers.smoothed(colour, "density", values, variable == "y")


def _seaborn_violins(given: Arguments, result: Any) -> Described:
    across = given["self"].orient
    for ax, colour, values, _ in _groups(given, "y" if across == "x" else "x", across):
        yield ax, layers.smoothed(colour, "violin", values, across == "y")
