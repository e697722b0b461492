import numpy as np
import pandas as pd
import pytest

from grader.stats import b1, cor, do, favstats, lm, mean, median, resample, sd, shuffle, tally, var


@pytest.mark.parametrize(("summary", "name"), [(mean, "mean"), (median, "median"), (sd, "std"), (var, "var")])
def test_summaries_agree_with_pandas(penguins, summary, name):
    penguins.loc[3, "body_mass_kg"] = np.nan
    mass = penguins["body_mass_kg"]
    forms = [summary(x=mass), summary(each for each in mass), summary("~ body_mass_kg", penguins)]
    assert forms == pytest.approx([mass.agg(name)] * 3)
    for groups in (["species"], ["species", "female"]):
        expected = penguins.groupby(groups)["body_mass_kg"].agg(name)
        pd.testing.assert_series_equal(summary(f"body_mass_kg ~ {' + '.join(groups)}", penguins), expected)


def test_correlation(small):
    small.loc[0, "x"] = np.nan
    assert cor("y ~ x", small) == cor(small["y"], small["x"]) == pytest.approx(small["y"].corr(small["x"]))


def test_favstats(small):
    summary = favstats([1, 2, 3, None, 10])
    assert summary.drop("sd").tolist() == [1, 1.75, 2.5, 4.75, 10, 4, 4, 1]
    assert repr(summary).split()[:9] == ["min", "Q1", "median", "Q3", "max", "mean", "sd", "n", "missing"]
    assert favstats("~ y | g", small)["mean"].to_dict() == {"a": 4, "b": 3.5, "c": 10.5}
    assert "needs two values" in repr(favstats("y ~ x", small))


def test_tally_of_one_variable(small):
    pd.testing.assert_series_equal(tally("~ g", small), small["g"].value_counts().sort_index())
    assert tally("~ y > 4", small, format="percent", margins=True).to_dict() == {False: 50, True: 50, "Total": 100}
    assert tally(["a", None, "a"]).tolist() == [2, 1]


def test_tally_of_two_variables(small):
    for formula, normalize in (("g ~ won", "columns"), ("~ g | won", "columns"), ("~ g + won", "all")):
        expected = pd.crosstab(small["g"], small["won"], normalize=normalize)
        pd.testing.assert_frame_equal(tally(formula, small, format="proportion"), expected)
    assert tally("g ~ won", small, margins=True).loc["Total"].tolist() == [3, 3, 6]


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, pd.DataFrame])
def test_shuffle_and_resample_keep_the_type_and_follow_the_seed(kind):
    values = kind(range(50))
    drawn = []
    for _ in range(2):
        np.random.seed(1)
        drawn.append([shuffle(values), resample(values), resample(values, 7)])
    assert {type(each) for each in drawn[0]} == {type(values)}
    first, second = ([np.ravel(each).tolist() for each in draws] for draws in drawn)
    assert first == second
    assert sorted(first[0]) == np.ravel(values).tolist() == list(range(50)) != first[0]
    assert len(set(first[1])) < len(first[1]) == 50
    assert len(first[2]) == 7


def test_a_shuffled_column_stays_shuffled_when_assigned(penguins):
    np.random.seed(2)
    in_formula = b1("shuffle(body_mass_kg) ~ flipper_length_m", penguins)
    np.random.seed(2)
    penguins["mixed"] = shuffle(penguins["body_mass_kg"])
    assert b1("mixed ~ flipper_length_m", penguins) == in_formula
    assert abs(in_formula) < 15


def test_do_collects_numbers_rows_and_models(small):
    np.random.seed(3)
    slopes = do(20, lambda: b1("shuffle(y) ~ x", small))
    assert slopes.shape == (20,) and slopes.nunique() > 10
    assert do(3, lambda: lm("shuffle(y) ~ x", small)).columns.tolist() == ["Intercept", "x"]
    assert do(3, lambda: favstats(resample(small["y"])))["n"].to_dict() == {0: 6, 1: 6, 2: 6}
