"""The process that serves one submission: it answers each request for a run with that run's evidence."""

import contextlib
import itertools
import mmap
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec

from grader.evidence import wire
from grader.evidence.record import SETUP, Evidence
from grader.evidence.requests import Run, Step, Variant
from grader.worker.execution import Execution
from grader.worker.world import World, Worlds

_decoder = msgspec.msgpack.Decoder(Run)


def open_progress(folder: Path) -> mmap.mmap:
    with (folder / "progress").open("r+b") as file, Path(os.devnull).open("rb") as nothing:
        # mmap keeps a copy of the descriptor, the next free one, through which a child could grow the file.
        os.close(copy := os.dup(file.fileno()))
        progress = mmap.mmap(file.fileno(), wire.PROGRESS_BYTES)
        os.dup2(nothing.fileno(), copy)
    return progress


def use_as_home(folder: Path) -> None:
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)


def serve(incoming: int, outgoing: int, worlds: Worlds, progress: mmap.mmap) -> None:
    with contextlib.suppress(EOFError):
        for number in itertools.count(1):
            wire.write_frame(outgoing, perform(wire.read_frame(incoming), number, worlds.get, progress))


def perform(request: bytes, number: int, world_of: Callable[[Variant], World], progress: mmap.mmap) -> Evidence:
    def mark(step: Step) -> None:
        wire.PROGRESS.pack_into(progress, 0, number, *step)

    run = _decoder.decode(request)
    world = world_of(run.variant)
    mark((SETUP, 0))
    return Execution(run, mark).perform(world)
