"""The manual's examples work, its links lead somewhere, and the packages depend on each other as it says."""

import ast
import re
import shlex
import subprocess
import sys

import pytest

from grader.resources import PACKAGE
from grader.verify import cases

ROOT = PACKAGE.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page, language):
    text = (ROOT / page).read_text("utf-8")
    fence = "````" if language == "markdown" else "```"
    return re.findall(rf"^{fence}{language}\n(.*?)^{fence}$", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/exercises.md", "docs/checks.md"])
def test_the_example_exercise_is_sound(make_grader, page):
    exercise = make_grader(fenced(page, "markdown")[0])
    assert [finding for case in cases(exercise.exercise) for finding in case.run(exercise)] == []


def test_the_python_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    (example,) = fenced("docs/results.md", "python")
    exec(example, {})


def test_the_tutorial(tmp_path):
    (tmp_path / "answers").mkdir()
    for name, language in {"plants.csv": "text", "plants.md": "markdown", "answers/student-01.py": "python"}.items():
        (tmp_path / name).write_text(fenced("docs/tutorial.md", language)[0])
    commands = [[sys.executable, "-m", *shlex.split(line)] for line in fenced("docs/tutorial.md", "console")]
    runs = [subprocess.run(command, cwd=tmp_path, capture_output=True, text=True) for command in commands]
    assert [run.returncode for run in runs] == [0, 1, 0, 0]
    assert "`median`" in runs[1].stdout and "1 of 2 points" in runs[1].stdout
    assert (tmp_path / "handout/plants.ipynb").is_file() and (tmp_path / "results/report.html").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_each_package_imports_only_from_the_rows_below_it():
    rows = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE)
    row_of = {name: number for number, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    upward = set()
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("grader.") and own in row_of:
                other = node.module.split(".")[1]
                upward |= {(own, other)} if other != own and row_of.get(other, len(rows)) <= row_of[own] else set()
    assert upward == set()
