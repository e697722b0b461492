import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from grader.data.builtin import BUILTIN
from grader.data.twins import alter

PENGUINS = pd.read_csv(BUILTIN["penguins"])
MEASURES = ["body_mass_kg", "flipper_length_m", "bill_length_cm"]
SEEDS = range(20)


def twin(frame, seed=0, *, drop_rows=False, relabel=False):
    return alter({"data": frame}, seed, drop_rows=drop_rows, relabel=relabel)["data"]


def test_a_seed_always_gives_the_same_data_and_the_original_is_untouched():
    original = PENGUINS.copy()
    assert_frame_equal(twin(original, 7, drop_rows=True, relabel=True), twin(original, 7, drop_rows=True, relabel=True))
    assert_frame_equal(original, PENGUINS)


def test_statistics_move_enough_to_show_in_three_digits_and_relations_stay_similar():
    def statistics(frame):
        x, y = frame["flipper_length_m"], frame["body_mass_kg"]
        summary = frame[MEASURES].agg(["mean", "median", "min", "max", "std"]).to_numpy().ravel()
        return np.array([f"{value:.3g}" for value in [*summary, x.corr(y), x.corr(y) ** 2, x.cov(y) / x.var()]])

    twins = [twin(PENGUINS, seed) for seed in SEEDS]
    assert np.mean([statistics(other) != statistics(PENGUINS) for other in twins], axis=0).min() >= 0.9
    for other in twins:
        assert (other[MEASURES].corr() - PENGUINS[MEASURES].corr()).abs().max(axis=None) < 0.15
        assert other.groupby("species")["body_mass_kg"].mean().idxmax() == "Gentoo"


def test_twins_look_like_the_real_data():
    other = twin(PENGUINS)
    assert_frame_equal(other.drop(columns=MEASURES), PENGUINS.drop(columns=MEASURES))
    assert_frame_equal(other.round({"body_mass_kg": 3, "flipper_length_m": 3, "bill_length_cm": 1}), other, atol=0)
    assert ((other["body_mass_kg"] * 1000).round() % 25 == 0).all()
    assert (other["body_mass_kg"].groupby(PENGUINS["body_mass_kg"]).nunique() == 1).all()


@pytest.mark.parametrize("seed", range(5))
def test_bounds_zeros_gaps_and_codes_for_missing_survive(seed):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "share": rng.beta(0.5, 0.5, 200).round(2),
            "percent": (100 - rng.exponential(10, 200)).round(),
            "rain": np.where(rng.random(200) < 0.4, 0, rng.lognormal(2, 2, 200)),
            "debt": -rng.integers(1, 900, 200),
            "age": np.where(rng.random(200) < 0.1, -999, rng.integers(18, 70, 200)),
            "gaps": pd.array(np.where(rng.random(200) < 0.2, None, rng.integers(200, 255, 200)), dtype="UInt8"),
            "single": rng.normal(5, 1, 200).round(1).astype("float32"),
            "elapsed": np.arange(200) / 2,
        }
    )
    other = twin(frame, seed)
    assert other.dtypes.equals(frame.dtypes)
    assert (other.mean() != frame.mean()).all()
    assert other["share"].between(0, 1).all()
    assert other["percent"].between(0, 100).all()
    assert_frame_equal(np.sign(other), np.sign(frame))
    assert (other["age"] == -999).equals(frame["age"] == -999)
    assert other["gaps"].min() > 150
    assert other["single"].astype(str).str.fullmatch(r"\d+\.\d").all()
    assert other["elapsed"].is_monotonic_increasing


def test_ids_years_and_keys_stay_so_that_joins_work():
    rng = np.random.default_rng(2)
    shops = pd.DataFrame({"shop": np.arange(15) * 7 + 3, "area": rng.integers(50, 900, 15)})
    sales = pd.DataFrame(
        {
            "shop": rng.choice(shops["shop"], 150),
            "receiptID": rng.permutation(150) * 3,
            "opened": rng.integers(1950, 2020, 150),
            "number_of_items": rng.integers(1, 40, 150),
        }
    )
    other = alter({"shops": shops, "sales": sales}, 3, drop_rows=False)
    assert_frame_equal(other["sales"].iloc[:, :3], sales.iloc[:, :3])
    assert other["sales"]["number_of_items"].sum() != sales["number_of_items"].sum()
    assert other["shops"]["area"].sum() != shops["area"].sum()
    other = alter({"shops": shops, "sales": sales}, 3, drop_rows=True)
    assert len(other["sales"].merge(other["shops"])) == len(other["sales"]) < len(sales)


def test_dropping_rows_moves_every_count_and_keeps_rare_groups():
    frame = PENGUINS.assign(row=range(333))
    frame.loc[5, "island"] = "Anvers"
    for seed in SEEDS:
        other = twin(frame, seed, drop_rows=True)
        assert 0.85 < len(other) / len(frame) < 0.95
        assert other.index.equals(pd.RangeIndex(len(other)))
        assert other["row"].iloc[0] > 0
        assert 5 in other["row"].to_numpy()
        for name in ("species", "female"):
            assert (other[name].value_counts().sort_index() < frame[name].value_counts().sort_index()).all()


@pytest.mark.parametrize(("rows", "kept"), [(0, 0), (1, 1), (4, 4), (5, 4), (10, 9)])
def test_tiny_tables_stay_usable(rows, kept):
    assert len(twin(pd.DataFrame({"x": np.arange(rows) * 1.5}), drop_rows=True)) == kept


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_relabelling_moves_which_group_is_heaviest(dtype):
    frame = PENGUINS.astype({"species": dtype})
    for seed in range(3):
        other = twin(frame, seed, relabel=True)
        assert other.dtypes.equals(frame.dtypes)
        assert set(other["species"]) == set(frame["species"])
        assert other.groupby("species", observed=True)["body_mass_kg"].mean().idxmax() != "Gentoo"


@pytest.mark.parametrize("values", [[2, 3, 3, 4, 5, 5, 5, 6, 7, 9], list(range(1, 11)), [1, 2, 3, 1, 2, 3, 1, 2, 2, 3]])
def test_students_get_different_answers_from_ten_small_integers(values):
    frame = pd.DataFrame({"x": values})
    answers = [tuple(twin(frame, seed)["x"].agg(["mean", "std"]).round(6)) for seed in SEEDS]
    assert len(set(answers)) >= (17 if len(set(values)) > 3 else 10)
    assert tuple(frame["x"].agg(["mean", "std"]).round(6)) not in answers


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    values=st.lists(st.floats(), max_size=12)
    | st.lists(st.integers(-(2**63), 2**63 - 1), max_size=12)
    | st.lists(st.integers(-3, 9) | st.none(), max_size=30)
    | st.lists(st.sampled_from(["a", "b", 1, True, None]), max_size=12),
    seed=st.integers(),
    relabel=st.booleans(),
)
def test_any_column_keeps_its_type_and_gaps(values, seed, relabel):
    frame = pd.DataFrame({"x": values})
    other = twin(frame, seed, relabel=relabel)
    assert other.dtypes.equals(frame.dtypes)
    assert other.isna().equals(frame.isna())
    assert len(twin(frame, seed, drop_rows=True)) >= min(len(frame), 4)
