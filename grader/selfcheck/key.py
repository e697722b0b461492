"""The file that goes with a released notebook: what its public checks ask for, with each value behind digests."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from grader.checks.spec import Subject
from grader.compare.values import Standard
from grader.errors import GraderError
from grader.evidence import values as v
from grader.evidence.requests import TwinKind
from grader.expect.target import AnswerNames
from grader.selfcheck.answer_digests import AnswerDigests

VERSION = 2  # Version 1 is still read. The names of these classes and of their fields are part of the format.
Reason = Literal["plot", "simulation", "model", "method", "other_data", "large", "form", "few"]


class Contents(Struct, frozen=True):
    """The secret behind a value's digests."""

    value: v.Value
    standard: Standard
    noise: float
    on_twins: dict[TwinKind, v.Value | None]
    reads_data: bool = False
    names: AnswerNames = AnswerNames()


class Locked(Struct, frozen=True, tag=True):
    subject: Subject
    blank: v.Value  # An empty value of the same kind.
    lock: AnswerDigests | None  # None for a value that is one of a few: only its form is checked.
    is_rounded: bool
    doubt: Reason | None  # Given where a right value might have other digests.


class Present(Struct, frozen=True, tag=True):
    subject: Subject
    wanted: Literal["table", "function"] | None = None


class Chosen(Struct, frozen=True, tag=True):
    lock: AnswerDigests | None = None  # Only in version 1.


class WithoutError(Struct, frozen=True, tag=True):
    """The code must run to its end."""


class PublicTest(Struct, frozen=True, tag=True):
    source: str
    message: str | None = None


class Unchecked(Struct, frozen=True, tag=True):
    reason: Reason


class Joined(Struct, frozen=True, tag=True):
    parts: tuple[Part, ...]
    one_will_do: bool = False


Part = Locked | Present | Chosen | WithoutError | PublicTest | Unchecked | Joined


class QuestionKey(Struct, frozen=True):
    id: str
    starter: str
    starter_passes: bool  # The question asks only for it to be run.
    parts: tuple[Part, ...]  # One for each public check.
    follows: tuple[str, ...]  # Earlier questions whose slips the grader would carry into this one.
    prompt: str = ""  # Its words, by which captions are read.
    called: tuple[str, ...] = ()
    givens: tuple[str, ...] = ()


class ReleasedFile(Struct, frozen=True):
    name: str
    sha256: str
    also_at: str | None = None


class Key(Struct, frozen=True):
    exercise: str
    questions: tuple[QuestionKey, ...]  # Without the written ones.
    datasets: dict[str, ReleasedFile]  # By variable.
    setup: tuple[str, ...]
    timeout: float
    memory: int
    max_cells: int
    twins: bool
    files: tuple[ReleasedFile, ...] = ()


class _File(Struct):
    version: int
    key: str


def key_bytes(key: Key) -> bytes:
    return msgspec.json.encode(_File(VERSION, base64.b64encode(msgspec.msgpack.encode(key)).decode())) + b"\n"


class UnusableKey(GraderError):
    """Its argument names a macro of templates/messages/selfcheck.txt."""


def read_key(path: Path) -> Key:
    try:
        file = msgspec.json.decode(path.read_text("utf-8-sig"), type=_File)
        if file.version > VERSION:
            raise UnusableKey("newer_key")
        return msgspec.msgpack.decode(base64.b64decode(file.key), type=Key)
    except OSError:
        raise UnusableKey("missing_file") from None
    except (msgspec.DecodeError, ValueError):
        raise UnusableKey("changed_file") from None
