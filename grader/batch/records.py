"""results.jsonl: a row for each student, saved as it comes, so that a killed run loses nothing."""

import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

import msgspec

from grader.result import Result

State = Literal["graded", "unchanged", "empty", "unreadable", "ambiguous", "ungraded", "missing"]


class Record(Result, frozen=True, kw_only=True):
    """A Result as the grader gave it, before any adjustment, with whose it is."""

    student: str
    file: str | None
    state: State
    name: str = ""
    late: bool = False  # As the LMS marked it.
    submitted: datetime | None = None
    attempts: int = 1
    review: tuple[str, ...] = ()  # Reasons for the instructor to look at what was handed in.
    work: str = ""  # A digest of the student's cells.
    basis: str = ""  # A digest of all else that the result depends on.
    version: int = 1

    @staticmethod
    def from_row(row: bytes) -> "Record | None":
        """None for a row that cannot be read, whose student is then graded again."""
        try:
            return _decode(row)
        except ValueError:
            return None

    def result(self) -> Result:
        return Result(*msgspec.structs.astuple(self)[: len(Result.__struct_fields__)])


encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Record).decode


class Journal:
    """The rows saved so far, of which a student's last counts. It holds their places in the file, not their text."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b")
        self._lock = threading.Lock()
        self._places: dict[str, int] = {}
        self.names: dict[str, str] = {}  # By student, in the file's order.
        self.exercise: str | None = None
        self._file.seek(0)
        place = 0
        for line in self._file:
            if not line.endswith(b"\n"):
                self._file.truncate(place)  # The run was killed in the middle of this row.
                break
            if record := Record.from_row(line):
                self.exercise = record.exercise
                if record.state != "missing":
                    self._places[record.student], self.names[record.student] = place, record.name
            place += len(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Record]:
        return filter(None, map(self.get, self._places))

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def get(self, student: str) -> Record | None:
        """The student's row from before this run."""
        if (place := self._places.get(student)) is None:
            return None
        with self._lock:
            self._file.seek(place)
            return _decode(self._file.readline())

    def append(self, record: Record) -> Record:
        """Returns the row as a resumed run would read it, with 0 as 0.0, so that both write the same bytes."""
        line = encode(record) + b"\n"
        with self._lock:
            self._file.write(line)
            self._file.flush()
        return _decode(line)
