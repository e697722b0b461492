import matplotlib.pyplot as plt
import numpy as np
import pytest
import statsmodels.formula.api as smf

from grader.stats import StatsError, lm, plot_empty_and_fitted, plot_model, plot_pre, predict


@pytest.fixture(autouse=True)
def offscreen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_points_and_line(small):
    ax = plot_model(smf.ols("y ~ x", small).fit())
    np.testing.assert_allclose(ax.collections[0].get_offsets(), small[["x", "y"]])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), predict("y ~ x", small))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x", "y")


@pytest.mark.parametrize("library", ["ours", "statsmodels"])
def test_a_group_model_has_a_line_at_each_mean(small, library):
    ax = plot_model("y ~ g", small) if library == "ours" else plot_model(smf.ols("y ~ g", small).fit(), x=small["g"])
    assert [line.get_ydata()[0] for line in ax.lines] == pytest.approx([4, 3.5, 10.5])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b", "c"]


def test_the_empty_model_needs_an_x(small):
    small.loc[0, "y"] = np.nan
    assert plot_model("y ~ 1", small, x="x").lines[0].get_ydata() == pytest.approx([6.8] * 5)
    with pytest.raises(StatsError, match="with `x`"):
        plot_model("y ~ 1", small)


def test_squares_are_square_and_their_areas_give_pre(small):
    model = lm("y ~ x", small)
    figure = plot_empty_and_fitted(model, squares=True)
    figure.set_size_inches(11, 3)
    figure.draw_without_rendering()
    empty, fitted = (np.abs([square.get_window_extent().size for square in ax.patches]) for ax in figure.axes)
    np.testing.assert_allclose(fitted[:, 0], fitted[:, 1])
    assert 1 - fitted.prod(axis=1).sum() / empty.prod(axis=1).sum() == pytest.approx(model.rsquared)


def test_the_circle_is_divided_by_pre():
    reduced, left = plot_pre(25, 100).axes[1].patches
    assert (reduced.theta2 - reduced.theta1, left.theta2 - left.theta1) == pytest.approx((270, 90))


def test_a_prompts_circle_can_keep_the_answer_back():
    whole, divided = plot_pre(25, 100, numbers=False).axes
    words = [divided.get_title(), *(text.get_text() for text in [*whole.texts, *divided.get_legend().texts])]
    assert not any(character.isdigit() for character in "".join(words))
