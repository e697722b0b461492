"""Watches one run of student code for figures, and treats them as a notebook would."""

import copy
import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Self

import numpy as np

from grader.evidence.plots import Plot
from grader.worker.hooks import ImportWatch, Patches
from grader.worker.plots import ggplot, summaries
from grader.worker.plots.figures import read_plot, render

# Descriptions of a plot, which draw nothing until they are shown.
_GGPLOTS = (("plotnine.ggplot", "ggplot"), ("plotnine.composition", "Compose"))
_SEABORN_PLOT = ("seaborn._core.plot", "Plot")


class Watcher:
    """Reports each figure when it is shown, and before it is closed or cleared. Use it as a context manager."""

    def __init__(self, on_plot: Callable[[Plot], None], on_image: Callable[[bytes], None] | None = None) -> None:
        self._on_plot = on_plot
        self.on_image = on_image
        self._muted = False
        self._reported: dict[Any, Plot] = {}  # By figure, in this cell: showing and then closing is one report.
        self._drawn: dict[int, tuple[object, Any]] = {}  # By id: a description, kept alive, and its figure.
        self._patches = Patches()
        self._watches = [ImportWatch({"matplotlib": self._watch_libraries})]  # The others all import it.

    def _watch_libraries(self, matplotlib: object) -> None:
        watch = ImportWatch(
            {
                "matplotlib.figure": self._hook_figures,
                "matplotlib.pyplot": self._hook_pyplot,
                "matplotlib.axes": functools.partial(summaries.hook_matplotlib, self._patches),
                "pandas.plotting._matplotlib.hist": functools.partial(summaries.hook_pandas, self._patches),
                "seaborn": functools.partial(summaries.hook_seaborn, self._patches),
                "seaborn._core.plot": functools.partial(summaries.hook_seaborn_objects, self._patches),
                "plotnine.layer": functools.partial(ggplot.hook_plotnine, self._patches),
                "plotnine.ggplot": self._hook_ggplot,
            }
        )
        self._watches.append(watch)
        watch.start()

    def __enter__(self) -> Self:
        self._watches[0].start()
        return self

    def __exit__(self, *error: object) -> None:
        for watch in self._watches:
            watch.stop()
        self._patches.undo()
        self._muted = True
        _close_all()

    def flush(self) -> None:
        """Report and close what is open, as the end of a cell does."""
        self._show_all()
        self._reported.clear()

    def show(self, obj: object) -> bool:
        """Take a bare, printed or displayed value. False when it has nothing to do with plots."""
        if "matplotlib" not in sys.modules and "plotnine" not in sys.modules:
            return False
        if _is_description(obj):
            self._report(self._draw(obj))
        elif (figure := _figure_of(obj)) is None:
            return _holds_artists(obj)
        elif figure not in _open_figures():  # An open one may yet be added to, and `flush` reports it.
            self._report(figure)
        return True

    def record(self, obj: object) -> Plot | None:
        """What a Figure, Axes, seaborn grid or ggplot draws now. Nothing is reported."""
        if "matplotlib" not in sys.modules and "plotnine" not in sys.modules:
            return None
        if _is_description(obj):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):  # It may be unfinished.
                return read_plot(self._draw(obj))
            return None
        if (figure := _figure_of(obj)) is not None:
            return read_plot(figure)
        axes: Any = list(obj.flat) if isinstance(obj, np.ndarray) and obj.dtype == object else [obj]
        if axes and all(_is(ax, "matplotlib.axes", "Axes") and ax.figure for ax in axes):
            return read_plot(axes[0].figure.figure, axes)
        return None

    def _draw(self, description: Any) -> Any:
        if id(description) not in self._drawn:
            with self._muting():
                is_seaborn = _is(description, *_SEABORN_PLOT)
                figure = description.plot()._figure if is_seaborn else copy.deepcopy(description).draw()
            self._drawn[id(description)] = (description, figure)
        return self._drawn[id(description)][1]

    @contextmanager
    def _muting(self) -> Iterator[None]:
        before, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = before

    def _report(self, figure: Any) -> None:
        if self._muted:
            return
        plot = read_plot(figure)
        if self._reported.get(figure) == plot:
            return
        self._reported[figure] = plot
        self._on_plot(plot)
        if self.on_image is not None and figure.axes:
            with self._muting():
                self.on_image(render(figure))

    def _show_all(self) -> None:
        try:
            for figure in _open_figures():
                self._report(figure)
        finally:
            with self._muting():
                _close_all()

    def _hook_figures(self, module: Any) -> None:
        def show(original: Any, figure: Any, *args: Any, **kwargs: Any) -> None:
            self._report(figure)
            if figure in _open_figures():
                with self._muting():
                    sys.modules["matplotlib._pylab_helpers"].Gcf.destroy_fig(figure)

        def destroy(original: Any, manager: Any) -> Any:
            self._report(manager.canvas.figure)
            return original(manager)

        def clear_figure(original: Any, figure: Any, *args: Any, **kwargs: Any) -> Any:
            if any(ax._children for ax in figure.axes):
                self._report(figure)
            with self._muting():
                return original(figure, *args, **kwargs)

        def clear_axes(original: Any, ax: Any) -> Any:
            if getattr(ax, "_children", None) and ax.figure is not None:
                self._report(ax.figure.figure)
            return original(ax)

        self._patches.wrap(module.Figure, "show", show)
        self._patches.wrap(module.Figure, "clear", clear_figure)
        self._patches.wrap(sys.modules["matplotlib.backend_bases"].FigureManagerBase, "destroy", destroy)
        for name in ("clear", "cla"):
            self._patches.wrap(sys.modules["matplotlib.axes._base"]._AxesBase, name, clear_axes)

    def _hook_pyplot(self, module: Any) -> None:
        self._patches.wrap(module, "show", lambda original, *args, **kwargs: self._show_all())

    def _hook_ggplot(self, module: Any) -> None:
        def add_in_place(original: Any, plot: object, other: object) -> Any:
            self._drawn.pop(id(plot), None)
            return original(plot, other)

        self._patches.wrap(module.ggplot, "__iadd__", add_in_place)
        self._patches.wrap(module.ggplot, "show", lambda original, plot: self._report(self._draw(plot)))


