"""Every labelled answer gets its verdict, and a sentence that names its mistake."""

import re
from pathlib import Path

import pytest

import grader
from grader.compare.models import compare_models
from grader.compare.plots import compare_apart_from_data, compare_plots
from grader.compare.tolerance import Tolerance
from grader.report.wording import Wording
from grader.resources import TEMPLATES
from tests.compare.models_and_plots import answers, draw, fit, questions

PLOTS, MODELS = questions("plots"), questions("models")
WORDING = Wording(None)


def check(found, key):
    assert (found and found.key) == key
    if found:
        message = WORDING.say(found.key, **found.facts)
        assert message.endswith(".")
        assert message.count("`") % 2 == 0


@pytest.mark.parametrize(("title", "code", "key"), list(answers("plots")))
def test_plot(title, code, key):
    question = PLOTS[title]
    options = {"aspects": frozenset(question.get("aspects", ())), "overlaid": question.get("overlaid", False)}
    check(compare_plots(draw(code), draw(question["solution"]), Tolerance(), **options), key)


@pytest.mark.parametrize(("title", "code", "key"), list(answers("models")))
def test_model(title, code, key):
    check(compare_models(fit(code), fit(MODELS[title]["solution"]), Tolerance()), key)


def test_a_missing_predictor_is_not_named():
    found = compare_models(fit(MODELS["line"]["solution"]), fit(MODELS["groups"]["solution"]), Tolerance())
    assert found.key == "models.missing_predictor"
    assert "species" not in WORDING.say(found.key, **found.facts)


@pytest.mark.parametrize("name", ["plots", "models"])
def test_the_problems_and_the_messages_are_the_same_set(name):
    folder = Path(grader.__file__).with_name("compare")
    source = "".join(path.read_text() for path in [folder / "models.py", *folder.glob("plots/*.py")])
    macros = re.findall(r"macro (\w+)\(.*\) %}", (TEMPLATES / "messages" / f"{name}.txt").read_text())
    assert set(re.findall(rf'"{name}\.(\w+)"', source)) == set(macros)


@pytest.mark.parametrize(
    ("code", "key"),
    [
        ("sns.histplot(Y.sample(frac=1, replace=True), bins=12)\nplt.axvline(4.25)\nplt.axvline(6)", None),
        ("plt.hist(Y, 12)", "plots.missing_line"),
        ("plt.hist(Y, 12, density=True)\nplt.axvline(4.2)", "plots.other_scale"),
        ("plt.hist(Y)\nplt.axvline(4.2)", "plots.other_bins"),
        ("plt.boxplot(Y)", "plots.wrong_kind"),
    ],
)
def test_plots_of_random_data_agree_in_all_but_their_data(code, key):
    check(compare_apart_from_data(draw(code), draw("plt.hist(Y, 12)\nplt.axvline(Y.mean())")), key)
