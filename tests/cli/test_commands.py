"""`grader check`, `verify` and `new`, the pytest plugin, and the templates."""

import json
import subprocess
import sys

import pytest

import grader
from grader.report.feedback import render_feedback
from grader.resources import COURSE
from grader.verify import cases
from tests.building import PRE_RIGHT, PRE_START, block, checked, on_penguins

PRE = str(COURSE / "pre.md")


def run(*words, module="grader", **options):
    return subprocess.run([sys.executable, "-m", module, *map(str, words)], capture_output=True, text=True, **options)


def test_check_exits_with_the_verdict(tmp_path):
    passed = run("check", PRE, "-", "--format", "json", input=PRE_RIGHT)
    assert (passed.returncode, json.loads(passed.stdout)["score"]) == (0, 1)
    (tmp_path / "answer.py").write_text(PRE_START + "SST - SSE / SST")
    failed = run("check", PRE, tmp_path / "answer.py")
    assert (failed.returncode, "Line 3 | SST - SSE / SST" in failed.stdout) == (1, True)
    missing = run("check", PRE, tmp_path / "none.py")
    assert (missing.returncode, "none.py" in missing.stderr, "Traceback" in missing.stderr) == (2, True, False)


def test_help_imports_no_pandas():
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "grader", "--help"], capture_output=True, text=True
    )
    assert "verify" in imported.stdout
    assert "pandas" not in imported.stderr and "numpy" not in imported.stderr


def test_a_new_exercise_verifies_and_a_broken_one_does_not(tmp_path):
    assert run("new", "first", cwd=tmp_path).returncode == 0
    assert run("new", "first", cwd=tmp_path).returncode == 2
    (tmp_path / "second.md").write_text(block("solution", "1") + block("mistake", "1"))
    report = run("verify", ".", cwd=tmp_path)
    assert report.returncode == 1
    assert "ok    first.md" in report.stdout and "second.md:6: this mistake passes" in report.stdout
    assert "second.md (1 question, 1 point, " in report.stdout
    under_pytest = run("-q", "-p", "no:cacheprovider", ".", module="pytest", cwd=tmp_path)
    assert "1 failed, 16 passed" in under_pytest.stdout and "second.md::q1-mistake-1" in under_pytest.stdout


def test_the_plugin_leaves_other_projects_alone(tmp_path):
    (tmp_path / "notes.md").write_text(block("solution", "1 / 0"))
    (tmp_path / "test_own.py").write_text(
        "import sys\ndef test_it():\n    assert 'grader.judge' not in sys.modules and 'pandas' not in sys.modules"
    )
    assert "1 passed in" in run("-q", "-p", "no:cacheprovider", module="pytest", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("text", "case", "words", "is_fault"),
    [
        (checked("m = Y.mean()", "ex().check_code('median')"), "q1-solution", "fails its own", True),
        (on_penguins(block("solution", "Y.mean()"), block("accept", "Y.max()")), "q1-accept-1", "should be accepted", True),
        (on_penguins(block("starter", "m = Y.mean()"), block("solution", "Y.mean()")), "q1-starter", "starter passes", True),
        (on_penguins(block("solution", "Y.mean()"), block('mistake hint="A."', "Y.max()"), block('mistake hint="B."', "max(Y)")), "q1-mistake-2", "does not get its hint", True),
        (block("solution", "import time\ntime.time_ns()"), "q1-repeatable", "another value", True),
        (on_penguins(block("solution", "4.2")), "q1-twins", "typed-in answer would pass", False),
        (on_penguins(block("twin", "X = X * 2"), block("solution", "Y.mean()")), "q1-twins", "do not move", True),
        (checked("(Y.max() - Y.min()) / 2", "ex().check_operator('-').check_result().check_equal()"), "q1-variations", "(Y.max() - Y.min()) * 2", True),
    ],
)  # fmt: skip
def test_verify_finds(make_grader, text, case, words, is_fault):
    exercise = make_grader(text)
    (chosen,) = [each for each in cases(exercise.exercise) if each.name == case]
    assert any(words in finding.text and finding.is_fault == is_fault for finding in chosen.run(exercise))


def test_students_text_stays_text_in_every_format(pre):
    result = pre.grade("raise ValueError('<script>[a](b)\\x1b[2J')  # </code><img src=x> \x1b[2J")
    text, markdown, html = (render_feedback(pre.wording, result, form) for form in ("text", "markdown", "page"))
    assert "\x1b" not in text + markdown and "<script>" in text
    assert "`ValueError: <script>[a](b)" in markdown and "\n    raise ValueError(" in markdown
    assert "<script" not in html and "<img" not in html and "&lt;script&gt;" in html


def test_a_course_overrides_one_sentence_or_a_whole_template(sandbox, tmp_path):
    (tmp_path / "e.md").write_text(block("solution", "1 + 1"))
    for name, text in {
        "messages/checks.txt": "{% macro correct() %}Bravo.{% endmacro %}",
        "feedback/feedback.txt": "{{ result.status }}!",
    }.items():
        (tmp_path / "templates" / name).parent.mkdir(parents=True)
        (tmp_path / "templates" / name).write_text(text)
    exercise = grader.load(tmp_path / "e.md", sandbox=sandbox)
    assert [exercise.grade(code).questions[0].message for code in ("2", "7")] == [
        "Bravo.",
        "Your answer is not right yet.",
    ]
    assert render_feedback(exercise.wording, exercise.grade("2"), "text") == "passed!"
