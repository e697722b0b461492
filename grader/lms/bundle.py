"""The files that a hosted autograder needs: an exercise with its data, and what installs the grader."""

import contextlib
import os.path
import re
import sys
import tempfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import msgspec

from grader.data.builtin import BUILTIN
from grader.errors import GraderError
from grader.exercise import read_exercise
from grader.exercise.spec import Exercise
from grader.lms.hosted import MANIFEST, Manifest, Reveal
from grader.lms.wheel import DISTRIBUTION, build_wheel, files_under
from grader.resources import TEMPLATES

_STUDENTS_LIBRARIES = ("plotnine", "scikit-learn", "seaborn")  # A right answer may use them where no solution does.
_IMPORT = re.compile(r"^\s*(?:from\s+(\w+)|import\s+([\w., ]+))", re.MULTILINE)


def script(name: str) -> bytes:
    """With Unix line ends, even from a checkout on Windows."""
    return (TEMPLATES / "export" / name).read_text(encoding="utf-8").encode()


def installer_files(exercise: Exercise) -> dict[str, bytes]:
    """Python and the libraries are pinned to this computer's, so that grades there are the grades here."""
    wheel_name, wheel = build_wheel()
    return {
        wheel_name: wheel,
        "install.sh": script("install.sh"),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
        "requirements.txt": "".join(f"{pin}\n" for pin in _pins(exercise)).encode(),
    }


def exercise_files(exercise: Exercise, reveal: Reveal = "after_published") -> dict[str, bytes]:
    """The files keep their places relative to one another, so the exercise needs no rewriting."""
    if all(question.manual for question in exercise.questions):
        raise GraderError(f"{exercise.path}: every question is marked by hand, so there is nothing to autograde.")
    paths = [Path(os.path.abspath(path)) for path in (exercise.path, *_data_paths(exercise))]  # noqa: PTH100 (links stay)
    top = os.path.commonpath([path.parent for path in paths])
    places = {path: Path("exercise", path.relative_to(top)) for path in paths}
    files = {place.as_posix(): path.read_bytes() for path, place in places.items()}
    home = places[paths[0]]
    files |= files_under(paths[0].parent / "templates", (home.parent / "templates").as_posix())
    files[MANIFEST] = msgspec.json.encode(Manifest(1, home.as_posix(), reveal))
    _check_self_contained(exercise, files, home)
    return files


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _data_paths(exercise: Exercise) -> list[Path]:
    return [path for path in exercise.inputs if path not in BUILTIN.values()]


def _check_self_contained(exercise: Exercise, files: Mapping[str, bytes], home: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        for path in _data_paths(read_exercise(Path(folder, home))):
            if not path.resolve().is_relative_to(Path(folder).resolve()):
                raise GraderError(f"{exercise.path}: to export it, name {path} by a path relative to the exercise.")


def _pins(exercise: Exercise) -> list[str]:
    ours = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires(DISTRIBUTION) or () if "extra ==" not in line]
    providers = metadata.packages_distributions()
    imported = [name for module in _imported(exercise) for name in providers.get(module, ())]
    pins = set()
    for name in {*ours, *imported, *_STUDENTS_LIBRARIES} - {DISTRIBUTION}:
        with contextlib.suppress(metadata.PackageNotFoundError):
            pins.add(f"{name.lower()}=={metadata.version(name).partition('+')[0]}")
    return sorted(pins)


def _imported(exercise: Exercise) -> set[str]:
    sources = [code.source for code in (*exercise.setup, *exercise.twins.code)]
    for question in exercise.questions:
        blocks = (question.solution, *question.accepts, *(mistake.code for mistake in question.mistakes))
        sources += [question.introduction, question.starter, *(code.source for code in blocks)]
    named = (name for found in _IMPORT.findall("\n".join(sources)) for name in "".join(found).split(","))
    return {re.split(r"\W", name.strip())[0] for name in named}
