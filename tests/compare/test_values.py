"""Properties of recording and comparing values, and of decoding evidence that a hostile child could send."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.compare.shapes import fingerprint, part_of
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.evidence.record import Evidence, Seen
from grader.evidence.restore import restore
from grader.judge.draws import summarise
from grader.sandbox.session import decode_evidence
from grader.worker.capture import capture

seeded = settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))


def record(value):
    return capture(value, 10_000, lambda other: None)


def differs(actual, expected, **standard):
    found = compare(record(actual), record(expected), Standard(**standard))
    return found and found.key


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.dates()
labels = st.sampled_from("abc") | st.integers(0, 3)


@st.composite
def tables(draw):
    rows = draw(st.integers(0, 6))
    kinds = st.sampled_from([st.floats(), st.integers(-3, 3), st.sampled_from(["a", "b", None]), st.booleans()])
    columns = {
        name: draw(st.lists(draw(kinds), min_size=rows, max_size=rows)) for name in draw(st.sets(labels, min_size=1))
    }
    index = draw(st.none() | st.lists(labels, min_size=rows, max_size=rows))
    return pd.DataFrame(columns, index).rename_axis(draw(st.sampled_from([None, "key"])))


leaves = scalars | tables() | tables().map(lambda t: t.iloc[:, 0]) | st.lists(st.floats(), max_size=4).map(np.array)
objects = st.recursive(
    leaves | st.frozensets(labels),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(labels, inner, max_size=3),
    max_leaves=5,
)


@seeded
@given(objects)
def test_a_value_equals_itself_after_the_journey(value):
    sent = Evidence((Seen("value", "", (0, 0), (0, 1, 0), record(value)),))
    received = decode_evidence(msgspec.msgpack.encode(sent)).seen[0].value
    assert compare(received, record(value), Standard(ordered=True)) is None


@seeded
@given(objects, objects, st.booleans())
def test_any_two_values_can_be_compared(one, other, ordered):
    assert differs(one, other, ordered=ordered) in (None, *(f"values.{key}" for key in KEYS))


KEYS = [
    "differs",
    "kind",
    "length",
    "rows",
    "shape",
    "missing_column",
    "extra_column",
    "labels",
    "keys",
    "order",
    "spelling",
    "elements",
]


@seeded
@given(tables(), st.randoms(use_true_random=False))
def test_a_tables_rows_and_columns_may_come_in_any_order(table, chance):
    shuffled = table.iloc[chance.sample(range(len(table)), len(table)), ::-1]
    assert differs(shuffled, table) is None


@seeded
@given(st.lists(st.floats(1e-200, 1e200), min_size=1, max_size=80), st.data())
def test_tolerance_is_relative_and_by_element(numbers, data):
    position = data.draw(st.integers(0, len(numbers) - 1))
    for factor, is_equal in ((1 + 9e-7, True), (1 + 2e-6, False)):
        moved = [number * factor if index == position else number for index, number in enumerate(numbers)]
        assert (differs(moved, numbers) is None) == (differs(pd.Series(moved), np.array(numbers)) is None) == is_equal


@pytest.mark.parametrize(
    ("actual", "expected", "key"),
    [
        (10**9 + 1, 10**9, "differs"),
        (np.int8(3), 3.0, None),
        (2**70, 2**70, None),
        (True, 1, "kind"),
        (float("nan"), 0.0, "differs"),
        (float("inf"), 1e308, "differs"),
        ([1, 2], (1, 2), None),
        ((1, 2), np.array([1, 2]), None),
        (["a", "b"], ("a", "b"), "kind"),
        ([2, 1], [1, 2], "order"),
        ([[1, 2], [3, 4]], np.array([[1.0, 2], [3, 4]]), None),
        (np.ones((2, 1)), np.ones(2), "shape"),
        ({0.1 + 0.2}, {0.3}, None),
        (pd.Series([1, 2], ["b", "a"]), pd.Series([1, 2], ["a", "b"]), "elements"),
        (pd.Series([2, 1]), pd.Series([1, 2]), "elements"),
        (pd.Series([1, 2]), pd.Series([1, 2], [5, 9]), None),
        (pd.Series([1, 2]), pd.Series([1, 2], ["a", "b"]), "labels"),
        (pd.Series([1, 2], [9, 5]), pd.Series([1, 2], [5, 9]), "elements"),
        (pd.DataFrame({"x": [1, 2]}), pd.Series([1, 2], name="x"), "kind"),
        (pd.DataFrame({"x": [1, 2], "y": [4, 3]}), pd.DataFrame({"x": [1, 2], "y": [3, 4]}), "elements"),
        (pd.Series(["a", None], dtype="category"), pd.Series(["a", np.nan]), None),
        (pd.Series([5, 7], ["Feb", "Jan"]), pd.Series([7, 5], pd.Index([1, 2], name="month")), None),
        (pd.Series([7, 5], ["Feb", "Jan"]), pd.Series([7, 5], pd.Index([1, 2], name="month")), "elements"),
        (pd.Series([7, 5], pd.Index([1, 2], name="month")), pd.Series([7, 5], ["Jan", "Feb"]), "labels"),
        (pd.Series([1, None], dtype="Int64"), pd.Series([1, np.nan]), None),
    ],
)
def test_examples(actual, expected, key):
    assert differs(actual, expected) == (key and f"values.{key}")


@pytest.mark.parametrize("distinct", [3, 127, 128, 3000])
def test_a_long_column_of_text_survives_the_journey(distinct):
    # Each text is there as two objects, which are equal but not the same.
    words = np.array([f"word {number % distinct}" for number in range(2 * distinct)] + [None], dtype=object)
    column = pd.Series(np.random.default_rng(distinct).choice(words, 120_000))
    restored = restore(capture(column, 1 << 20, lambda other: None))
    assert restored.fillna("").tolist() == column.fillna("").tolist()


SAMPLE = [
    pd.DataFrame({"a": [1.5, 2], "b": ["x", "y"]}, ["p", "q"]),
    pd.Series([1, 2], [3, 4]),
    {"k": (1, {2})},
    np.eye(2),
    0.5,
]


@settings(seeded, max_examples=1500)
@given(
    st.sampled_from(SAMPLE).map(record),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=3),
)
def test_damaged_evidence_is_refused_or_safe_to_use(value, damage):
    payload = bytearray(msgspec.msgpack.encode(Evidence((Seen("value", "", (0, 0), (0, 1, 0), value),))))
    for position, byte in damage:
        payload[position % len(payload)] = byte
    for seen in (decode_evidence(bytes(payload)) or Evidence()).seen:
        for expected in SAMPLE:
            compare(seen.value, record(expected), Standard(ordered=True))
        assert fingerprint(seen.value)
        part_of(seen.value, "a"), part_of(seen.value, 1), summarise(seen.value), restore(seen.value)


def test_deep_nesting_is_refused():
    nested = ["Nothing"]
    for depth in range(1, 200):
        nested = ["Items", "list", [nested], depth]
    assert decode_evidence(msgspec.msgpack.encode([[["value", "", [0, 0], [0, 1, 0], nested]]])) is None
    assert decode_evidence(b"\x91" * 100_000) is None
    loop = []
    loop.append(loop)
    assert isinstance(record(loop), v.Opaque)
