import zlib

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from grader.compare.tolerance import Tolerance
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.selfcheck import answer_digests
from grader.selfcheck.answer_digests import make_digests, read_secret
from grader.worker.capture import capture

# Each example costs two runs of scrypt.
quick = settings(derandomize=True, max_examples=25, deadline=None)
numbers = st.one_of(st.floats(-1e200, 1e200), st.sampled_from([0.0, 0.5, 0.125, 1e-10, 1000.0, 0.99999950]))
tolerances = st.builds(Tolerance, st.sampled_from([0, 1e-12, 1e-6, 0.01, 0.5]), st.sampled_from([0, 1e-8, 0.5]))


def record(value):
    return capture(value, 10_000, lambda other: None)


@settings(quick, max_examples=300)
@given(st.lists(st.tuples(numbers, st.floats(-1, 1)), max_size=30), tolerances, st.randoms())
def test_whatever_is_within_tolerance_has_the_digest_in_any_order(pairs, tolerance, chance):
    expected = np.array([number for number, _ in pairs])
    actual = [number + share * (tolerance.atol + tolerance.rtol * abs(number)) for number, share in pairs]
    assume(compare(record(np.array(actual)), record(expected), Standard(tolerance)) is None)
    chance.shuffle(actual)
    with pytest.MonkeyPatch.context() as patch:  # This is about rounding, so every value is given a cheap digest.
        patch.setattr(answer_digests, "_COST", 1)
        patch.setattr(answer_digests, "FEWEST_GUESSES", 0)
        made = make_digests(record(expected), tolerance, b"secret")
    assert read_secret(made, record(np.array(actual))) == b"secret"


@quick
@given(st.floats(1e-3, 1e9), st.sampled_from([-1, 1 + 1e-5, 1 - 1e-5, 2, 0]))
def test_another_number_does_not(number, factor):
    assume(made := make_digests(v.Number(number * np.pi), Tolerance(), b"secret"))
    assert read_secret(made, v.Number(number * np.pi * factor)) is None


@pytest.mark.parametrize("odd", [float("nan"), float("inf"), float("-inf"), -0.0, 2**62])
def test_odd_numbers_are_told_apart(odd):
    made = make_digests(record(np.array([np.e, odd])), Tolerance(), b"secret")
    assert read_secret(made, record(np.array([odd, np.e]))) == b"secret"
    assert read_secret(made, record(np.array([np.e, 7]))) is None


@pytest.mark.parametrize(
    "value",
    ["Gentoo", True, 61, 61 / 333, 4.05, 0.762, 5e6, (3, 12), ["Dream", "Biscoe"], pd.Series([True, False] * 50)],
    ids=lambda value: repr(value)[:12],
)
def test_a_value_that_is_one_of_a_few_has_no_digest(value):
    assert make_digests(record(value), Tolerance(), b"secret") is None


def test_a_loose_tolerance_leaves_only_a_few_values():
    assert make_digests(v.Number(np.pi), Tolerance(atol=0.01), b"secret") is None


def test_given_columns_do_not_open_a_table_that_has_a_new_one():
    data = pd.DataFrame({"x": np.sqrt(np.arange(2, 40))})
    made = make_digests(record(data.assign(z=np.log(data.x))), Tolerance(), b"secret", [record(data)])
    assert [each.column for each in made.digests] == ["z"]
    assert make_digests(record(data[::-1]), Tolerance(), b"secret", [record(data)]) is None


def test_a_guess_cannot_be_tested_on_the_secret_without_scrypt():
    made = make_digests(v.Number(np.pi), Tolerance(), b"secret")
    assert made.cost >= 15
    rounded = answer_digests._rounded(answer_digests._run([v.Number(np.pi)]), made.digests[0].shifts, made)
    with pytest.raises(zlib.error):
        zlib.decompress(answer_digests._crypt(made.salt + rounded, made.secret))


def test_digests_are_salted_and_show_neither_the_secret_nor_its_length():
    one, other = (make_digests(v.Number(np.pi), Tolerance(), secret) for secret in (b"Gentoo", b"Gentoo, or Adelie"))
    assert one.digests != other.digests
    assert len(one.secret) == len(other.secret)
    assert b"Gentoo" not in msgspec.msgpack.encode(one)
