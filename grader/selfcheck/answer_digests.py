"""Memory-hard digests of a value's rounded numbers, and a secret that only a value with those numbers can read.

A digest cannot say whether two tables are equal in the grader's sense. So it is loose: every value that the grader
accepts has the same digests, whatever its order, labels or form. The secret is the value itself, for the grader's own
comparison. Each guess costs a run of scrypt, and a value that few guesses would find is given no digest at all.
"""

import functools
import hashlib
import math
import secrets
import zlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from grader.compare.tolerance import Tolerance
from grader.evidence import values as v
from grader.evidence.floats import Floats
from grader.evidence.models import Model
from grader.evidence.restore import codes, numbers, restore

LOOSEST_RTOL = 0.5  # Up to here, a value within tolerance is at most two tolerances away on the scale of `_in_steps`.
FEWEST_GUESSES = 20_000
_COST = 15  # scrypt's N is 2 to this power: 32 MB for each guess.
# A shift is published, so it is coarse: a fine one would rule out most guesses without a run of scrypt.
_TOLERANCES_PER_STEP, _SHIFTS_PER_STEP = 6, 4
_MOST_DIGESTS = 8
_QUANTILES = np.linspace(0, 1, 9)
_PADDING = 256  # So that the length of a short answer does not show.


class Digest(Struct, frozen=True, array_like=True):
    shifts: tuple[float, ...]  # Each moves one number towards the middle of its step, far from a rounding boundary.
    digest: bytes
    column: str = ""


class AnswerDigests(Struct, frozen=True):
    """The defaults are those of version 1 of the key, whose digests were plain BLAKE2."""

    salt: bytes
    rtol: float
    atol: float
    digests: tuple[Digest, ...]  # One for each column of a table, or one for any other value.
    secret: bytes
    cost: int = 0
    tolerances_per_step: int = 5


class _Run(NamedTuple):
    """What is left of some values without their order and their kinds."""

    count_of_numbers: int
    quantiles: Floats
    texts: str


def make_digests(
    value: v.Value, tolerance: Tolerance, secret: bytes, given: Sequence[v.Value] = ()
) -> AnswerDigests | None:
    """None for a value that is one of a few, or that only rearranges `given` data."""
    rtol, atol = max(tolerance.rtol, 1e-9), tolerance.atol + 2 * tolerance.noise
    made = AnswerDigests(secrets.token_bytes(16), rtol, atol, (), b"", _COST, _TOLERANCES_PER_STEP)
    known = {_summary(run) for each in given if not isinstance(each, v.Scalar) for _, run in _columns(each)}
    runs = [(name, run) for name, run in _columns(value) if _summary(run) not in known]
    runs = [(name, run) for name, run in runs if _guesses(run, rtol, atol) >= FEWEST_GUESSES]
    digests, key = [], made.salt
    for name, run in runs[-_MOST_DIGESTS:]:
        steps = np.nan_to_num(_in_steps(run, made), posinf=0, neginf=0)
        shifts = tuple((np.round((np.round(steps) - steps) * _SHIFTS_PER_STEP) / _SHIFTS_PER_STEP).tolist())
        digest, key_part = _digest(made.salt, _rounded(run, shifts, made), made.cost)
        digests.append(Digest(shifts, digest, name))
        key += key_part
    packed = zlib.compress(secret)
    hidden = _crypt(key, packed + bytes(-len(packed) % _PADDING))
    return AnswerDigests(made.salt, rtol, atol, tuple(digests), hidden, _COST, _TOLERANCES_PER_STEP) if runs else None


def read_secret(made: AnswerDigests, value: v.Value) -> bytes | None:
    """None unless the value has every one of the digests."""
    runs = [("", _run(list(_parts(value))))]
    if isinstance(value, v.Table | v.Series):  # Labels on one side may be a column on the other.
        runs += _columns(value) * isinstance(value, v.Table) + [("", _run([level])) for level in value.index.levels]
    key = made.salt
    for shifts, wanted, column in ((each.shifts, each.digest, each.column) for each in made.digests):
        named = [run for name, run in runs if name == column != ""]
        others = [run for place, (_, run) in enumerate(runs) if run.count_of_numbers or not (place and made.cost)]
        tried = (
            _digest(made.salt, _rounded(run, shifts, made), made.cost) for run in named or others[: 2 * _MOST_DIGESTS]
        )
        if (key_part := next((part for digest, part in tried if digest == wanted), None)) is None:
            return None
        key += key_part
    return zlib.decompressobj().decompress(_crypt(key, made.secret))


