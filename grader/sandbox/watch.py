"""Watches a run from outside, for time, disk and threads."""

import contextlib
import os
import time
from pathlib import Path
from typing import Literal

from grader.errors import SandboxError
from grader.evidence import wire
from grader.evidence.limits import MAX_FILES, MAX_FOLDER_BYTES, MAX_THREADS
from grader.evidence.record import SETUP
from grader.evidence.requests import Step
from grader.sandbox.fork_servers import ForkServer

Breach = Literal["timeout", "disk", "threads"]
_START_SECONDS, _START_BYTES_A_SECOND = 20, 5e6  # For a child to make its data, before any code runs.
_OVERLOAD = 20  # A run that gets less than one part in this many of a core is not judged.
_SPARE_CELLS = 10


class Watch:
    """Time spent waiting for a core is not counted, so a busy machine cannot fail an honest answer."""

    def __init__(self, server: ForkServer, number: int, seconds: float, cells: int, data_bytes: int) -> None:
        self._server, self._number, self._seconds, self._data_bytes = server, number, seconds, data_bytes
        self._total = seconds * min(cells + 1, _SPARE_CELLS + cells // 4)
        self._began = self._looked = time.monotonic()
        self._cell: int | None = None
        self._queued: dict[str, float] = {}  # By thread, those that have ended too.
        self._first: tuple[float, ...] = ()
        self._cell_began: tuple[float, ...] = ()

    def step(self) -> Step | None:
        """The statement that is running, or None before the run has begun."""
        number, cell, statement = wire.PROGRESS.unpack_from(self._server.progress)
        return (cell, statement) if number == self._number else None

    def is_due(self, interval: float) -> bool:
        return time.monotonic() - self._looked >= interval

    def breach(self) -> Breach | None:
        self._looked, step = time.monotonic(), self.step()
        if step is None and self._cell is None:
            if time.monotonic() - self._began > _START_SECONDS + self._data_bytes / _START_BYTES_A_SECOND:
                raise SandboxError("a sandboxed process did not start")
            return None
        process = Path("/proc", str(self._server.pid))
        threads, *clocks = _usage(process, self._queued)
        if step and step[0] != self._cell:
            self._cell, self._cell_began = step[0], tuple(clocks)
            self._first = self._first or self._cell_began
        if _spent(self._cell_began, clocks) > self._seconds or _spent(self._first, clocks) > self._total:
            return "timeout"
        if clocks[0] - self._cell_began[0] > self._seconds * _OVERLOAD:
            raise SandboxError("the machine is too busy to time this answer fairly")
        if threads > MAX_THREADS:
            return "threads"
        is_full = self._cell != SETUP and _is_overfull(self._server.folder, process, self._data_bytes)
        return "disk" if is_full else None


def _spent(before: tuple[float, ...], now: list[float]) -> float:
    wall, queued, working = (later - earlier for earlier, later in zip(before, now, strict=True))
    return max(wall - queued, working)


def _usage(process: Path, queued: dict[str, float]) -> tuple[float, float, float, float]:
    """The number of threads, then three clocks: wall time, all threads' time in the run queue, and time on a core."""
    threads = working = 0.0
    with contextlib.suppress(OSError):  # Only Linux has these.
        fields = (process / "stat").read_text().rpartition(")")[2].split()
        threads, working = int(fields[17]), (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        for thread in (process / "task").iterdir():
            queued[thread.name] = int((thread / "schedstat").read_text().split()[1]) / 1e9
    return threads, time.monotonic(), sum(queued.values()), working


def _is_overfull(folder: Path, process: Path, data_bytes: int) -> bool:
    size = entries = 0
    with contextlib.suppress(OSError):  # Files that were deleted while mapped or open still take room.
        counts = dict(line.split(": ") for line in (process / "io").read_text().splitlines())
        if int(counts["write_bytes"]) - int(counts["cancelled_write_bytes"]) > 4 * MAX_FOLDER_BYTES + data_bytes:
            return True
    with contextlib.suppress(OSError):
        for descriptor in (process / "fd").iterdir():
            status = descriptor.stat()
            size += status.st_size if status.st_nlink == 0 else 0
    folders = [str(folder)]
    while folders and entries <= MAX_FILES:
        try:
            for entry in os.scandir(folders.pop()):
                entries += 1
                size += entry.stat(follow_symlinks=False).st_size
                folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # Too deep or unreadable: no honest folder is.
            return True
    return entries > MAX_FILES or size > MAX_FOLDER_BYTES + data_bytes
