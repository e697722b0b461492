"""When figures are reported, and that watching leaves nothing behind."""

import subprocess
import sys

import pytest

from grader.evidence.plots import MAX_RUN, Histogram, Plot
from grader.worker.plots import Watcher, warm_up
from tests.compare.models_and_plots import PLOTTING, draw, namespace, through_the_wire

GGPLOT = "ggplot(df, aes('flipper_length_m', 'body_mass_kg')) + geom_point()"


@pytest.fixture
def run():
    plots, names = [], namespace(PLOTTING)
    with Watcher(plots.append, None) as watcher:

        def run(code):
            exec(code, names, {"watcher": watcher})
            watcher.flush()
            return [sum(len(panel.layers) for panel in plot.panels) for plot in plots]

        yield run


@pytest.mark.parametrize(
    ("code", "layers"),
    [
        ("plt.scatter(X, Y); plt.axhline(4)", [2]),
        ("plt.scatter(X, Y); plt.show(); plt.hist(Y); plt.show(); plt.close()", [1, 1]),
        ("plt.scatter(X, Y); plt.gcf().show(); plt.hist(Y)", [1, 1]),
        ("plt.scatter(X, Y); plt.clf(); plt.hist(Y); plt.close('all')", [1, 1]),
        ("plt.scatter(X, Y); plt.cla(); plt.hist(Y)", [1, 1]),
        ("plt.scatter(X, Y); watcher.show(plt.gcf()); plt.axhline(4)", [2]),
        ("plt.scatter(X, Y); plt.axhline(4).remove()", [1]),
        ("plt.figure()", [0]),
        (f"p = {GGPLOT}; watcher.record(p)", []),
        (f"p = {GGPLOT}; watcher.show(p); p += geom_hline(yintercept=4); p.show()", [1, 2]),
        (f"watcher.show(({GGPLOT}).draw())", [1]),
    ],
)
def test_each_figure_is_reported_once(run, code, layers):
    assert run(code) == layers


@pytest.mark.parametrize(
    "code",
    [
        "plt.hist([group for _, group in Y.groupby(df.species)])",
        "sns.displot(df, x='body_mass_kg', hue='species', multiple='stack')",
        "so.Plot(df, y='body_mass_kg', color='species').add(so.Bars(), so.Hist(), so.Stack())",
        "ggplot(df, aes('body_mass_kg', fill='species')) + geom_histogram(bins=4, boundary=2.7, position='dodge')",
    ],
)
def test_each_library_gives_up_the_data_behind_a_histogram(code):
    """A hook that a new version breaks falls back to reading bars, which would hide the breakage."""
    (panel,) = draw(code).panels
    assert {type(layer) for layer in panel.layers} == {Histogram}
    assert sorted(len(layer.data) // 8 for layer in panel.layers) == [68, 119, 146]
    assert len({layer.colour for layer in panel.layers}) == 3


def test_what_plotting_calls_return_is_no_answer():
    names = namespace(PLOTTING)
    with Watcher(lambda plot: None, None) as watcher:
        for code in ["plt.hist(Y)", "plt.plot(X)", "plt.boxplot(Y)", "df.hist('female')", "plt.title('a')"]:
            assert watcher.show(eval(code, names))
        for code in ["3", "[1, 2]", "df", "df.species", "'text'", "None", "np.array([])"]:
            assert not watcher.show(eval(code, names))
            assert watcher.record(eval(code, names)) is None


def test_a_variable_holds_its_own_axes_even_after_the_figure_is_shown():
    plt = namespace(PLOTTING)["plt"]
    with Watcher(lambda plot: None, None) as watcher:
        figure, axes = plt.subplots(2)
        axes[0].hist([1, 2, 2])
        axes[1].scatter([1, 2], [3, 4])
        plt.show()
        assert [len(watcher.record(held).panels) for held in (figure, axes, axes[0])] == [2, 2, 1]


def test_images_are_made_when_asked_and_hooks_are_undone():
    plt, images = namespace(PLOTTING)["plt"], []
    before = plt.show, plt.Axes.hist, list(sys.meta_path)
    with Watcher(lambda plot: None, images.append):
        plt.hist([1, 2])
        plt.show()
        plt.hist([1, 2])
    warm_up()
    assert [image[:4] for image in images] == [b"\x89PNG"]
    assert (plt.show, plt.Axes.hist, sys.meta_path) == before
    assert not plt.get_fignums()


def test_a_huge_plot_is_sampled_whatever_its_order():
    names, plots = namespace(PLOTTING), []
    values = names["np"].random.normal(size=MAX_RUN + 1)
    with Watcher(plots.append, None) as watcher:
        for order in (values, values[::-1]):
            names["plt"].hist(order)
            watcher.flush()
    assert through_the_wire(plots[0], Plot) == plots[1]
    assert not plots[0].is_empty


def test_libraries_are_hooked_when_the_student_imports_them_and_not_before():
    code = """
import sys
from grader.worker.models import record_model, watch_fits
from grader.worker.plots import Watcher
plots = []
watch_fits()
with Watcher(plots.append, None) as watcher:
    assert record_model(3) is watcher.record(3) is None
    assert not {"matplotlib", "pandas", "sklearn", "statsmodels"} & set(sys.modules)
    from matplotlib.pyplot import hist, show
    hist([1, 2, 2])
    show()
assert type(plots[0].panels[0].layers[0]).__name__ == "Histogram"
from sklearn.linear_model import LinearRegression
assert record_model(LinearRegression().fit([[1], [2], [4]], [1, 2, 3])).rows == 3
"""
    subprocess.run([sys.executable, "-c", code], check=True)
