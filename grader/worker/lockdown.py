"""Confines a forked child. All that can be prepared is prepared once, before forking."""

import ctypes
import os
import resource
import signal
import struct
from pathlib import Path

from grader.evidence.limits import MAX_FILE_BYTES, MAX_OPEN_FILES
from grader.evidence.requests import Confinement, Stage
from grader.worker import landlock, seccomp
from grader.worker.libc import SET_NO_NEW_PRIVILEGES, SET_PARENT_DEATH_SIGNAL, call, libc, prctl

_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
_SLACK = 48  # MB, for recording and for a step in the growth of the heap.
_FIRST_SPARE_USER, _SPARE_USERS = 40_000, 20_000


def make_filter() -> seccomp.Filter | None:
    """None where libseccomp is missing."""
    try:
        return seccomp.Filter()
    except (ImportError, RuntimeError, OSError):
        return None


def available(system_calls: seccomp.Filter | None) -> tuple[Confinement, ...]:
    """The best first."""
    kinds: dict[Confinement, bool] = {"landlock": landlock.abi() > 0, "user": os.geteuid() == 0}
    return tuple(kind for kind, works in kinds.items() if works and system_calls)


def spare_user() -> int:
    """A user id for this process's children alone, so that they cannot enter another's folder."""
    return _FIRST_SPARE_USER + os.getpid() % _SPARE_USERS


class Lockdown:
    def __init__(self, stage: Stage, folder: Path, user: int | None, system_calls: seccomp.Filter) -> None:
        self._user, self._system_calls = user, system_calls
        secret = Path(stage.secret_file) if stage.secret_file else None
        self._ruleset = landlock.make_ruleset(folder, secret) if user is None else None
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        wanted = {
            resource.RLIMIT_AS: in_use + (stage.memory + _SLACK << 20),
            resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        ceilings = {kind: resource.getrlimit(kind)[1] for kind in wanted}
        self._limits = [(k, (min(n, ceilings[k]) if ceilings[k] >= 0 else n,) * 2) for k, n in wanted.items()]
        self._no_capabilities = ctypes.create_string_buffer(24)
        self._drop_capabilities = libc.capset

    def apply(self) -> None:
        for kind, limit in self._limits:
            resource.setrlimit(kind, limit)
        if self._user is not None:
            os.setgroups([])
            os.setgid(self._user)
            os.setuid(self._user)
        call(self._drop_capabilities, _CAPABILITY_HEADER, self._no_capabilities)
        prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)  # After the change of user, which would clear it.
        prctl(SET_NO_NEW_PRIVILEGES, 1)
        if self._ruleset is not None:
            landlock.restrict(self._ruleset)
        self._system_calls.load()
