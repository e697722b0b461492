"""The warm processes, on Linux. They form a tree, and none ever holds a solution or a submission.

The root has imported pandas. A branch of it has imported what some exercises need. A fork server, branched from
either, holds one exercise's data and a folder, and forks a child for each submission.
"""

import contextlib
import gc
import itertools
import os
import signal
import socket
import time
from pathlib import Path
from typing import NoReturn

import msgspec

from grader.evidence import wire
from grader.evidence.requests import Branch, Ready
from grader.worker import child, lockdown, memory, models, preload, seccomp
from grader.worker.folder import Folder, empty_folder
from grader.worker.libc import SET_CHILD_SUBREAPER, call, fork, prctl
from grader.worker.run_data import DatasetError, DataVersions

_REHEARSE_AFTER = 8  # Children. It takes as long as three of them, which a single `grader check` would not win back.
_EXIT_PATIENCE = 2.0  # Seconds for a child that has closed its socket to finish dying.


def main(descriptor: str, scratch: str) -> NoReturn:
    control = socket.socket(fileno=int(descriptor))
    prctl(SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with contextlib.suppress(ConnectionError):
        system_calls = lockdown.make_filter()
        models.watch_fits()
        preload.warm_up_pandas()
        wire.write_frame(control.fileno(), Ready(os.getpid(), confinements=lockdown.available(system_calls)))
        _serve_branches(control, system_calls)
    # The grader has gone, perhaps killed. With SIGCHLD ignored, this waits for every descendant.
    with contextlib.suppress(ChildProcessError):
        os.wait()
    _remove(Path(scratch))
    os._exit(0)


def _serve_branches(control: socket.socket, system_calls: seccomp.Filter | None) -> None:
    gc.freeze()
    memory.join_mappings()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        if os.fork() == 0:
            try:
                control.close()
                _become_branch(socket.socket(fileno=descriptors[0]), system_calls)
            finally:
                os._exit(0)
        os.close(descriptors[0])


def _become_branch(control: socket.socket, system_calls: seccomp.Filter | None) -> None:
    request = msgspec.msgpack.decode(wire.read_frame(control.fileno()), type=Branch)
    server = None
    try:
        if request.stage and system_calls:
            server = _ForkServer(request, system_calls)
        else:
            preload.import_all(request.imports)
        ready = Ready(os.getpid())
    except DatasetError as error:
        ready = Ready(os.getpid(), fault=error.args[1], dataset=error.args[0])
    except Exception as error:
        ready = Ready(os.getpid(), fault=f"{type(error).__name__}: {error}")
    try:
        wire.write_frame(control.fileno(), ready)
        if server:
            server.serve(control)
        elif not ready.fault:
            _serve_branches(control, system_calls)
    finally:
        if request.folder:
            _remove(Path(request.folder))


class _ForkServer:
    def __init__(self, request: Branch, system_calls: seccomp.Filter) -> None:
        assert request.stage
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        work = Path(request.folder, "work")
        user = lockdown.spare_user() if request.confinement == "user" else None
        self._versions = DataVersions(request.stage, work)
        self._folder = Folder(work, self._versions.ready, user, is_reusable=not request.stage.arrow)
        self._progress = child.open_progress(work.parent)
        child.use_as_home(work)
        system_calls = seccomp.Filter(maps_files=True) if request.stage.arrow else system_calls
        self._lockdown = lockdown.Lockdown(request.stage, work, user, system_calls)
        self._child = 0

    def serve(self, control: socket.socket) -> None:
        blank = bytes(wire.PROGRESS_BYTES)
        gc.freeze()
        gc.enable()
        try:
            for served in itertools.count():
                word, descriptors, _, _ = socket.recv_fds(control, 1, 1)
                if not descriptors:
                    return
                status = self._reap(_EXIT_PATIENCE if word == wire.NEXT_AFTER_EXIT else 0)
                self._folder.reset()
                if served == _REHEARSE_AFTER:
                    preload.rehearse()
                    gc.freeze()
                if word == wire.NEXT_AND_SETTLE:
                    memory.gather_heap()
                self._progress[:] = blank
                self._child = call(fork)
                if self._child == 0:
                    self._become_child(control, descriptors[0])
                os.close(descriptors[0])
                control.sendall(wire.FORKED.pack(self._child, status))
        finally:
            self._reap(0)

    def _become_child(self, control: socket.socket, descriptor: int) -> NoReturn:
        try:
            control.close()
            self._lockdown.apply()
            child.Child(self._versions.get, self._progress).serve(descriptor, descriptor)
        finally:
            os._exit(1)

    def _reap(self, patience: float) -> int:
        """The child's exit status, if it ends by itself within `patience` seconds."""
        pid, self._child = self._child, 0
        if not pid:
            return wire.STILL_RUNNING
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            time.sleep(0.001)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        return wire.STILL_RUNNING


def _remove(folder: Path) -> None:
    with contextlib.suppress(OSError):
        empty_folder(folder)
        folder.rmdir()
