"""Imports notebooks. Each exercise is made and read back in a scratch folder, so a refusal leaves nothing behind."""

import filecmp
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from grader.errors import ExerciseError, GraderError
from grader.exercise import read_exercise
from grader.exercise.course_files import MAX_FILES, MAX_MB, is_inside
from grader.importing.assignment import Assignment, Prose
from grader.importing.autotests import expand_autotests
from grader.importing.files import FIGURE, figure_name, working_files
from grader.importing.nbgrader import is_nbgrader, read_nbgrader
from grader.importing.otter_master import is_master, read_master
from grader.importing.otter_released import is_released, read_released
from grader.importing.source import SourceNotebook, read_source
from grader.importing.writing import exercise_text
from grader.report.prompt import MAX_FIGURE_BYTES

# nbgrader's and Otter's own copies of a course's notebooks, which would come in as duplicates.
_DERIVED_FOLDERS = {"submitted", "autograded", "feedback", "release", "downloaded", "dist"}
_FIGURE_KINDS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


class NotAnAssignment(GraderError):
    pass


@dataclass(frozen=True)
class Imported:
    path: Path
    kind: str
    size: str
    lost: list[str]
    notes: list[str]


def notebooks_in(folder: Path) -> list[Path]:
    found = ((path, path.relative_to(folder).parts) for path in sorted(folder.rglob("*")))
    return [
        path
        for path, parts in found
        if path.suffix.lower() == ".ipynb"
        and not any(part.startswith(".") or part in _DERIVED_FOLDERS for part in parts)
    ]


def import_notebook(path: Path, out: Path) -> Imported:
    """Writes `out/STEM.md` and its files, or raises GraderError and writes nothing."""
    notebook = read_source(path)
    assignment = _read(notebook)
    files, missing = working_files(notebook, assignment.files)
    assignment.lost += [f"The file {name!r} is not in the notebook's folder." for name in dict.fromkeys(missing)]
    if len(files) > MAX_FILES or sum(file.stat().st_size for file in files.values()) > MAX_MB << 20:
        raise GraderError(f"{path}: the files that it names are over the limit of {MAX_FILES} files or {MAX_MB} MB.")
    copies = _take_figures(assignment, path.parent) | files
    name = f"{path.stem}.md"
    with tempfile.TemporaryDirectory() as scratch:
        for relative, file in copies.items():
            _copy(file, Path(scratch, relative))
        Path(scratch, name).write_text(exercise_text(assignment, _title(notebook), list(files)), "utf-8")
        try:
            size = read_exercise(Path(scratch, name)).size
        except ExerciseError as error:
            raise GraderError(f"{path}: it cannot become an exercise: {str(error).partition(': ')[2]}") from None
        _move_in(Path(scratch), [*copies, name], out)
    return Imported(out / name, assignment.kind, size, assignment.lost, assignment.notes)


def _read(notebook: SourceNotebook) -> Assignment:
    if is_master(notebook):
        return read_master(notebook)
    if is_released(notebook):  # Before nbgrader, whose marks stay in a course that has moved on to Otter.
        return read_released(notebook)
    if is_nbgrader(notebook):
        lost: list[str] = []
        assignment = read_nbgrader(notebook, expand_autotests(notebook, working_files(notebook, ())[0], lost))
        assignment.lost += lost
        return assignment
    raise NotAnAssignment(f"{notebook.path}: it has no Otter questions or checks, and no nbgrader cells.")


def _title(notebook: SourceNotebook) -> str:
    headings = (
        re.search(r"^#+ +(\w.{0,99})$", cell.text, re.MULTILINE)
        for cell in notebook.cells[:4]
        if cell.kind == "markdown"
    )
    return next(
        (found[1].strip() for found in headings if found and found[1] != "ASSIGNMENT CONFIG"), notebook.path.stem
    )


def _take_figures(assignment: Assignment, folder: Path) -> dict[str, Path]:
    """A picture that cannot be brought is taken out of the prose, where it would stop `grader release`."""
    figures = {}

    def check(found: re.Match[str]) -> str:
        if (name := figure_name(found)) is None:
            return found[0]
        file = folder / name
        is_here = (
            len(name) < 250 and is_inside(name) and file.is_file() and file.resolve().is_relative_to(folder.resolve())
        )
        if is_here and file.suffix.lower() in _FIGURE_KINDS and file.stat().st_size <= MAX_FIGURE_BYTES:
            figures[Path(name).as_posix()] = file
            return found[0]
        assignment.lost.append(f"The picture {name[:100]!r} is not in the notebook's folder, or is too large.")
        return ""

    assignment.parts = [
        Prose(FIGURE.sub(check, part.text)) if isinstance(part, Prose) else part for part in assignment.parts
    ]
    return figures


def _move_in(scratch: Path, names: list[str], out: Path) -> None:
    for name in names:
        if (out / name).exists() and not filecmp.cmp(scratch / name, out / name, shallow=False):
            raise GraderError(f"{out / name} is already there, and differs. Move it, or give another --out.")
    for name in names:
        if not (out / name).exists():
            _copy(scratch / name, out / name)


def _copy(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)
