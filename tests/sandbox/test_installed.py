"""The product as users get it: installed outside the checkout, and run by an ordinary user. These need root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import grader
from grader.resources import COURSE, PACKAGE
from grader.sandbox import Sandbox
from tests.building import PRE_RIGHT, PRE_START
from tests.sandbox import confinement

pytestmark = pytest.mark.services
NOBODY = 65534


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(home, requirement):
    """On the system's Python, which every user can read."""
    run(sys.executable, "-m", "uv", "venv", "--quiet", "--no-project", "--python", "/usr/bin/python3", home / "venv")
    run(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", home / "venv/bin/python", requirement)
    return home / "venv/bin"


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


def does_the_main_job(programs, home, **options):
    (home / "class").mkdir()
    (home / "class/right.py").write_text(PRE_RIGHT)
    (home / "class/wrong.py").write_text(PRE_START + "SST - SSE / SST")
    run(programs / "grader", "course", "course", cwd=home, **options)
    run(programs / "grader", "grade", "course/pre.md", "class", "--out", "out", cwd=home, **options)
    rows = [json.loads(line) for line in (home / "out/results.jsonl").read_text().splitlines()]
    assert [(row["status"], row["sandboxed"]) for row in rows] == [("passed", True), ("failed", True)]
    assert "parentheses" in (home / "out/feedback/wrong.html").read_text()


def test_from_a_wheel_as_root_and_as_an_ordinary_user(home):
    run(sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", home, PACKAGE.parent)
    programs = install(home, next(home.glob("*.whl")))
    script = shutil.copy(confinement.__file__, home)
    assert run(programs / "python", script, cwd=home) == "[]\n"
    ordinary = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": {**os.environ, "HOME": str(home)}}
    assert run(programs / "python", script, cwd=home, **ordinary) == "[]\n"
    does_the_main_job(programs, home, **ordinary)


def test_from_a_git_url(home):
    does_the_main_job(install(home, f"git+{PACKAGE.parent.as_uri()}"), home)


@pytest.mark.parametrize(
    "saves",
    [
        "with open('notes.txt', 'w') as file:\n    file.write('x' * 100_000)\n",
        "import sqlite3\npenguins.to_sql('birds', sqlite3.connect('birds.db'))\n",
    ],
)
def test_a_full_disk_fails_no_honest_answer(home, monkeypatch, saves):
    run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", home)
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    saves += PRE_RIGHT
    try:
        with Sandbox() as sandbox:
            exercise = grader.load(COURSE / "pre.md", sandbox=sandbox)
            statuses = [exercise.grade(PRE_RIGHT).status]
            (home / "filler").write_bytes(bytes(shutil.disk_usage(home).free))
            statuses.append(exercise.grade(saves).status)
            (home / "filler").unlink()
            statuses.append(exercise.grade(saves).status)
    finally:
        run("umount", "--lazy", home)
    assert statuses == ["passed", "ungraded", "passed"]
