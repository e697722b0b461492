from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.stats import StatsError, b, b0, b1, confint, f, glm, lm, p, pre, predict, resid, supernova

TERMS = ["x", "z", "g", "C(k)", "flag", "np.log(w)", "I(x**2)", "x*g", "g*C(k)", "x:z", "g/z", "x*z*flag"]


def random_table(seed, rows=80):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["y", "x", "z"])
    table.loc[random.choice(rows, 4), "x"] = np.nan
    return table.assign(
        w=random.uniform(1, 9, rows),
        g=random.permutation(np.resize(["b", "c", "a"], rows)),
        k=random.permutation(np.resize([10, 2], rows)),
        flag=random.random(rows) < 0.5,
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TERMS), min_size=1, max_size=3, unique=True), st.booleans(), st.integers(0, 99))
def test_any_formula_fits_as_statsmodels_does(terms, intercept, seed):
    formula, data = f"y ~ {int(intercept)} + {' + '.join(terms)}", random_table(seed)
    ours, theirs = lm(formula, data), smf.ols(formula, data).fit()
    pd.testing.assert_series_equal(ours.fittedvalues, theirs.fittedvalues, check_index_type=False)
    pd.testing.assert_series_equal(predict(ours, data).dropna(), ours.fittedvalues)
    assert ours.df_resid == theirs.df_resid
    assert ours.params.notna().all()


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"xyg~+-*:/^()|.,`'10 ", "log(", "I(", "nope"]), max_size=8).map("".join))
def test_a_mistyped_formula_fits_or_is_explained(text):
    data = pd.DataFrame({"y": [1.0, 3, 2, 5], "x": [1.0, 2, 3, 4], "g": list("abab")})
    try:
        with np.errstate(all="ignore"):
            assert np.isfinite(lm(f"y ~ {text}", data).ssr)
    except StatsError as error:
        assert str(error).endswith((".", "?")) or "could not be worked out" in str(error)


def test_attributes_match_statsmodels(penguins):
    formula = "body_mass_kg ~ species + flipper_length_m"
    ours, theirs = lm(formula, penguins), smf.ols(formula, penguins).fit()
    for name in ("params", "bse", "tvalues", "pvalues", "resid"):
        pd.testing.assert_series_equal(getattr(ours, name), getattr(theirs, name))
    for name in ("nobs", "df_model", "ssr", "ess", "rsquared", "rsquared_adj", "fvalue", "f_pvalue", "llf", "aic"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=1e-9, abs=0), name
    np.testing.assert_allclose(confint(ours, level=0.9), theirs.conf_int(0.1))


@pytest.mark.parametrize(
    ("in_r", "in_python"),
    [
        ("y ~ factor(won)", "y ~ C(won)"),
        ("y ~ as.factor(won)", "y ~ C(won)"),
        ("y ~ x + I(x^2 + 1)", "y ~ x + I(x**2 + 1)"),
        ("log(y) ~ sqrt(z) + log(x, 2)", "np.log(y) ~ np.sqrt(z) + np.log2(x)"),
        ("y / 10 ~ x", "I(y / 10) ~ x"),
        ("y ~ NULL", "y ~ 1"),
        ("y ~ (x + z)^2", "y ~ x * z"),
        ("y ~ . - g - won", "y ~ x + z"),
        ("y ~ poly(x, 2, raw=TRUE)", "y ~ x + I(x**2)"),
        ("y ~ relevel(factor(g), ref='b')", "y ~ C(g, Treatment('b'))"),
        ("y ~ factor(g, levels=c('c', 'a', 'b'))", "y ~ C(g, levels=['c', 'a', 'b'])"),
    ],
)
def test_both_spellings(small, in_r, in_python):
    expected = smf.ols(in_python, small).fit().params
    np.testing.assert_allclose(b(in_r, small), expected)
    np.testing.assert_allclose(b(in_python, small), expected)


@pytest.mark.parametrize(
    ("column", "term"),
    [
        ("Solar.R", "Solar.R"),
        ("Solar.R", "I(Solar.R)"),
        ("arm span", "`arm span`"),
        ("arm span", "I(`arm span` * 1)"),
        ("arm span", "Q('arm span')"),
        ("class", "class"),
        ("log", "log"),
        ("größe", "größe"),
    ],
)
def test_awkward_column_names(small, column, term):
    assert b1(f"y ~ {term}", small.rename(columns={"x": column})) == pytest.approx(b1("y ~ x", small))


