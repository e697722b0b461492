"""Models and plots from end to end, through the sandbox."""

import re
from pathlib import Path

import pytest

HEAD = """---
datasets:
  penguins: penguins
---
```python setup
import matplotlib.pyplot as plt
import numpy as np
from grader.stats import *
X, Y = penguins["flipper_length_m"], penguins["body_mass_kg"]
```
"""
SHUFFLES = "slopes = [np.polyfit(X, np.random.permutation(Y), 1)[0] for _ in range(100)]\n"


def exercise(*solutions):
    return HEAD + "".join(f"\nAnswer.\n\n```python solution {solution}\n```\n" for solution in solutions)


def statuses(result):
    return [question.status for question in result.questions]


def test_a_script_may_draw_two_answers_on_one_figure(make_grader):
    grader = make_grader(exercise("\nplt.hist(Y)", "\nplt.scatter(X, Y)"))
    assert statuses(grader.grade("Y.hist(bins=20)\nplt.plot(X, Y, '.')")) == ["passed", "passed"]
    assert statuses(grader.grade("plt.hist(Y)\nplt.show()\nplt.scatter(Y, X)")) == ["passed", "failed"]


def test_typed_in_bars_are_caught(make_grader):
    grader = make_grader(exercise("\npenguins.groupby('species')['body_mass_kg'].mean().plot.bar()"))
    result = grader.grade("plt.bar(['Adelie', 'Chinstrap', 'Gentoo'], [3.706, 3.733, 5.092])")
    assert result.questions[0].diagnosis == "typed-in"


def test_a_wrong_model_costs_once(make_grader):
    grader = make_grader(
        exercise("expect=model,share\nmodel = lm('body_mass_kg ~ flipper_length_m', penguins)\nshare = pre(model)")
    )
    result = grader.grade("model = lm('body_mass_kg ~ species', penguins)\nshare = pre(model)")
    assert result.score == 0.5
    assert "`species`" in result.questions[0].message


def test_a_histogram_of_other_shuffles_is_judged_by_distribution(make_grader):
    grader = make_grader(exercise(f"\n{SHUFFLES}plt.hist(slopes)"))
    own = SHUFFLES.replace("X, np.random.permutation(Y)", "np.random.permutation(X), Y")
    assert grader.grade(own + "plt.hist(slopes, bins=20)\nplt.axvline(0)").status == "passed"
    assert grader.grade(own + "plt.boxplot(slopes)").status == "failed"
    assert grader.grade(own + "plt.hist(slopes, density=True)").status == "failed"


@pytest.fixture(scope="module")
def documented():
    text = Path(__file__).parents[2].joinpath("docs", "models-and-plots.md").read_text()
    return re.search(r"^````markdown\n(.*?)^````", text, re.S | re.M)[1]


def test_the_documented_exercise_verifies(make_grader, documented):
    grader = make_grader(documented)
    blocks = re.findall(r"```python (solution|accept|mistake).*?\n(.*?)```", documented, re.S)
    for role in ("accept", "mistake"):
        result = grader.grade("".join(code for kind, code in blocks if kind == role))
        assert statuses(result) == ["passed" if role == "accept" else "failed"] * 2
