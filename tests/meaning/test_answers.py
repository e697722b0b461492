"""Every labelled answer gets its verdict, and a sentence that names its mistake."""

import re
from pathlib import Path

import pytest

import grader
from grader.compare.models import compare_models
from grader.compare.plots import compare_plots
from grader.compare.tolerance import Tolerance
from grader.report.wording import Wording
from grader.resources import TEMPLATES
from tests.meaning.answers import answers, draw, fit, questions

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
