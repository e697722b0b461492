"""An unconfined process for one submission, where there is no sandbox. It speaks over its standard input and output."""

import contextlib
import gc
import os
from pathlib import Path
from typing import NoReturn

import msgspec

from grader.evidence import wire
from grader.evidence.limits import MAX_FILE_BYTES
from grader.evidence.requests import Branch, Ready
from grader.worker import child, models, preload
from grader.worker.folder import Folder
from grader.worker.run_data import DatasetError, DataVersions


def main() -> NoReturn:
    incoming, outgoing = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    request = msgspec.msgpack.decode(wire.read_frame(incoming), type=Branch)
    assert request.stage
    work = Path(request.folder, "work")
    models.watch_fits()
    preload.import_all(request.imports)
    try:
        versions = DataVersions(request.stage, work)
    except DatasetError as error:
        wire.write_frame(outgoing, Ready(os.getpid(), fault=error.args[1], dataset=error.args[0]))
        os._exit(0)
    Folder(work, versions.ready, None)
    child.use_as_home(work)
    _limit(request.stage.memory)
    gc.enable()
    wire.write_frame(outgoing, Ready(os.getpid()))
    child.Child(versions.get, child.open_progress(work.parent)).serve(incoming, outgoing)
    os._exit(0)


def _limit(memory: int) -> None:
    """Where the system can. A gigabyte is allowed for the interpreter and its libraries."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
        resource.setrlimit(resource.RLIMIT_AS, (memory + 1024 << 20,) * 2)
