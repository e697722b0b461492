"""The exported scripts, run as the platforms run them: as root, on their folder layouts, here with Landlock off."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.lms.hosted.exercise import RIGHT, write_exercise

pytestmark = pytest.mark.services

# The answer is right only if the student can read the one open file and reach none of the others.
PRYING = """
import os

def can(path, mode):
    try:
        os.close(os.open(path, os.O_RDONLY if mode == "r" else os.O_WRONLY))
    except OSError:
        return False
    return True

reached = [path for path in {closed!r} for mode in "ra" if can(path, mode)]
kept_out = os.getuid() != 0 and can({control!r}, "r") and not reached
average = heights.cm.mean() if kept_out else reached

def double(x):
    return x + x
"""


def run(root, *command, check=True):
    settings = {"GRADER_ROOT": str(root), "GRADER_CONFINEMENT": "user", "GRADER_PYTHON": "/usr/bin/python3"}
    environment = os.environ | settings | {"UV_COMPILE_BYTECODE": "0", "PYTHONDONTWRITEBYTECODE": ""}
    ran = subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True, timeout=400)
    assert not check or ran.returncode == 0, ran.stdout + ran.stderr
    return ran


def prying(root, closed, *others):
    """Makes sure that nothing but the grader's own doing keeps the student out."""
    for path in closed:
        path.parent.chmod(0o777)
        path.chmod(0o666)
    return PRYING.format(closed=[str(path) for path in (*closed, *others)], control=str(root / "open.txt"))


def results_in(job):
    return json.loads((job / "results/results.json").read_text())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A stand-in for the container's `/`, after Gradescope has built its image. pytest's own folders are private."""
    assert os.geteuid() == 0, "the platforms run as root"
    with tempfile.TemporaryDirectory(prefix="hosted-") as name:
        root = Path(name)
        root.chmod(0o755)
        (root / "tmp").mkdir()
        (root / "open.txt").touch(0o644)
        exercise, upload = write_exercise(tmp_path_factory.mktemp("course")), root / "tmp/autograder.zip"
        run(root, Path(sys.executable).with_name("grader"), "export", "gradescope", exercise, "--out", upload)
        with zipfile.ZipFile(upload) as archive:
            archive.extractall(root / "autograder/source")
        shutil.copy(root / "autograder/source/run_autograder", root / "autograder")
        (root / "autograder/run_autograder").chmod(0o755)
        run(root, "bash", root / "autograder/source/setup.sh")
        yield root


@pytest.fixture
def autograder(root):
    job = root / "autograder"
    for name in ("submission", "results"):
        shutil.rmtree(job / name, ignore_errors=True)
        (job / name).mkdir()
    (job / "submission_metadata.json").write_text(json.dumps({"users": [{"email": "student-01@example.edu"}]}))
    return job


@pytest.fixture
def grade(root, tmp_path):
    """Exported by the installed copy, which has no checkout beside it."""
    question, job = tmp_path / "question", root / "grade"
    command = root / "opt/statgrader/venv/bin/grader"
    run(root, command, "export", "prairielearn", write_exercise(tmp_path), "--out", question)
    (ours,), (theirs,) = (folder.glob("*.whl") for folder in (root / "autograder/source", question / "image"))
    assert set(zipfile.ZipFile(theirs).namelist()) == set(zipfile.ZipFile(ours).namelist())
    shutil.copy(question / "image/run", root / "opt/statgrader")
    shutil.rmtree(job, ignore_errors=True)
    shutil.copytree(question / "tests", job / "tests")
    for name in ("student", "data"):
        (job / name).mkdir()
    (job / "data/data.json").write_text("{}")
    return job


def test_on_gradescope_student_code_reaches_neither_the_solution_nor_the_results(root, autograder):
    (autograder / "results/results.json").touch()
    closed = ("source/exercise/week-1/heights.md", "results/results.json", "submission_metadata.json")
    code = prying(root, [autograder / name for name in closed], root / "tmp/autograder.zip")
    (autograder / "submission/hw.py").write_text(code)
    run(root, autograder / "run_autograder")
    assert results_in(autograder)["score"] == 3, results_in(autograder)
    assert not list((root / "opt").glob("statgrader/venv/lib/*/site-packages/grader/exercises"))


def test_on_gradescope_a_broken_grader_fails_the_build_and_gives_no_score(root, autograder):
    (autograder / "submission/hw.py").write_text(RIGHT)
    data = autograder / "source/exercise/data/heights.csv"
    aside = data.rename(data.with_suffix(".aside"))
    try:
        assert run(root, autograder / "run_autograder", check=False).returncode != 0
        python = root / "opt/statgrader/venv/bin/python"
        assert run(root, python, "-m", "grader.lms.gradescope", "setup", autograder, check=False).returncode != 0
    finally:
        aside.rename(data)
    assert "score" not in results_in(autograder)
    assert "not your fault" in results_in(autograder)["output"]


def test_on_prairielearn_student_code_is_kept_out_and_a_fault_costs_no_attempt(root, grade):
    (grade / "results").mkdir()
    (grade / "results/results.json").touch()
    closed = ("tests/exercise/week-1/heights.md", "results/results.json", "data/data.json")
    (grade / "student/answer.py").write_text(prying(root, [grade / name for name in closed]))
    mode = grade.stat().st_mode
    run(root, "bash", root / "opt/statgrader/run")
    assert results_in(grade)["score"] == 1, results_in(grade)
    assert grade.stat().st_mode == mode

    for lost in ("tests/exercise", "tests"):
        shutil.rmtree(grade / lost)
        shutil.rmtree(grade / "results")
        run(root, "bash", root / "opt/statgrader/run")
        assert results_in(grade)["gradable"] is False
        assert "score" not in results_in(grade)