def test_a_formula_sees_the_callers_variables_after_the_columns(small):
    heights, cut, x = small["y"].tolist(), 3, "not the column"  # noqa: F841

    def double(values):
        return 2 * values

    assert b1("heights ~ double(x)", small) == pytest.approx(b1("y ~ x", small) / 2)
    assert [b0("heights ~ 1") for _ in range(1)] == [6]
    model = lm("y ~ I(x > cut)", small)
    cut = 100  # noqa: F841
    assert predict(model, {"x": [1, 5]}).tolist() == pytest.approx([11 / 3, 25 / 3])


@pytest.mark.parametrize("formula", ["y ~ scale(x)", "y ~ poly(x, 2)", "y ~ g", "y ~ factor(won) + center(z)"])
def test_new_rows_are_coded_as_the_fitted_ones(small, formula):
    model = lm(formula, small)
    pd.testing.assert_series_equal(predict(model, small.tail(2)), predict(model).tail(2))


def test_ways_to_ask_for_a_prediction(small):
    model = deepcopy(lm("np.sqrt(y) ~ x", small))
    for new in (2, [2], {"x": 2}, small.iloc[1], small.iloc[[1]], small["x"].iloc[[1]]):
        assert predict(model, new).tolist() == predict(model, newdata=new).tolist() == [predict(model)[1]]


@pytest.mark.parametrize("dtype", ["float64", "Float64", "Int64", "object", "int64[pyarrow]"])
def test_incomplete_rows_and_the_groups_that_they_empty_are_left_out(small, dtype):
    small["x"] = pd.Series([1, 2, 3, 4, None, None], dtype=dtype)
    model = lm("y ~ x + g", small)
    assert model.params.index.tolist() == ["Intercept", "x", "g[T.b]"]
    assert resid(model).index.tolist() == [0, 1, 2, 3]
    assert "left out for missing values: 2" in repr(model)


def test_a_model_keeps_its_own_copy_of_the_data(small):
    model = lm("y ~ x", small)
    before = model.outcome.tolist(), predict(model).tolist()
    small.loc[0, ["y", "x"]] = 99
    assert (model.outcome.tolist(), predict(model).tolist()) == before


def test_a_redundant_term_is_named_and_adds_no_degrees_of_freedom(penguins):
    model = lm("body_mass_kg ~ species + gentoo", penguins)
    assert "already say the same: gentoo" in repr(model)
    assert supernova(model)["df"].to_dict() == {"Model": 2, "species": 1, "gentoo": 0, "Error": 330, "Total": 332}


def test_members_of_a_group_share_one_prediction(penguins):
    assert predict("body_mass_kg ~ species", penguins).nunique() == 3


@pytest.mark.parametrize("kind", [1, 2, 3])
def test_anova_terms_match_statsmodels(penguins, kind):
    formula, terms = "body_mass_kg ~ species * C(female)", ["species", "C(female)", "species:C(female)"]
    result = smf.ols(formula, penguins).fit()
    expected = sm.stats.anova_lm(result, typ=kind).loc[terms, ["sum_sq", "df", "F", "PR(>F)"]]
    for model in (lm(formula, penguins), result):
        np.testing.assert_allclose(supernova(model, type=kind).loc[terms, ["SS", "df", "F", "p"]], expected)


def test_one_predictors_values_are_its_row_of_the_table(small):
    row = supernova("y ~ x + z", small).loc["z", ["F", "PRE", "p"]]
    assert [measure("y ~ x + z", small, predictor="z") for measure in (f, pre, p)] == pytest.approx(row.tolist())


def test_a_logistic_outcome_may_be_words_or_booleans(small):
    expected = smf.logit("won ~ x", small).fit(disp=0)
    for outcome in (small["won"], small["won"] == 1, small["won"].map({0: "no", 1: "yes"})):
        model = glm("won ~ x", small.assign(won=outcome))
        assert model.design.coded_outcome == (outcome[0] == "no")
        np.testing.assert_allclose(model.params, expected.params)
        np.testing.assert_allclose(confint(model), expected.conf_int(), rtol=1e-5)
        np.testing.assert_allclose(predict(model, {"x": 2.5}), expected.predict(pd.DataFrame({"x": [2.5]})))


def test_tables_print_as_in_a_textbook(small):
    assert repr(supernova("y ~ x", small)).splitlines() == [
        "Analysis of variance (Type III SS)",
        "y ~ x",
        "",
        "           SS df      MS       F     PRE       p",
        "Model  58.514  1  58.514  20.378  0.8359  0.0107",
        "Error  11.486  4   2.871",
        "Total  70.000  5  14.000",
    ]


def test_names_stay_text_in_a_notebook(small):
    model = lm("y ~ `<b>`", small.assign(**{"<b>": small["g"].replace("c", "<i>")}))
    for shown in (model, model.summary(), supernova(model), confint(model)):
        html = shown._repr_html_()
        assert "<table" in html and "&lt;b&gt;" in html and "<b>" not in html and "<i>" not in html
