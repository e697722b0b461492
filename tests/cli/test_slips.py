"""The slips that an instructor makes at the command line."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

GRADER = [sys.executable, "-m", "grader"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "café.md").write_text('```python solution\n"naïve"\n```\n', "utf-8")
    (tmp_path / "answer.py").write_text('"π"', "utf-8")
    (tmp_path / "answer.ipynb").write_text('{"cells": []}')

    def run(line, **environment):
        return subprocess.run([*GRADER, *line.split()], cwd=tmp_path, capture_output=True, env=os.environ | environment)

    return run


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check answer.py café.md", "comes first"),
        ("check answer.ipynb café.md", "put café.md before answer.ipynb"),
        ("grade . café.md --out results", "is a folder"),
        ("release café --out handout", "did you mean café.md?"),
        ("release café.md --out answer.py", "is a file"),
        ("check café.md .", "grader grade"),
        ("check café.md none.py", "grader: none.py: No such file"),
        ("new .", "give the exercise a name"),
        ("new lab.ipynb", "leave out .ipynb"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(run, tmp_path, line, words):
    done = run(line, PYTHONIOENCODING="utf-8")
    assert (done.returncode, words in done.stderr.decode()) == (2, True), done.stderr
    assert len(list(tmp_path.iterdir())) == 3


def test_the_version(run):
    assert run("--version").stdout.startswith(b"statgrader 0.")


def test_a_terminal_that_knows_only_ascii(run):
    assert b"ok    caf\\xe9.md" in run("verify café.md", PYTHONIOENCODING="ascii").stdout
    assert b'"\\u03c0"' in run("check café.md answer.py", PYTHONIOENCODING="ascii").stdout
    result = json.loads(run("check café.md answer.py --format json", PYTHONIOENCODING="ascii").stdout)
    assert result["exercise"] == "café"


def test_ctrl_c_is_answered_at_once_and_a_second_stops_the_run(tmp_path):
    (tmp_path / "slow.md").write_text("---\ntimeout: 60\n---\n```python solution\n1\n```\n")
    (tmp_path / "answer.py").write_text("import time\ntime.sleep(60)")
    command = [*GRADER, "grade", "slow.md", "answer.py", "--out", "results"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as grading:
        while grading.poll() is None and not (tmp_path / "results/.results.jsonl.partial").exists():
            time.sleep(0.05)
        time.sleep(0.3)
        grading.send_signal(signal.SIGINT)
        assert any("The same command resumes" in line for line in grading.stderr)
        grading.send_signal(signal.SIGINT)
        assert grading.wait(30) in (-signal.SIGINT, 130)
