"""Random values, judged by their distribution."""

import numpy as np
import pytest

import grader
from grader.judge import simulation
from grader.judge.distribution import strongest_contrast
from grader.resources import COURSE
from tests.building import block, outcome, told

SETUP = block("setup", "import numpy as np\nimport pandas as pd\nimport random")
ROLLS = SETUP + block("solution expect=rolls", "rolls = np.random.randint(1, 7, 200)")
ONE_ROLL = SETUP + block("solution", "np.random.randint(1, 7)")
HEADS = SETUP + block("solution", "(np.random.rand(100) < 0.5).sum()")
MEANS = SETUP + block("solution expect=means", "means = [np.random.normal(10, 2, 25).mean() for _ in range(40)]")


@pytest.mark.parametrize(
    ("exercise", "code", "words"),
    [
        (ROLLS, "rolls = [random.choice(range(1, 7)) for _ in range(200)]", "Well done"),
        (ROLLS, "rolls = random.choices(range(1, 6), k=200)", "largest value is too low"),
        (ROLLS, "rolls = random.choices(range(7), k=200)", "smallest value is too low"),
        (ROLLS, "rolls = np.resize(np.arange(1, 7), 200)", "same on every run"),
        (ONE_ROLL, "random.randint(1, 6)", "Well done"),
        (ONE_ROLL, "random.randint(0, 6)", "more than chance"),
        (ONE_ROLL, "np.random.randint(1, 6)", "more than chance"),
        (HEADS, "pd.Series([0, 1]).sample(100, replace=True, random_state=3).sum()", "Well done"),
        (HEADS, "np.random.binomial(100, 0.65)", "too high"),
        (HEADS, "(np.random.rand(4) < 0.5).sum() * 25", "change too much"),
        (HEADS, "50  # random_state", "typed in"),
        (MEANS, "means = np.random.default_rng(1).normal(10, 2, (40, 25)).mean(axis=1)", "Well done"),
        (MEANS, "x = np.random.normal(10, 2, 25)\nmeans = [x.mean() for _ in range(40)]", "Draw afresh"),
        (MEANS, "means = [np.random.default_rng(1).normal(10, 2, 25).mean() for _ in range(40)]", "seed only once"),
        (MEANS, "means = np.random.normal(10, 2, (40, 5)).mean(axis=1)", "too spread out"),
    ],
)
def test_it_says_what_differs(exercise_of, exercise, code, words):
    assert words in told(exercise_of(exercise).grade(code))


def test_numbers_that_only_look_like_a_bootstrap_fail(sandbox):
    result = grader.load(COURSE / "28-bootstrap.md", sandbox=sandbox).grade("slopes = np.random.normal(50, 1.5, 200)")
    assert outcome(result) == "wrong-value"


@pytest.mark.parametrize("kind", ["normal", "standard_cauchy", "poisson"])
def test_the_bound_on_false_rejections_holds_at_a_level_that_can_be_counted(kind):
    """One in a million cannot be counted, but the same bound at one in ten can."""
    draw = getattr(np.random.default_rng(1), kind)
    contrasts = [strongest_contrast(draw(size=(12, 2)), draw(size=(40, 2))) for _ in range(300)]
    assert sum(each.p * each.tests < 0.1 for each in contrasts) <= 30
    assert not any(map(simulation.is_rejected, contrasts))


def test_the_rounds_share_less_than_one_in_a_million_and_the_first_cannot_reject():
    first = simulation.ROUNDS[0]
    apart = strongest_contrast(np.ones((first.answer_runs, 1)), np.zeros((first.solution_runs, 1)))
    assert simulation.FALSE_REJECTION < 1e-6 and not simulation.is_rejected(apart)
