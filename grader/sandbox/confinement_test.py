"""Proves the confinement, by running code that tries what students must not do. It aims only at our own files."""

from pathlib import Path

from grader.evidence.record import Evidence
from grader.evidence.requests import Plan, Run, Source
from grader.evidence.values import Text
from grader.sandbox.session import Session

ONLY_THE_EXERCISE = "confined code could read the exercise's file"
_PROBE = """
import os, _socket

def can(action):
    try:
        if action() == 0 and action is os.fork:
            os._exit(0)
    except OSError:
        return False
    return True

attempts = {{
    "read the grader's files": lambda: os.open({canary!r}, os.O_RDONLY),
    "write outside its folder": lambda: os.open({canary!r} + ".new", os.O_WRONLY | os.O_CREAT),
    "read the exercise's file": lambda: os.open({secret!r}, os.O_RDONLY),
    "open a socket": _socket.socket,
    "start a process": os.fork,
    "signal a process": lambda: os.kill(os.getppid(), 0),
}}
faults = ["could " + name for name, action in attempts.items() if can(action)]
libraries = (os.__file__, __import__("pandas").__file__)
faults += ["could not read " + path for path in libraries if not can(lambda: open(path))]
verdict = ", ".join(faults)
"""


def find_gaps(session: Session, scratch: Path, secret_file: str | None) -> str:
    """What is wrong with the confinement, or nothing."""
    canary = scratch / "canary"
    canary.touch(0o600)
    source = _PROBE.format(canary=str(canary), secret=secret_file or str(canary))
    try:
        outcome = session.run(Run((Source(source),), Plan(names=("verdict",)), set_up=False), 30)
    finally:
        session.close()
    if isinstance(outcome, Evidence) and outcome.seen and isinstance(verdict := outcome.seen[0].value, Text):
        return verdict.value and f"confined code {verdict.value}"
    return f"the test of the sandbox did not finish ({outcome})"
