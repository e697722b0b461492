import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from grader import stats
from grader.stats import adj_r_squared, compare_models, glm, lm, mse, pre, predict, pseudo_r_squared, rmse, sse, sst

OF_A_MODEL = ["sse", "sst", "ssm", "mse", "rmse", "pre", "r_squared", "eta_squared", "adj_r_squared", "f", "p", "b1"]


def test_errors_of_a_worked_example():
    actual, predicted = [1, 2, 6], [2, 2, 4]
    assert (sse(actual, predicted), sst(actual), sse(actual, 3)) == pytest.approx((5, 14, 14))
    assert (mse(actual, predicted), rmse(actual, predicted)) == pytest.approx((5 / 3, (5 / 3) ** 0.5))
    assert pre(actual, predicted) == pytest.approx(9 / 14) == pre(5, 14)
    assert adj_r_squared(actual, predicted, p=2) == pytest.approx(1 - 2 * 5 / 14)


def test_series_pair_up_by_label_as_they_do_in_subtraction():
    actual, predicted = pd.Series([1.0, 5, 9]), pd.Series([2.0, 4, 9])
    assert sse(actual.sort_values(ascending=False), predicted) == 2


def test_rows_with_no_outcome_count_in_neither_sum():
    assert pre([1, 2, None, 6], [2, 2, 100, 4]) == pytest.approx(9 / 14)


@pytest.mark.parametrize("name", OF_A_MODEL)
def test_a_measure_takes_a_model_from_anywhere(small, name):
    measure = getattr(stats, name)
    expected = measure(lm("y ~ x", small))
    assert type(expected) is float
    assert measure("y ~ x", small) == measure("y ~ x", data=small) == expected
    assert measure(smf.ols("y ~ x", small).fit()) == pytest.approx(expected)
    assert measure(smf.glm("y ~ x", small).fit()) == pytest.approx(expected)
    assert measure(sm.OLS(small["y"].to_numpy(), sm.add_constant(small["x"].to_numpy())).fit()) == pytest.approx(
        expected
    )


def test_the_constant_need_not_come_first(small):
    result = sm.OLS(small["y"], sm.add_constant(small[["x", "z"]], prepend=False)).fit()
    assert (pre(result), stats.f(result)) == pytest.approx((result.rsquared, result.fvalue))
    pd.testing.assert_series_equal(stats.b(result), result.params)


def test_pre_of_nested_models(small):
    full, simpler = lm("y ~ x + z", small), smf.ols("y ~ x", small).fit()
    expected = pytest.approx(1 - full.ssr / simpler.ssr)
    assert pre(full, simpler) == expected
    assert pre("y ~ x + z", "y ~ x", data=small) == expected
    assert pre(small["y"], predict(full), baseline=predict(simpler)) == expected


def test_pre_with_another_measure_of_error():
    def absolute(actual, predicted):
        return np.abs(actual - predicted).sum()

    assert pre([1, 2, 6], [2, 2, 4], measure=absolute) == pytest.approx(1 - 3 / 6)
    assert pre([1, 2, 6], [2, 2, 4], baseline=2, measure=absolute) == pytest.approx(1 - 3 / 5)


@pytest.mark.parametrize(("family", "outcome", "fit"), [("binomial", "won", smf.logit), ("poisson", "y", smf.poisson)])
def test_pseudo_r_squared_agrees_with_statsmodels_and_takes_its_results(small, family, outcome, fit):
    ours, theirs = glm(f"{outcome} ~ x", small, family=family), fit(f"{outcome} ~ x", small).fit(disp=0)
    as_glm = smf.glm(f"{outcome} ~ x", small, family=getattr(sm.families, family.capitalize())()).fit()
    assert pseudo_r_squared(ours) == pytest.approx(theirs.prsquared, rel=1e-5)
    assert pseudo_r_squared(ours, "cox_snell") == pytest.approx(as_glm.pseudo_rsquared("cs"))
    assert pre(ours) == pytest.approx(1 - as_glm.deviance / as_glm.null_deviance)
    assert pre(ours, glm(f"{outcome} ~ 1", small, family=family)) == pytest.approx(pre(ours))
    for kind in ("mcfadden_adj", "nagelkerke", "efron", "deviance"):
        assert [pseudo_r_squared(theirs, kind), pseudo_r_squared(as_glm, kind)] == pytest.approx(
            [pseudo_r_squared(ours, kind)] * 2
        )


def test_models_are_ranked_by_adjusted_r_squared(small):
    table = compare_models("y ~ 1", "y ~ x + won", lm("y ~ x", small), data=small, theirs=smf.ols("y ~ z", small).fit())
    assert table["adj_r_squared"].is_monotonic_decreasing
    assert table["parameters"].to_dict() == {"y ~ x": 2, "y ~ x + won": 3, "theirs": 2, "y ~ 1": 1}
    assert table.loc["y ~ 1", "adj_r_squared"] == 0
