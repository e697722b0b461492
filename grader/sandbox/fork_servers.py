"""Where a submission's process comes from: a fork of a warm process, or a new process where there is no sandbox."""

import contextlib
import mmap
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from pathlib import Path

import msgspec

from grader.errors import SandboxError
from grader.evidence import wire
from grader.evidence.requests import Branch, Ready
from grader.launch import launch
from grader.sandbox.cores import keep_to

_PATIENCE = 300  # Seconds for a warm process to import, or to read its data.
_SETTLE_AFTER = 24  # Children.


class DatasetFault(SandboxError):
    def __init__(self, variable: str, cause: str) -> None:
        super().__init__(cause)
        self.variable = variable


def _receive(channel: socket.socket, size: int) -> bytes:
    channel.settimeout(_PATIENCE)
    received = b""
    while len(received) < size:
        if not (chunk := channel.recv(size - len(received))):
            raise ConnectionError("a warm process has stopped")
        received += chunk
    return received


def await_ready(channel: socket.socket) -> Ready:
    (size,) = wire.HEADER.unpack(_receive(channel, wire.HEADER.size))
    ready = msgspec.msgpack.decode(_receive(channel, size), type=Ready)
    if ready.fault:
        raise DatasetFault(ready.dataset, ready.fault) if ready.dataset else SandboxError(ready.fault)
    return ready


def branch(parent: socket.socket, request: Branch) -> tuple[socket.socket, int]:
    """The control socket and the id of a new copy of a warm process. Closing the socket ends that process."""
    ours, theirs = socket.socketpair()
    try:
        with theirs:
            socket.send_fds(parent, [wire.NEXT], [theirs.fileno()])
        ours.sendall(wire.frame(request))
        return ours, await_ready(ours).pid
    except BaseException:
        ours.close()
        raise


class ForkServer(ABC):
    """A private folder and a supply of processes, one at a time. `channel` reaches the current one."""

    channel: socket.socket
    cores: set[int] | None = None

    def __init__(self, scratch: Path | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="grader-", dir=scratch))
        self.folder.chmod(0o711)
        with os.fdopen(os.open(self.folder / "progress", os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            file.write(bytes(wire.PROGRESS_BYTES))
            file.flush()
            self.progress = mmap.mmap(file.fileno(), wire.PROGRESS_BYTES)

    @property
    @abstractmethod
    def pid(self) -> int: ...

    def is_alive(self) -> bool:
        return True

    def move_to(self, cores: set[int]) -> None:
        self.cores = cores

    @abstractmethod
    def renew(self) -> None:
        """Ends the current process, and readies a fresh one."""

    @abstractmethod
    def exit_status(self) -> int:
        """Of a process that has closed its channel. It then renews."""

    @abstractmethod
    def close(self) -> None: ...


class WarmForkServer(ForkServer):
    """A fork server that has served many submissions "settles": it copies its heap into huge pages, which fork faster.

    The copy costs about 40 MB, so the semaphore `settling` limits how many fork servers may do it.
    """

    def __init__(self, warm: socket.socket, request: Branch, scratch: Path, settling: threading.Semaphore) -> None:
        super().__init__(scratch)
        self._settling, self._is_settled, self._served = settling, False, 0
        self._control, self._process = branch(warm, msgspec.structs.replace(request, folder=str(self.folder)))
        self._fork(wire.NEXT)

    @property
    def pid(self) -> int:
        return self._news()[0]

    def is_alive(self) -> bool:
        hang_up = select.poll()
        hang_up.register(self._control, select.POLLHUP)
        return not hang_up.poll(0)

    def move_to(self, cores: set[int]) -> None:
        if cores != self.cores:
            keep_to(self._process, cores)
        super().move_to(cores)

    def renew(self) -> None:
        self._served += 1
        if self._served >= _SETTLE_AFTER and not self._is_settled and self._settling.acquire(blocking=False):
            self._is_settled = True
            self._replace(wire.NEXT_AND_SETTLE)
        else:
            self._replace(wire.NEXT)

    def exit_status(self) -> int:
        self._replace(wire.NEXT_AFTER_EXIT)
        return self._news()[1]

    def close(self) -> None:
        if self._is_settled:
            self._is_settled = False
            self._settling.release()
        self._control.close()
        self.channel.close()
        self.progress.close()

    def _replace(self, word: bytes) -> None:
        self._news()
        with self.channel:
            self._fork(word)

    def _fork(self, word: bytes) -> None:
        """Does not wait: the fork goes on while the grader does other work."""
        ours, theirs = socket.socketpair()
        with theirs:
            self.channel = ours
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 22)  # For large tables.
            socket.send_fds(self._control, [word], [theirs.fileno()])
        self._forked: tuple[int, ...] | None = None

    def _news(self) -> tuple[int, ...]:
        self._forked = self._forked or wire.FORKED.unpack(_receive(self._control, wire.FORKED.size))
        return self._forked


class SpawnedForkServer(ForkServer):
    """Threads carry bytes between the process's pipes and a socket, since Windows cannot wait on a pipe."""

    def __init__(self, request: Branch, arrow: bool) -> None:
        super().__init__(None)
        self._request, self._arrow = msgspec.structs.replace(request, folder=str(self.folder)), arrow
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.progress[:] = bytes(wire.PROGRESS_BYTES)
        self._process = launch("spawned", self._arrow, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.channel, bridge = socket.socketpair()
        threading.Thread(target=_carry, args=(self._process, bridge), daemon=True).start()
        self.channel.sendall(wire.frame(self._request))
        await_ready(self.channel)

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def renew(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self.channel.close()
            self._process = None
        shutil.rmtree(self.folder / "work", ignore_errors=True)

    def exit_status(self) -> int:
        assert self._process
        status = wire.STILL_RUNNING
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = self._process.wait(2)
        self.renew()
        return status

    def close(self) -> None:
        self.renew()
        self.progress.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def _carry(process: "subprocess.Popen[bytes]", bridge: socket.socket) -> None:
    stdin, stdout = process.stdin, process.stdout
    assert stdin and stdout

    def inward() -> None:
        with contextlib.suppress(OSError), stdin:
            while chunk := bridge.recv(1 << 16):
                stdin.write(chunk)

    feeder = threading.Thread(target=inward, daemon=True)
    feeder.start()
    with bridge:
        with contextlib.suppress(OSError), stdout:
            while chunk := stdout.read(1 << 16):
                bridge.sendall(chunk)
            bridge.shutdown(socket.SHUT_WR)
        feeder.join()
