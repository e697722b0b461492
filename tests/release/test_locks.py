import msgspec
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from grader.compare.tolerance import Tolerance
from grader.compare.values import Standard, compare
from grader.evidence import values as v
from grader.selfcheck.answer_digests import make_lock, open_lock

quick = settings(derandomize=True, max_examples=200, deadline=None)
numbers = st.one_of(st.floats(-1e200, 1e200), st.sampled_from([0.0, 0.5, 0.125, 1e-10, 1000.0, 0.99999950]))
tolerances = st.builds(Tolerance, st.sampled_from([0, 1e-12, 1e-6, 0.01, 0.5]), st.sampled_from([0, 1e-8, 0.5]))


def array(values):
    return v.Array("array", (len(values),), v.Vector("float", np.array(values, float).tobytes()))


@quick
@given(st.lists(st.tuples(numbers, st.floats(-1, 1)), max_size=30), tolerances, st.randoms())
def test_whatever_is_within_tolerance_opens_the_lock_in_any_order(pairs, tolerance, chance):
    expected = [number for number, _ in pairs]
    actual = [number + share * (tolerance.atol + tolerance.rtol * abs(number)) for number, share in pairs]
    assume(compare(array(actual), array(expected), Standard(tolerance)) is None)
    chance.shuffle(actual)
    assert open_lock(make_lock(array(expected), tolerance, b"secret"), array(actual)) == b"secret"


@quick
@given(st.floats(1e-200, 1e200), st.sampled_from([-1, 1 + 1e-5, 1 - 1e-5, 2, 0]))
def test_another_number_does_not(number, factor):
    assert open_lock(make_lock(v.Number(number), Tolerance(), b"secret"), v.Number(number * factor)) is None


@pytest.mark.parametrize("odd", [float("nan"), float("inf"), float("-inf"), -0.0, 2**62])
def test_odd_numbers_are_told_apart(odd):
    lock = make_lock(array([1, odd]), Tolerance(), b"secret")
    assert open_lock(lock, array([odd, 1])) == b"secret"
    assert open_lock(lock, array([1, 7])) is None


def test_a_lock_is_salted_and_shows_neither_the_secret_nor_its_length():
    one, other = (make_lock(v.Text("Gentoo"), Tolerance(), secret) for secret in (b"Gentoo", b"Gentoo, or Adelie"))
    assert one.digests != other.digests
    assert len(one.secret) == len(other.secret)
    assert b"Gentoo" not in msgspec.msgpack.encode(one)
