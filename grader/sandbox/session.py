"""One submission's runs, in one child. Whatever comes back is untrusted."""

import shutil
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from grader.errors import SandboxError
from grader.evidence import wire
from grader.evidence.limits import MAX_FOLDER_BYTES
from grader.evidence.record import Evidence
from grader.evidence.requests import Run, Step
from grader.sandbox.fork_servers import ForkServer
from grader.sandbox.watch import Breach, Watch

_TICK = 0.025  # Seconds between looks at a run that is still going.
_BASE_BYTES, _BYTES_PER_CELL, _MOST_BYTES = 64 << 20, 64, 1 << 30
_PAUSES = (0, 0, 0.05, 0.5)  # Seconds before each try.
_STORAGE_ERRORS = ("OSError", "OperationalError", "DatabaseError")  # The last two are SQLite's and pandas'.
_decoder = msgspec.msgpack.Decoder(Evidence)


@dataclass(frozen=True)
class Death:
    """A run that left no evidence, through the code's own fault."""

    kind: Breach | Literal["crash", "memory"]
    step: Step
    detail: str = ""  # For a crash: "exit" or "signal".


def decode_evidence(payload: bytes | memoryview) -> Evidence | None:
    try:
        return _decoder.decode(payload)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


class Session:
    """Takes a fork server at the first run and gives it back on closing. A child that dies is replaced."""

    def __init__(
        self, take: Callable[[], ForkServer], give_back: Callable[[ForkServer], None], data_bytes: int
    ) -> None:
        self._take, self._give_back, self._data_bytes = take, give_back, data_bytes
        self._server: ForkServer | None = None
        self._runs = 0

    def run(self, run: Run, seconds: float) -> Evidence | Death:
        """`seconds` is the time for one cell. Raises SandboxError when the fault is not the code's."""
        for pause in _PAUSES:
            if pause:
                time.sleep(pause)
            try:
                if self._server is None:
                    self._server, self._runs = self._take(), 0
                return self._supervise(self._server, run, seconds)
            except BaseException as error:
                if self._server:
                    self._server.close()
                    self._server = None
                if not isinstance(error, OSError):
                    raise
                fault = error
        raise SandboxError(f"the sandbox failed: {fault}") from fault

    def close(self, renewed: bool = False) -> None:
        server, self._server = self._server, None
        if server:
            try:
                if not renewed:
                    server.renew()
            except OSError:
                server.close()
            else:
                self._give_back(server)

    def _supervise(self, server: ForkServer, run: Run, seconds: float) -> Evidence | Death:
        self._runs += 1
        cells = len(run.cells) + len(run.plan.probes)
        watch = Watch(server, self._runs, seconds, cells, self._data_bytes)
        server.channel.settimeout(max(seconds, 60))
        server.channel.sendall(wire.frame(run))
        limit = min(_BASE_BYTES + _BYTES_PER_CELL * run.plan.max_cells, _MOST_BYTES)
        outcome = _receive(server, watch, limit)
        if isinstance(outcome, memoryview) and (evidence := decode_evidence(outcome)):
            _blame_a_full_disk(server, evidence)
            return evidence
        step = watch.step()
        if step is None:
            raise ConnectionError("a process ended before its code began")
        if outcome is not None:
            self.close()
            return Death("crash", step, "exit") if isinstance(outcome, memoryview) else Death(outcome, step)
        status = server.exit_status()
        if status == -getattr(signal, "SIGKILL", 9):  # Confined code can send no signal, even to itself.
            raise ConnectionError("a process was killed from outside")
        self.close(renewed=True)
        return Death("crash", step, "signal" if status < 0 else "exit")


def _receive(server: ForkServer, watch: Watch, limit: int) -> memoryview | Breach | Literal["memory"] | None:
    """One frame, or the limit that was passed, or None when the child has gone."""
    server.channel.settimeout(_TICK)
    buffer, filled, size = memoryview(bytearray(1 << 14)), 0, None
    while size is None or filled < size:
        try:
            count = server.channel.recv_into(buffer[filled:])
        except TimeoutError:
            count = -1
        except ConnectionError:
            count = 0
        if count == 0:
            return None
        filled += max(count, 0)
        if size is None and filled >= wire.HEADER.size:
            size = wire.HEADER.size + wire.HEADER.unpack_from(buffer)[0]
            if size > limit:
                return "memory"
            if size > len(buffer):
                start, buffer = buffer[:filled], memoryview(np.empty(size, np.uint8).data)  # Not cleared first.
                buffer[:filled] = start
        if watch.is_due(_TICK) and (breach := watch.breach()):
            return breach
    return buffer[wire.HEADER.size : size]


def _blame_a_full_disk(server: ForkServer, evidence: Evidence) -> None:
    ran_out = any(failure.error in _STORAGE_ERRORS for failure in evidence.failures)
    if ran_out and shutil.disk_usage(server.folder).free < MAX_FOLDER_BYTES:
        raise SandboxError(f"the disk that holds {server.folder.parent} is full")