def _columns(value: v.Value) -> list[tuple[str, _Run]]:
    if isinstance(value, v.Table):
        return [(str(restore(name)), _run([column])) for name, column in zip(value.names, value.columns, strict=True)]
    return [("", _run(list(_parts(value))))]


def _summary(run: _Run) -> tuple[int, bytes, str]:
    return run.count_of_numbers, run.quantiles.tobytes(), run.texts


def _guesses(run: _Run, rtol: float, atol: float) -> float:
    """About how many values someone would have to try. Words count for nothing, since they can be read off the data."""
    distinct = np.unique(run.quantiles[np.isfinite(run.quantiles)]).tolist()
    return math.prod(max(min(_simplicity(each), abs(each) / (atol + rtol * abs(each) or 1)), 1) for each in distinct)


def _simplicity(number: float) -> float:
    """61 for the count 61, the share 61 / 333 and the measure 6.1; infinite for a number that is no simple fraction."""
    fraction = Fraction(number).limit_denominator(10**5)
    return (
        int(str(abs(fraction.numerator)).rstrip("0") or 0)
        if math.isclose(fraction, number, rel_tol=1e-13)
        else math.inf
    )


def _parts(value: v.Value) -> Iterator[v.Vector | v.Scalar]:
    match value:
        case v.Array() | v.Series():
            yield value.values
        case v.Table():
            yield from value.columns
        case v.Items() | v.Mapping():
            for item in value.items:
                yield from _parts(item)
        case Model():
            yield v.Vector("float", value.predictions)
        case v.Flag() | v.Number() | v.Text() | v.Atom():
            yield value


def _run(parts: "list[v.Vector] | list[v.Vector | v.Scalar]") -> _Run:
    floats, texts = [np.empty(0)], []
    for part in parts:
        if isinstance(part, v.Vector) and part.kind != "levels":
            floats.append(numbers(part).astype(float))
            continue
        scalars = [part.levels[code] for code in codes(part) if code >= 0] if isinstance(part, v.Vector) else [part]
        floats.append(np.array([each.value for each in scalars if isinstance(each, v.Number | v.Flag)], float))
        texts += [each.value for each in scalars if isinstance(each, v.Text)]
        texts += [each.text for each in scalars if isinstance(each, v.Atom)]
    every = np.concatenate(floats)
    every = np.sort(every[~np.isnan(every)])
    # Numbers that are within tolerance in some order are within it when sorted, too.
    places = ((every.size - 1) * _QUANTILES).astype(int)
    return _Run(every.size, every[places] if every.size else np.zeros(places.size), repr(sorted(texts)))


def _in_steps(run: _Run, made: AnswerDigests) -> Floats:
    """On a scale on which the tolerance is as wide everywhere."""
    knee = max(made.atol / made.rtol, 1e-300)
    tolerances = np.sign(run.quantiles) * (np.log(np.abs(run.quantiles) + knee) - np.log(knee)) / made.rtol
    return np.asarray(tolerances / made.tolerances_per_step)


def _rounded(run: _Run, shifts: tuple[float, ...], made: AnswerDigests) -> bytes:
    steps = np.round(_in_steps(run, made) + shifts) + 0.0  # Adding 0 turns -0 into 0.
    return repr((run.count_of_numbers, steps.tolist(), run.texts)).encode()


@functools.lru_cache(256)  # A student checks the same values again and again.
def _digest(salt: bytes, rounded: bytes, cost: int) -> tuple[bytes, bytes]:
    """The digest, and a part of the secret's key. That part is as dear as the digest, or it would be a quicker test."""
    if not cost:
        return hashlib.blake2b(rounded, salt=salt, digest_size=16).digest(), rounded
    derived = hashlib.scrypt(rounded, salt=salt, n=1 << cost, r=8, p=1, maxmem=1 << 28, dklen=48)
    return derived[:16], derived[16:]


def _crypt(key: bytes, data: bytes) -> bytes:
    stream = hashlib.shake_256(key).digest(len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
