"""Every value that R gave, and NIST's certified ones."""

import json
import math
import re

import numpy as np
import pandas as pd
import pytest

from grader import stats

pytestmark = pytest.mark.shared


@pytest.fixture
def reference(shared):
    return json.loads((shared / "reference/r_reference.json").read_text())


@pytest.fixture
def datasets(shared, reference):
    def read(about):
        factors = about["factors"]
        table = pd.read_csv(shared / "reference" / about["file"], dtype=dict.fromkeys(factors, str))
        return table.astype({name: pd.CategoricalDtype(levels) for name, levels in factors.items()})

    return {name: read(about) for name, about in reference["datasets"].items()}


def assert_all_match(case, ours, tolerance, *, labels):
    """`ours` must give every field but the labels: a number or, where R has none, an error."""
    assert set(case) - set(labels) == set(ours)
    for key, compute in ours.items():
        if case[key] is None:
            with pytest.raises(stats.StatsError):
                compute()
        else:
            assert compute() == pytest.approx(case[key], rel=tolerance, abs=0), (case.get("id"), key)


def assert_table_matches(table, rows, label, tolerance):
    expected = pd.DataFrame(rows).set_index(label).astype(float)
    np.testing.assert_allclose(table.to_numpy(float), expected.to_numpy(), rtol=tolerance)
    in_r = [re.sub(r"\[(?:T\.)?(.*?)\]", r"\1", name) for name in table.index]
    in_r = [name.replace(" ** ", "^").replace("Intercept", "(Intercept)") for name in in_r]
    assert in_r == expected.index.tolist()


def test_the_books_example(reference, datasets):
    book = reference["book_example"]
    y, x = datasets["penguins"][book["outcome"]], datasets["penguins"][book["predictor"]]
    line = book["b0"] + book["b1"] * x
    ours = [stats.mean(y), stats.sse(y, line), stats.sst(y), stats.pre(y, line)]
    assert ours == pytest.approx([book[key] for key in ("mean", "sse", "sst", "pre")], rel=1e-12)


def check_linear_model(case, data):
    model = stats.lm(case["formula"], data)
    functions = ("sse", "sst", "mse", "rmse", "r_squared", "adj_r_squared", "f", "p", "b0", "b1", "pre")
    ours = {name: lambda name=name: getattr(stats, name)(model) for name in functions} | {
        "n": lambda: model.nobs,
        "n_dropped": lambda: model.design.dropped,
        "has_intercept": lambda: model.has_intercept,
        "rank": lambda: model.rank,
        "df_model": lambda: model.df_model,
        "df_error": lambda: model.df_resid,
        "sigma": lambda: model.sigma,
    }
    if not model.has_intercept:
        ours["sst_uncentered"] = lambda: stats.supernova(model).loc["Total", "SS"]
    assert_all_match(case, ours, 1e-9, labels=["id", "tags", "dataset", "formula", "note", "coefficients", "supernova"])
    assert_table_matches(model.summary(), case["coefficients"], "term", 1e-9)
    for kind, rows in (case["supernova"] or {}).items():
        assert_table_matches(stats.supernova(model, type=int(kind[-1])), rows, "term", 1e-9)


def test_linear_models(reference, datasets):
    assert reference["linear_models"]
    for case in reference["linear_models"]:
        check_linear_model(case, datasets[case["dataset"]])


def check_generalized_model(case, data):
    model = stats.glm(case["formula"], data, family=case["family"])
    ours = {
        "n": lambda: model.nobs,
        "n_dropped": lambda: model.design.dropped,
        "rank": lambda: model.rank,
        "log_lik": lambda: model.llf,
        "log_lik_null": lambda: model.llnull,
        "deviance": lambda: model.deviance,
        "null_deviance": lambda: model.null_deviance,
    }
    labels = ["id", "tags", "dataset", "formula", "family", "link", "coefficients", "pseudo_r_squared"]
    assert (model.family, model.link) == (case["family"], case["link"])
    assert_all_match(case, ours, 1e-6, labels=labels)
    assert_table_matches(model.summary(), case["coefficients"], "term", 1e-6)
    pseudo = {kind: entry["value"] for kind, entry in case["pseudo_r_squared"].items()}
    ours = {kind: lambda kind=kind: stats.pseudo_r_squared(model, kind) for kind in pseudo}
    assert_all_match(pseudo, ours, 1e-6, labels=[])


def test_generalized_models(reference, datasets):
    assert reference["glms"]
    for case in reference["glms"]:
        check_generalized_model(case, datasets[case["dataset"]])


def test_favstats(reference, datasets):
    assert reference["favstats"]
    for case in reference["favstats"]:
        table = stats.favstats(f"{case['column']} ~ {case['by'] or 1}", datasets[case["dataset"]])
        table = table if case["by"] else table.to_frame().T.set_axis(["all"])
        rows = [row | {"group": row["group"] or "all"} for row in case["rows"]]
        assert_table_matches(table, rows, "group", 1e-9)
        assert table.columns.tolist() == list(rows[0])[1:]


def polynomial(degree):
    return "y ~ x" + "".join(f" + I(x^{power})" for power in range(2, degree + 1))


NIST = {
    "Filip": polynomial(10),
    "Longley": "y ~ .",
    "NoInt1": "y ~ x - 1",
    "NoInt2": "y ~ x - 1",
    "Norris": "y ~ x",
    "Pontius": polynomial(2),
    **{f"Wampler{number}": polynomial(5) for number in range(1, 6)},
    **dict.fromkeys(["AtmWtAg", "SiRstv", *(f"SmLs0{number}" for number in range(1, 10))], "y ~ factor(x)"),
}


def correct_digits(ours, certified):
    return min(15, -math.log10(abs(ours - certified) / abs(certified) or 1e-15))


def nist_digits(path):
    """Correct digits in the worst coefficient, in R² and in F, where each is certified."""
    text, formula = path.read_text(), NIST[path.stem]
    data = pd.DataFrame(np.loadtxt(path, skiprows=60))
    data.columns = ["x", "y"] if "factor" in formula else text.splitlines()[59].split()[1:]
    model = stats.lm(formula, data)
    digits = {"lre_r_squared": correct_digits(model.rsquared, float(re.search(r"R-Squared +(\S+)", text)[1]))}
    if "factor" in formula:
        digits["lre_f"] = correct_digits(model.fvalue, float(re.search(r"^Between .* (\S+)\s*$", text, re.M)[1]))
    else:
        certified = map(float, re.findall(r"^ +B\d+ +(\S+)", text, re.M))
        assert model.params.notna().all()
        digits["lre_worst_coefficient"] = min(
            correct_digits(*pair) for pair in zip(model.params, certified, strict=True)
        )
    return digits


@pytest.mark.parametrize("name", NIST)
def test_nist_digits_are_within_one_of_r(shared, name):
    in_r = pd.read_csv(shared / "reference/nist/lre.csv", index_col=[0, 1]).loc[(name, "R lm")].dropna()
    ours = nist_digits(shared / f"reference/nist/{name}.dat")
    for measure, digits in in_r.items():
        assert ours[measure] >= max(digits - 1, 7 if name == "Filip" else 0), measure
