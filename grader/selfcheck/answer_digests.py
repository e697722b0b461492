"""Salted digests of a value's rounded numbers, and a secret that only a value with those numbers can read.

A digest cannot say whether two tables are equal in the grader's sense. So a lock is loose: every value that the grader
accepts opens it, whatever its order, labels or form. Behind it is the value itself, for the grader's own comparison.
A short value can be found by trying every one, so this deters only casual reading.
"""

import hashlib
import secrets
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from grader.compare.tolerance import Floats, Tolerance
from grader.evidence import values as v
from grader.evidence.models import Model
from grader.evidence.restore import codes, numbers

LOOSEST_RTOL = 0.5  # Up to here, a value within tolerance is at most two tolerances away on the scale of `_in_steps`.
_TOLERANCES_PER_STEP = 5
_QUANTILES = np.linspace(0, 1, 9)
_PADDING = 256  # So that the length of a short answer does not show.


class Digest(Struct, frozen=True, array_like=True):
    shifts: tuple[float, ...]  # Each moves one number to the middle of its step, far from a rounding boundary.
    digest: bytes


class Lock(Struct, frozen=True):
    salt: bytes
    rtol: float
    atol: float
    digests: tuple[Digest, ...]  # One for each column of a table, or one for any other value.
    secret: bytes


class _Run(NamedTuple):
    """What is left of some values without their order and their kinds."""

    count_of_numbers: int
    quantiles: Floats
    texts: str


def make_lock(value: v.Value, tolerance: Tolerance, secret: bytes) -> Lock:
    salt, rtol, atol = secrets.token_bytes(16), max(tolerance.rtol, 1e-9), tolerance.atol + 2 * tolerance.noise
    digests, key = [], salt
    for parts in [[column] for column in value.columns] if isinstance(value, v.Table) else [list(_parts(value))]:
        run = _run(parts)
        steps = np.nan_to_num(_in_steps(run, rtol, atol), posinf=0, neginf=0)
        shifts = tuple(np.round(np.round(steps) - steps, 2).tolist())
        rounded = _rounded(run, shifts, rtol, atol)
        digests.append(Digest(shifts, _digest(salt, rounded)))
        key += rounded
    packed = zlib.compress(secret)
    return Lock(salt, rtol, atol, tuple(digests), _crypt(key, packed + bytes(-len(packed) % _PADDING)))


def open_lock(lock: Lock, value: v.Value) -> bytes | None:
    groups = [list(_parts(value))]
    if isinstance(value, v.Table | v.Series):  # Labels on one side may be a column on the other.
        groups += [[column] for column in (*getattr(value, "columns", ()), *value.index.levels)]
    runs, key = list(map(_run, groups)), lock.salt
    for shifts, digest in ((each.shifts, each.digest) for each in lock.digests):
        tried = (_rounded(run, shifts, lock.rtol, lock.atol) for run in runs)
        if (rounded := next((each for each in tried if _digest(lock.salt, each) == digest), None)) is None:
            return None
        key += rounded
    return zlib.decompressobj().decompress(_crypt(key, lock.secret))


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


def _in_steps(run: _Run, rtol: float, atol: float) -> Floats:
    """On a scale on which the tolerance is as wide everywhere."""
    knee = max(atol / rtol, 1e-300)
    tolerances = np.sign(run.quantiles) * (np.log(np.abs(run.quantiles) + knee) - np.log(knee)) / rtol
    return np.asarray(tolerances / _TOLERANCES_PER_STEP)


def _rounded(run: _Run, shifts: tuple[float, ...], rtol: float, atol: float) -> bytes:
    steps = np.round(_in_steps(run, rtol, atol) + shifts) + 0.0  # Adding 0 turns -0 into 0.
    return repr((run.count_of_numbers, steps.tolist(), run.texts)).encode()


def _digest(salt: bytes, rounded: bytes) -> bytes:
    return hashlib.blake2b(rounded, salt=salt, digest_size=16).digest()


def _crypt(key: bytes, data: bytes) -> bytes:
    stream = hashlib.shake_256(key).digest(len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
