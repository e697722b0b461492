"""Any record that decodes can be compared, in either role, and equals itself."""

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from grader.compare.models import compare_models
from grader.compare.plots import compare_plots
from grader.compare.tolerance import Tolerance
from grader.evidence import plots as p
from grader.evidence.floats import pack, unpack
from grader.evidence.models import LINEAR, Model
from grader.report.wording import Wording

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)
pytestmark = pytest.mark.filterwarnings("error")
WORDING = Wording(None)
NUMBERS = [0, 0, 1, 1, 2, 3, -1, 0.5, 1e-300, 5e-324, 1e100, -1e100]


def run(random, length):
    awkward = random.choice(NUMBERS, length)
    return pack(
        [awkward, random.normal(size=length), np.arange(length), np.full(length, awkward[:1].sum())][random.integers(4)]
    )


def layer(random, kind):
    length, flag = random.choice([1, 2, 3, 25]), bool(random.integers(2))
    runs = [run(random, length) for _ in range(6)]
    colour = str(random.choice(["", "#ff0000", "#808080", "`"]))
    scale, bins = str(random.choice(["count", "density"])), str(random.choice(["default", "number", "width"]))
    return [
        p.Points(colour, *runs[:2]),
        p.Line(colour, *runs[:2]),
        p.Segments(colour, *runs[:4]),
        p.Bars(colour, *runs[:3], flag),
        p.Boxes(colour, *runs, flag),
        p.Histogram(colour, runs[0], run(random, 3), scale, bins, False, flag, runs[1] * (not random.integers(4))),
        p.Smoothed(colour, "density" if flag else "violin", runs[0]),
        p.Shapes(colour, str(random.choice(["pie", "heatmap", "area"])), runs[0]),
    ][kind]


def axis(random):
    names = [(float(random.choice(NUMBERS)), str(random.choice(["a", "1", "nan", ""]))) for _ in range(3)]
    scale = str(random.choice(["linear", "log", "date", "categories"]))
    return p.Axis("", scale, (0.0, float(random.choice(NUMBERS))), tuple(names[: random.choice([0, 0, 1, 3])]))


def plot(random, kinds):
    def panel():
        kept = [*kinds, *random.integers(8, size=random.choice([0, 0, 1]))]
        return p.Panel(tuple(layer(random, kind) for kind in kept), axis(random), axis(random))

    return p.Plot(tuple(panel() for _ in range(random.choice([0, 1, 1, 1, 1, 1, 2]))))


def model(random):
    rows, width = int(random.choice([0, 1, 4, 4, 4])), int(random.integers(4))

    def maybe(length):
        return run(random, length) * bool(random.integers(5))

    return Model(
        fitted=bool(random.integers(8)),
        family=str(random.choice([LINEAR, LINEAR, "binomial/logit", "Tree"])),
        rows=rows,
        rank=int(random.integers(3)),
        outcome=pack(np.arange(rows) % 2) if random.integers(4) else maybe(rows),
        coded_outcome=bool(random.integers(2)),
        predictions=maybe(rows),
        weights=maybe(rows),
        columns=tuple("a:`"[:width]),
        design=maybe(rows * width),
        fingerprints=maybe(width),
    )


def say(found):
    assert found is None or WORDING.say(found.key, **found.facts)


@quick
@given(st.integers(0), st.lists(st.integers(0, 7), min_size=1, max_size=2), st.booleans())
def test_any_two_plots_can_be_compared(seed, kinds, overlaid):
    random = np.random.default_rng(seed)
    one, other = plot(random, kinds), plot(random, kinds)
    say(compare_plots(one, other, Tolerance(), aspects=p.ASPECTS, overlaid=overlaid))
    assert compare_plots(one, one, Tolerance(), aspects=p.ASPECTS, overlaid=overlaid) is None


@quick
@given(st.integers(0))
def test_any_two_models_can_be_compared(seed):
    random = np.random.default_rng(seed)
    one, other = model(random), model(random)
    say(compare_models(one, other, Tolerance()))
    assert compare_models(one, one, Tolerance()) is None


@quick
@given(st.integers(0), st.integers(3, 60))
def test_points_are_the_same_in_any_order_and_grouping_until_one_moves(seed, count):
    random = np.random.default_rng(seed)
    table = random.normal(size=(count, 2)) * 10.0 ** random.integers(-8, 8)

    def scatter(*groups):
        return p.Plot((p.Panel(tuple(p.Points("", pack(group[:, 0]), pack(group[:, 1])) for group in groups)),))

    mixed = random.permutation(table)
    assert compare_plots(scatter(*np.array_split(mixed, 3)), scatter(table), Tolerance()) is None
    mixed[0, 1] += np.ptp(table[:, 1]) / 50
    assert compare_plots(scatter(mixed), scatter(table), Tolerance()) is not None


def test_a_changed_prediction_is_noticed():
    outcome = np.arange(10.0)
    fitted = Model(True, rows=10, rank=2, outcome=pack(outcome), predictions=pack(outcome / 2))
    assert compare_models(replace(fitted, predictions=pack(unpack(fitted.predictions) + 1e-3)), fitted, Tolerance())


@pytest.mark.parametrize(
    "broken",
    [
        ["Points", "", pack([1, 2]), pack([1])],
        ["Points", "", b"", b""],
        ["Points", "", b"1234", b"1234"],
        ["Line", "", pack([np.nan]), pack([1])],
        ["Histogram", "", pack([1]), pack([1])],
    ],
)
def test_a_malformed_layer_is_refused(broken):
    with pytest.raises(msgspec.ValidationError):
        msgspec.msgpack.decode(msgspec.msgpack.encode(["Plot", [[[broken]]]]), type=p.Plot)


@pytest.mark.parametrize(
    "fields",
    [
        {"rows": 1, "outcome": pack([1, 2])},
        {"rows": 2, "outcome": pack([1, 2]), "predictions": pack([1])},
        {"rows": 2, "columns": ("a",), "design": pack([1, 2, 3])},
        {"rows": 2, "columns": ("a",), "design": pack([1, 2]), "outcome": pack([1])},
        {"rows": -1},
    ],
)
def test_a_malformed_model_is_refused(fields):
    with pytest.raises(ValueError, match="a model's"):
        Model(True, **fields)
