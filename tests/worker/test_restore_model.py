"""A restored model answers as the student's own did."""

import sys

import numpy as np
import pytest

from grader import stats
from grader.worker.models import restore_model
from tests.compare.models_and_plots import MODELLING, fit, namespace

FORMULA = "body_mass_kg ~ flipper_length_m * species"
STATSMODELS = ["statsmodels.regression.linear_model", "statsmodels.genmod.generalized_linear_model"]


def both(code):
    names = namespace(MODELLING)
    exec(code, names)
    return fit(code), names["model"], names["df"]


@pytest.mark.parametrize("absent", [[], STATSMODELS, [*STATSMODELS, "grader.stats.models"]])
def test_attributes_and_predictions_whichever_library_is_loaded(absent, monkeypatch):
    recorded, original, df = both(f"model = smf.ols('{FORMULA}', df[5:]).fit()")
    with monkeypatch.context() as patch:
        for module in absent:
            patch.delitem(sys.modules, module)
        restored = restore_model(recorded)
    for name in ("params", "fittedvalues", "resid", "ssr", "rsquared", "df_resid"):
        np.testing.assert_allclose(getattr(restored, name), getattr(original, name), atol=1e-9)
    assert list(restored.resid.index) == list(original.resid.index)
    np.testing.assert_allclose(restored.predict(df[::40]), original.predict(df[::40]))
    if "grader.stats.models" not in absent:
        for measure in (stats.pre, stats.f, stats.b1, stats.sse):
            assert measure(restored) == pytest.approx(measure(original))


def test_a_logistic_model():
    recorded, original, df = both("model = glm('female ~ body_mass_kg', df)")
    restored = restore_model(recorded)
    assert stats.pseudo_r_squared(restored) == pytest.approx(stats.pseudo_r_squared(original))
    np.testing.assert_allclose(restored.predict(df), original.predict(df), rtol=1e-6)


def test_an_estimator():
    recorded, original, df = both("model = LinearRegression().fit(np.c_[X], Y)")
    restored, x = restore_model(recorded), df[["flipper_length_m"]].to_numpy()
    assert restored.coef_ == pytest.approx(original.coef_)
    assert restored.score(x, df.body_mass_kg) == pytest.approx(original.score(x, df.body_mass_kg))


def test_a_term_is_never_evaluated():
    recorded, _, df = both("model = smf.ols('body_mass_kg ~ np.log(flipper_length_m)', df).fit()")
    with pytest.raises(KeyError):
        restore_model(recorded).predict(df[["flipper_length_m"]])