def warm_up() -> None:
    """Draw and discard a little with each library that is loaded, so that forked runs find their caches filled."""
    x = np.linspace(0, 1, 20)
    with Watcher(lambda plot: None) as watcher, warnings.catch_warnings(action="ignore"):
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.scatter(x, x)
            pyplot.plot(x, x, label="line")
            pyplot.hist(x)
            pyplot.boxplot(x)
            pyplot.legend()
            watcher.flush()
        if (pandas := sys.modules.get("pandas")) is None:
            return
        table = pandas.DataFrame({"x": x, "y": x})
        if pyplot:
            table.plot.scatter("x", "y")
        if seaborn := sys.modules.get("seaborn"):
            seaborn.histplot(table, x="x")
        if plotnine := sys.modules.get("plotnine"):
            watcher.show(plotnine.ggplot(table, plotnine.aes("x", "y")) + plotnine.geom_point())


def _open_figures() -> list[Any]:
    registry = sys.modules.get("matplotlib._pylab_helpers")
    managers = registry.Gcf.get_all_fig_managers() if registry else []
    return [manager.canvas.figure for manager in sorted(managers, key=lambda manager: manager.num)]


def _close_all() -> None:
    if registry := sys.modules.get("matplotlib._pylab_helpers"):
        registry.Gcf.destroy_all()


def _is(obj: object, module: str, name: str) -> bool:
    cls = getattr(sys.modules.get(module), name, None)
    return cls is not None and isinstance(obj, cls)


def _is_description(obj: object) -> bool:
    return any(_is(obj, *kind) for kind in (*_GGPLOTS, _SEABORN_PLOT))


def _figure_of(obj: Any) -> Any:
    if _is(obj, "matplotlib.figure", "Figure"):
        return obj
    if _is(obj, "seaborn.axisgrid", "_BaseGrid") or _is(obj, "seaborn._core.plot", "Plotter"):
        return obj._figure
    return None


def _holds_artists(obj: Any, depth: int = 3) -> bool:
    """Plotting calls return artists, alone or in lists, tuples, dicts, arrays and Series."""
    if _is(obj, "matplotlib.artist", "Artist") or type(obj).__module__.startswith("matplotlib."):
        return True
    if _is(obj, "pandas", "Series") and obj.dtype == object:
        obj = obj.to_numpy()
    if isinstance(obj, np.ndarray) and obj.dtype == object:
        obj = list(obj.flat[:4])
    if not depth or not isinstance(obj, list | tuple | dict):
        return False
    return any(_holds_artists(item, depth - 1) for item in islice(obj.values() if isinstance(obj, dict) else obj, 4))
