"""The process that serves one submission: it answers each request for a run with that run's evidence."""

import mmap
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec

from grader.evidence import wire
from grader.evidence.record import SETUP, Evidence
from grader.evidence.requests import DataVersion, Run, Step
from grader.worker.execution import Execution
from grader.worker.program import Program
from grader.worker.run_data import RunData

_decoder = msgspec.msgpack.Decoder(Run)


def open_progress(folder: Path) -> mmap.mmap:
    with (folder / "progress").open("r+b") as file, Path(os.devnull).open("rb") as nothing:
        # mmap keeps a copy of the descriptor, the next free one, through which a child could grow the file.
        os.close(copy := os.dup(file.fileno()))
        progress = mmap.mmap(file.fileno(), wire.PROGRESS_BYTES)
        os.dup2(nothing.fileno(), copy)
    return progress


def use_as_home(folder: Path) -> None:
    sys.dont_write_bytecode = True  # A changed folder has to be made anew.
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)


class Child:
    def __init__(self, data_of: Callable[[DataVersion], RunData], progress: mmap.mmap) -> None:
        self._data_of, self._progress = data_of, progress
        self._runs = 0
        self._program: Program | None = None

    def serve(self, incoming: int, outgoing: int) -> None:
        try:
            while True:
                wire.write_frame(outgoing, self.perform(wire.read_frame(incoming)))
        except EOFError:
            return

    def perform(self, request: bytes) -> Evidence:
        run = _decoder.decode(request)
        data = self._data_of(run.version)
        if self._program is None or not self._program.serves(run):
            self._program = Program(run)
        self._runs += 1
        self._mark((SETUP, 0))
        evidence = Execution(run, self._program, self._mark).perform(data)
        # What earlier runs left may have been in the way. Clearing it before every run would slow them all.
        if self._runs > 1 and any(failure.kind == "memory" for failure in evidence.failures):
            self._mark((SETUP, 0))
            evidence = Execution(run, self._program, self._mark).perform(data, collect=True)
        return evidence

    def _mark(self, step: Step) -> None:
        wire.PROGRESS.pack_into(self._progress, 0, self._runs, *step)
