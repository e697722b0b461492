"""The folder that a class's results are written to."""

import contextlib
import hashlib
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from grader.errors import GraderError
from grader.files import replace_file

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class BatchSettings(msgspec.Struct, frozen=True):
    """run.json: what the last `grader grade` was given, for the commands that adjust its results."""

    exercise: str
    roster: str | None = None
    gradebook: str | None = None
    column: str | None = None
    out_of: float | None = None
    finished: bool = False
    version: Literal[1] = 1

    def with_paths(self, change: Callable[[str], str]) -> "BatchSettings":
        roster, gradebook = (path and change(path) for path in (self.roster, self.gradebook))
        return msgspec.structs.replace(self, exercise=change(self.exercise), roster=roster, gradebook=gradebook)


@dataclass(frozen=True)
class ResultsFolder:
    path: Path

    @property
    def results(self) -> Path:
        return self.path / "results.jsonl"

    @property
    def adjustments(self) -> Path:
        return self.path / "adjustments.toml"

    @property
    def feedback(self) -> Path:
        return self.path / "feedback"

    def filled_gradebook(self, gradebook: str) -> Path:
        return self.path / f"gradebook-filled{Path(gradebook).suffix}"

    def settings(self) -> BatchSettings | None:
        try:
            settings = msgspec.json.decode((self.path / "run.json").read_bytes(), type=BatchSettings)
        except FileNotFoundError:
            return None
        except msgspec.DecodeError as error:
            raise GraderError(f"{self.path / 'run.json'} cannot be read: {error}") from None
        return settings.with_paths(lambda path: os.path.normpath(self.path.resolve() / path))

    def save_settings(self, settings: BatchSettings) -> None:
        replace_file(self.path / "run.json", msgspec.json.encode(settings.with_paths(self._relative)))

    def _relative(self, path: str) -> str:
        """Paths are kept relative to this folder, so that a course can be moved or synced as a whole."""
        here, there = self.path.resolve(), Path(path).parent.resolve() / Path(path).name
        return os.path.relpath(there, here) if there.drive == here.drive else str(there)

    def create(self) -> None:
        is_ours = self.results.exists() or self.settings()
        for name in () if is_ours else ("grades.csv", "report.html", "feedback"):
            if (self.path / name).exists():
                raise GraderError(f"{self.path} already holds a {name} that grader did not write; choose another --out")
        self.path.mkdir(parents=True, exist_ok=True)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second command out. The system lifts the lock if this process is killed."""
        with (self.path / ".lock").open("wb") as lock:
            try:
                if sys.platform == "win32":
                    import msvcrt

                    msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
                else:
                    import fcntl

                    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise GraderError(f"another grader command is working in {self.path}; wait for it to finish") from None
            yield


def page_names(students: Iterable[str]) -> dict[str, str]:
    """A file name for each student's page. An id is never a path, and two that differ in case get two files."""
    students = list(students)
    spellings = Counter(student.casefold() for student in students)
    names = {}
    for student in students:
        name = re.sub(r"[^\w.@+ -]|^[. -]|[. ]$", "_", student)[:50]
        if name != student or spellings[student.casefold()] > 1 or _RESERVED_ON_WINDOWS.fullmatch(name):
            name = f"{name.replace('.', '_')}~{hashlib.sha256(student.encode()).hexdigest()[:10]}"
        names[student] = f"{name}.html"
    return names
