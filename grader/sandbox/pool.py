"""The pool of warm processes, which every exercise and thread shares."""

import contextlib
import functools
import os
import shutil
import socket
import subprocess
import sys
import threading
import weakref
from dataclasses import dataclass, field
from typing import Self

from grader.errors import SandboxError
from grader.evidence.requests import Branch, Confinement, Stage
from grader.launch import Started, start_root
from grader.sandbox import fork_servers
from grader.sandbox.confinement_test import ONLY_THE_EXERCISE, find_gaps
from grader.sandbox.cores import usable_cores
from grader.sandbox.session import Session

_MAX_IDLE_FORK_SERVERS = max(24, 3 * usable_cores())
_MAX_SETTLED_FORK_SERVERS = 2 * usable_cores()  # Each takes 40 MB or more.
_MAX_BRANCHES = 5
_Key = tuple[Stage, frozenset[str]]


class _Root:
    """A warm process started by exec, and its branches for each set of imports."""

    def __init__(self, started: Started) -> None:
        self.process, self.control, self.scratch = started
        self._branches: dict[frozenset[str], socket.socket] = {}  # The least recently used first.
        self._lock = threading.Lock()
        self._importing = threading.Lock()
        self._settling = threading.Semaphore(_MAX_SETTLED_FORK_SERVERS)
        self._confinements: tuple[Confinement, ...] | None = None

    def confinements(self) -> tuple[Confinement, ...]:
        with self._lock:
            if self._confinements is None:
                self._confinements = fork_servers.await_ready(self.control).confinements
            return self._confinements

    def make_fork_server(
        self, stage: Stage, imports: frozenset[str], confinement: Confinement
    ) -> fork_servers.ForkServer:
        self.confinements()
        with self._warm(imports) as warm:
            try:
                request = Branch(stage=stage, confinement=confinement)
                return fork_servers.WarmForkServer(warm, request, self.scratch, self._settling)
            except ConnectionError:
                with self._lock:
                    self._branches.pop(imports, warm).close()
                raise

    def close(self) -> None:
        with self._lock:
            for control in (*self._branches.values(), self.control):
                control.close()

    def _warm(self, imports: frozenset[str]) -> socket.socket:
        """A duplicate of the control socket, which outlives an eviction."""
        if not imports:
            return self.control.dup()
        with self._importing if imports not in self._branches else contextlib.nullcontext():
            with self._lock:
                if imports in self._branches:
                    self._branches[imports] = self._branches.pop(imports)
                    return self._branches[imports].dup()
                # Branching from the nearest subset shares its memory, and saves its imports.
                nearest = max((known for known in self._branches if known < imports), key=len, default=None)
                parent = (self._branches[nearest] if nearest else self.control).dup()
            try:
                with parent:
                    control, _ = fork_servers.branch(parent, Branch(tuple(sorted(imports))))
            except ConnectionError:
                with self._lock:
                    self._branches.pop(nearest or imports, parent).close()
                raise
            with self._lock:
                self._branches[imports] = control
                if len(self._branches) > _MAX_BRANCHES:
                    self._branches.pop(next(iter(self._branches))).close()
                return control.dup()


@dataclass
class _Processes:
    """Apart from the Sandbox, so that a finalizer can end them."""

    owner: int = field(default_factory=os.getpid)
    roots: dict[bool, _Root] = field(default_factory=dict)
    dead: list[_Root] = field(default_factory=list)  # Killed from outside. Their fork servers may still be at work.
    idle: list[tuple[_Key, fork_servers.ForkServer]] = field(default_factory=list)  # The least recently used first.

    def end(self) -> None:
        if os.getpid() != self.owner:
            return
        while self.idle:
            self.idle.pop()[1].close()
        for root in self.roots.values():
            root.close()
        for root in (*self.roots.values(), *self.dead):
            with contextlib.suppress(subprocess.TimeoutExpired):  # A run is still going; the root tidies up after it.
                root.process.wait(5)
                shutil.rmtree(root.scratch, ignore_errors=True)


