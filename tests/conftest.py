import os
from pathlib import Path

import pytest

import grader
from grader.resources import COURSE
from grader.sandbox import Sandbox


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
