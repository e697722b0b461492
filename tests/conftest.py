import inspect
import os
import warnings
from pathlib import Path

import anyio
import pytest

import grader
from grader.resources import COURSE
from grader.sandbox import Sandbox

# pytest parses each of anyio's modules as it is imported, and anyio puts that off until a server's thread needs one.
# In Python 3.11.7, `ast.parse` can raise SystemError when two threads are in it.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    inspect.getmembers(anyio)


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox() as shared_by_all:
        yield shared_by_all


@pytest.fixture(scope="session")
def make_grader(sandbox, tmp_path_factory):
    def make(text, name="exercise.md"):
        path = tmp_path_factory.mktemp("exercise") / name
        path.write_text(text, encoding="utf-8")
        return grader.load(path, sandbox=sandbox)

    return make


@pytest.fixture(scope="session")
def pre(sandbox):
    return grader.load(COURSE / "pre.md", sandbox=sandbox)


@pytest.fixture(scope="session")
def shared():
    return Path(os.environ["GRADER_SHARED"]).resolve()
