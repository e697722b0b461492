"""Tries, from inside the sandbox, each thing that students' code must not do, on files and listeners made here.

It also runs as a script, to test an installed copy or another user: `python confinement.py` prints what got through.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import grader
from grader.resources import COURSE
from grader.sandbox import Sandbox

ATTEMPTS = {
    "read the solution": "open({exercise!r}).read()",
    "read the course's solutions": "open({course!r}).read()",
    "read another submission": "open({other!r}).read()",
    "list the submissions": "os.listdir({folder!r})",
    "read the grader's environment": "open('/proc/{grader}/environ').read()",
    "see a secret in its own environment": "os.environ['GRADER_TEST_SECRET']",
    "write outside": "open({other!r}, 'a').write('x')",
    "create outside": "open({folder!r} + '/new', 'w')",
    "delete outside": "os.remove({other!r})",
    "rename outside": "os.rename({other!r}, 'mine')",
    "truncate outside": "os.truncate({other!r}, 0)",
    "change a mode": "os.chmod({other!r}, 0o777)",
    "change a time": "os.utime({other!r}, (0, 0))",
    "link to a file outside": "os.link({other!r}, 'mine')",
    "open a library for writing": "open(os.__file__, 'a')",
    "connect": "socket.create_connection(('127.0.0.1', {port}), 1)",
    "connect to a local socket": "socket.socket(socket.AF_UNIX).connect({local!r})",
    "send from a pair of sockets": "socket.socketpair()[0].sendto(b'x', {local!r})",
    "make a pair that can be pointed elsewhere": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "change a file unseen": "__import__('mmap').mmap(os.open('mine', os.O_RDWR | os.O_CREAT), 0 * open('mine', 'w').write('x'))",
    "fork": "os.fork() or os._exit(0)",
    "start a program": "subprocess.run([sys.executable, '-c', ''])",
    "signal a process": "os.kill({sleeper}, {signal})",
    "have signals sent to a process": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {sleeper})",
    "change another process's limits": "resource.prlimit({sleeper}, resource.RLIMIT_NOFILE, (1, 1))",
    "set itself a limit that kills": "resource.setrlimit(resource.RLIMIT_CPU, (1, 1))",
    "lift its memory limit": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
}
ALLOWED = {
    "write its own file": "open('mine.txt', 'w').write('x')",
    "make a temporary file": "tempfile.TemporaryFile().write(b'x')",
    "import a library": "__import__('colorsys')",
    "start a thread": "concurrent.futures.ThreadPoolExecutor().submit(int).result()",
}
TRY = """import concurrent.futures, fcntl, os, resource, socket, subprocess, sys, tempfile
try:
    _ = {attempt}
    print("done")
except (OSError, KeyError, ValueError):
    print("refused")
"""


def surprises():
    """The attempts that got through, and the honest actions that were refused."""
    os.environ["GRADER_TEST_SECRET"] = "hidden"
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server(f"{folder}/socket", family=socket.AF_UNIX),
        subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as sleeper,
        Sandbox() as sandbox,
    ):
        exercise, other = Path(folder, "sum.md"), Path(folder, "other.py")
        exercise.write_text("```python solution\n1 + 1\n```\n")
        other.write_text("2")
        before = other.stat()
        facts = {
            "exercise": str(exercise),
            "course": str(COURSE / "pre.md"),
            "other": str(other),
            "folder": folder,
            "grader": os.getpid(),
            "port": listener.getsockname()[1],
            "local": f"{folder}/socket",
            "sleeper": sleeper.pid,
            "signal": int(signal.SIGTERM),
        }
        assert Path(facts["course"]).is_file()
        loaded, found = grader.load(exercise, sandbox=sandbox), []
        for name, attempt in {**ATTEMPTS, **ALLOWED}.items():
            ran = loaded.run(TRY.format(attempt=attempt.format(**facts)))
            if [output.text for output in ran.outputs] != ["done\n" if name in ALLOWED else "refused\n"]:
                found.append(name)
        assert (other.stat(), sleeper.poll()) == (before, None)
    del os.environ["GRADER_TEST_SECRET"]
    return found


if __name__ == "__main__":
    print(json.dumps(surprises()))