class Sandbox:
    """Starts warming up at once, in the background. Thread-safe.

    With `allow_unconfined`, code runs in plain processes where it cannot be confined; otherwise that is an error.
    """

    def __init__(self, *, allow_unconfined: bool = False, started: Started | None = None) -> None:
        self._allow_unconfined = allow_unconfined
        self._forced = os.environ.get("GRADER_CONFINEMENT") or None
        if self._forced not in (None, "landlock", "user", "none"):
            raise SandboxError(f"GRADER_CONFINEMENT must be landlock, user or none, not {self._forced!r}")
        self._processes = _Processes()
        self._lock = threading.Lock()
        self._gaps: dict[str | None, str] = {}  # What the confinement test found, by exercise file.
        self._finalizer = weakref.finalize(self, self._processes.end)
        self._can_fork = sys.platform == "linux" and self._forced != "none"
        if started or self._can_fork:
            self._processes.roots[False] = _Root(started or start_root(arrow=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()

    @property
    def confined(self) -> bool:
        return self.confines(Stage())

    def confines(self, stage: Stage, imports: frozenset[str] = frozenset()) -> bool:
        """Tests the confinement once for each exercise, since its own file must be out of reach."""
        if stage.secret_file not in self._gaps:
            try:
                self._gaps[stage.secret_file] = self._probe(stage, imports)
            except OSError as error:
                raise SandboxError(f"the sandbox did not start: {error}") from error
        gaps = self._gaps[stage.secret_file]
        if gaps and not self._allow_unconfined:
            remedy = "Grade on Linux 5.13 or later, with libseccomp"
            remedy = "Close it to other users (chmod 600)" if gaps == ONLY_THE_EXERCISE else remedy
            raise SandboxError(
                f"Students' code cannot be confined on this machine: {gaps}. {remedy}. "
                "To let the code run with your own rights, pass --no-sandbox (in Python: "
                "sandbox=Sandbox(allow_unconfined=True))."
            )
        return not gaps

    def session(self, stage: Stage, imports: frozenset[str]) -> Session:
        # Where the only gap is a readable exercise, the rest of the confinement is still better than none.
        forks = self.confines(stage, imports) or self._gaps[stage.secret_file] == ONLY_THE_EXERCISE
        return self._session((stage, imports), forks)

    def _probe(self, stage: Stage, imports: frozenset[str]) -> str:
        if not self._can_fork:
            return "it has no sandbox" if self._forced is None else "GRADER_CONFINEMENT is none"
        root = self._root(stage.arrow)
        if self._confinement(root) == "none":
            return "Landlock or libseccomp is missing"
        return find_gaps(self._session((stage, imports), True), root.scratch, stage.secret_file)

    def _confinement(self, root: _Root) -> Confinement:
        return next((kind for kind in root.confinements() if self._forced in (None, kind)), "none")

    def _session(self, key: _Key, confined: bool) -> Session:
        take = functools.partial(self._take if confined else _spawn, key)
        give_back = functools.partial(self._give_back, key) if confined else lambda server: server.close()
        return Session(take, give_back, key[0].data_bytes)

    def _take(self, key: _Key) -> fork_servers.ForkServer:
        """A fork server runs on the cores of the thread that takes it."""
        cores = os.sched_getaffinity(0)
        if (server := self._take_idle(key, cores)) is None:
            root = self._root(key[0].arrow)
            server = root.make_fork_server(*key, self._confinement(root))
        server.move_to(cores)
        return server

    def _take_idle(self, key: _Key, cores: set[int]) -> fork_servers.ForkServer | None:
        with self._lock:
            idle = self._processes.idle
            fitting = [server for each, server in reversed(idle) if each == key]
            for server in sorted(fitting, key=lambda server: server.cores != cores):
                idle.remove((key, server))
                if server.is_alive():
                    return server
                server.close()
        return None

    def _give_back(self, key: _Key, server: fork_servers.ForkServer) -> None:
        with self._lock:
            idle = self._processes.idle
            idle.append((key, server))
            if len(idle) > _MAX_IDLE_FORK_SERVERS or not self._finalizer.alive:
                idle.pop(0)[1].close()

    def _root(self, arrow: bool) -> _Root:
        with self._lock:
            if not self._finalizer.alive:
                raise SandboxError("the sandbox is closed")
            roots = self._processes.roots
            if arrow in roots and roots[arrow].process.poll() is not None:
                roots[arrow].close()
                self._processes.dead.append(roots.pop(arrow))
            if arrow not in roots:
                roots[arrow] = _Root(start_root(arrow))
            return roots[arrow]


def _spawn(key: _Key) -> fork_servers.ForkServer:
    stage, imports = key
    server = fork_servers.SpawnedForkServer(Branch(tuple(sorted(imports)), stage), stage.arrow)
    try:
        server.start()
    except BaseException:
        server.close()
        raise
    return server
