"""The exercises in a folder, kept in step with their files."""

import logging
import os
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from grader.errors import ExerciseError, GraderError
from grader.exercise import find_exercises, read_exercise
from grader.exercise.spec import Exercise
from grader.files import digest_of
from grader.grading import Grader
from grader.sandbox import Sandbox

log = logging.getLogger(__name__)

_Stamps = dict[str, tuple[int, int, int] | None]


class CatalogEntry:
    """One state of one exercise's files. An edit makes a new entry."""

    def __init__(self, path: Path, sandbox: Sandbox) -> None:
        self.id, self.path = path.stem, path
        self.exercise: Exercise | None = None
        self.grader: Grader | None = None
        self.fault: str | None = None  # For the instructor alone.
        self._prepared = False
        self._stamps = _stamps([path])  # Taken first, so that an edit during the reading is noticed.
        try:
            self.exercise = read_exercise(path)
            self.grader = Grader(self.exercise, sandbox)
        except Exception as error:  # Whatever is wrong with one file, the others are served.
            self._blame(error)
        else:
            self._stamps |= _stamps(self.exercise.inputs)

    @property
    def title(self) -> str:
        return self.exercise.title if self.exercise else self.id

    @cached_property
    def version(self) -> str:
        """A digest of the exercise and its data."""
        return digest_of(path for path in map(Path, self._stamps) if path.is_file())

    def edited(self) -> bool:
        return _stamps(self._stamps) != self._stamps

    def prepare(self) -> None:
        """Runs the solution ahead of the first submission, once."""
        if self.grader and not self._prepared:
            self._prepared = True
            try:
                self.grader.prepare()
                self.fault = None
            except Exception as error:
                self._prepared = isinstance(error, ExerciseError)  # Any other fault may pass.
                self._blame(error)

    def _blame(self, error: Exception) -> None:
        self.fault = str(error)
        log.warning("%s cannot be graded: %s", self.id, error, exc_info=not isinstance(error, GraderError | OSError))


class Catalog:
    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        if not folder.is_dir():
            raise GraderError(f"{folder} is not a folder. Name the folder that holds the exercises.")
        self.folder, self._sandbox = folder, sandbox
        self.shadowed: list[Path] = []  # Files that are not served because another has their id.
        self._entries: dict[str, CatalogEntry] = {}
        self._seen: _Stamps | None = None
        self._lock = threading.Lock()
        self.refresh()

    def get(self, exercise_id: str) -> CatalogEntry | None:
        """The exercise as its files stand now."""
        entry = self._entries.get(exercise_id)
        if entry is None or entry.exercise is None or entry.edited():
            self.refresh()
        return self._entries.get(exercise_id)

    def entries(self) -> list[CatalogEntry]:
        """Every exercise in the course's order, as of the last refresh."""
        return list(self._entries.values())

    def refresh(self) -> None:
        with self._lock:
            seen = _stamps(_files(self.folder))
            if seen == self._seen and not any(entry.edited() for entry in self._entries.values()):
                return
            paths = find_exercises(self.folder)
            # Of two files with one id the nearer is served, so that a copy in old/ never displaces the original.
            chosen: dict[str, Path] = {}
            for path in sorted(paths, key=lambda path: len(path.parts)):
                chosen.setdefault(path.stem, path)
            self.shadowed = [path for path in paths if chosen[path.stem] != path]
            self._entries = {path.stem: self._entry(path) for path in paths if chosen[path.stem] == path}
            self._seen = seen

    def _entry(self, path: Path) -> CatalogEntry:
        known = self._entries.get(path.stem)
        # An unreadable exercise may be mended by a change to any file, such as its missing data.
        if known and known.path == path and known.exercise and not known.edited():
            return known
        return CatalogEntry(path, self._sandbox)


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}/{name}" for name in names if not name.startswith("."))


def _stamps(paths: Iterable[str | Path]) -> _Stamps:
    stamps: _Stamps = {}
    for path in map(str, paths):
        try:
            status = os.stat(path)  # noqa: PTH116 - this runs for each request, and Path would double its cost.
            stamps[path] = (status.st_ino, status.st_size, status.st_ctime_ns)
        except OSError:
            stamps[path] = None
    return stamps
