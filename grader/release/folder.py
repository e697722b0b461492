"""Writes releases into a folder, replacing only files that an earlier release wrote and nobody has changed."""

import contextlib
import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from grader.errors import GraderError
from grader.exercise.spec import Exercise
from grader.files import replace_file

_UNFIT_FOR_FOLDER = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^[. ]|[. ]$|^$|^.{100}')


class _Receipt(msgspec.Struct):
    """The digests of what was written, by file name."""

    version: int = 1
    files: dict[str, str] = {}


def student_folders(out: Path, students: Iterable[str]) -> dict[str, Path]:
    """Named exactly as the students' ids, which is how `grader grade` knows a folder's owner."""
    folders: dict[str, Path] = {}
    taken: set[str] = set()
    for student in students:
        if _UNFIT_FOR_FOLDER.search(student):
            raise GraderError(f"the student id {student!r} cannot be the name of a folder")
        if student.casefold() in taken:
            raise GraderError(f"two students have the id {student!r}")
        taken.add(student.casefold())
        folders[student] = out / student
    return folders


def check_folder(exercise: Exercise, folder: Path) -> None:
    if exercise.path.resolve().is_relative_to(folder.resolve()):
        raise GraderError(
            f"{folder} holds {exercise.path.name}, with its solutions. "
            "Give --out a folder of its own, which you can hand out whole."
        )


def write_release(exercise: Exercise, folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes all of the files, or none."""
    receipt_path = folder / f".{exercise.id}.released"
    receipt = _Receipt()
    with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
        receipt = msgspec.json.decode(receipt_path.read_bytes(), type=_Receipt)
    sources = {path.resolve() for path in exercise.inputs}
    there = {name: _digest((folder / name).read_bytes()) for name in files if (folder / name).exists()}
    new = {name: digest for name, content in files.items() if (digest := _digest(content)) != there.get(name)}
    for name in new:
        if name in there and (there[name] != receipt.files.get(name) or (folder / name).resolve() in sources):
            raise GraderError(
                f"{folder / name} is already there, and may hold someone's work. Move it, or give another --out."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(folder / name, files[name])
    replace_file(receipt_path, msgspec.json.encode(_Receipt(files=receipt.files | new)))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
