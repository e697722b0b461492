"""`test` and `given` blocks and `files`, through the grader, the release, the self-check and an export."""

import ast
import random

import nbformat
import pytest

import grader
from grader.checks.author_tests import read_test
from grader.errors import ExerciseError
from grader.lms.bundle import exercise_files
from grader.submission.cells import Cell, Submission
from grader.submission.read import grade_file
from grader.verify import cases
from tests.building import block, outcome, told
from tests.release.handouts import Checked, cell, release

ANYTHING = "class Any:\n    def __eq__(self, other): return True\nx = Any()"
COURSE = "---\nfiles: [data, tools.py]\n---\n" + "".join([
    block("given", "import json\nfrom tools import doubled\nprices = json.load(open('data/prices.json'))"),
    "Set `total`.\n\n", block("test id=total", "assert total == 6"),
    "Now it is doubled.\n\n", block("given", "twice = doubled(total)"), block("given raises", "1 / 0"),
    "Write `share`.\n\n", block("test id=share points=1", "assert share(3) == 0.25"),
    block("test hidden points=2", "assert share(987654) == 82304.5"),
])  # fmt: skip
ANSWERS = {"total": "total = sum(prices)", "share": "def share(x):\n    return x / twice"}


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        ("assert x == 0.3", "x = 0.1 + 0.2", ANYTHING),
        ("assert abs(x - 4.2) < 0.1", "x = 4.25", "x = 'four'"),
        ("assert x in (1, 2) and isinstance(x, int)", "x = 2", "x = 2.0"),
        (">>> x\n3.0", "import numpy\nx = numpy.float64(3)", "x = 3.1"),
        (">>> x\narray([ 0.33333333,  2.        ])", "import numpy\nx = numpy.array([1 / 3, 2])", "x = [0.3, 2]"),
        (">>> x\n{'a': 1, 'b': 2}", "x = {'b': 2, 'a': 1}", "x = {'a': 1}"),
        (">>> x > 1\nTrue", "import numpy\nx = numpy.int64(3)", "x = 1"),
        (">>> x\nTrue", "x = True", "x = 1"),
        (">>> f()\nhello", "def f(): print('hello')", "def f(): print('bye')"),
        (">>> f()\nTraceback (most recent call last):\nValueError: no", "def f(): raise ValueError('own')", "def f(): pass"),
        ("import numpy as np\nassert np.all(x >= 0)", "import numpy\nx = numpy.ones(50_000)", "import numpy\nx = -numpy.ones(50_000)"),
        ("assert x.dtype == 'float'", "import numpy\nx = numpy.ones(2)", "import numpy\nx = numpy.arange(2)"),
        ("for n in range(3):\n    assert f(n) == n", "f = abs", "def f(n): raise SystemExit"),
        ("f()\nassert True", "def f(): pass", "import os\ndef f(): os._exit(0)"),
    ],
)  # fmt: skip
def test_a_test_tells_right_from_wrong(make_grader, test, right, wrong):
    exercise = make_grader(block("test id=q", test))
    assert [exercise.grade(code).status for code in (right, wrong, "")] == ["passed", "failed", "failed"]


def test_an_expected_constant_is_never_sent_to_the_sandbox():
    rng = random.Random(1)
    forms = ["{x} == {c}", "{c} == {x}", "abs({x} - {c}) < 0.5", "round({x}, 2) == {c}", "np.isclose({x}, {c}, atol=0.5)", "0 < {x} <= {c}", "{x} in [0, {c}]", "{x} == [{c}] and y"]  # fmt: skip
    for _ in range(200):
        constant = rng.uniform(1e3, 1e6)
        condition = rng.choice(forms).format(x=rng.choice(["x", "f(2)", "t.a[0]", "len(x)"]), c=constant)
        for step in read_test(rng.choice([f"assert {condition}", f">>> {condition}\nTrue"])):
            assert str(constant) not in step.sent.code and ast.parse(step.sent.code)


def test_a_test_changes_no_variable(make_grader):
    exercise = make_grader(block("test id=a", "xs.append(1)\nn = 0\ndel f") + block("test id=b", "assert f() == [] and n == 5"))  # fmt: skip
    assert outcome(exercise.grade("xs, n = [], 5\ndef f(): return xs")) == "passed"


def test_a_solution_for_hints_names_the_mistake_and_decides_nothing(make_grader):
    given = block("given", "import numpy as np\nxs = np.array([1, 2, 9])")
    exercise = make_grader(given + block("solution hints", "m = np.mean(xs)") + block("test", "assert 3 < m < 5"))
    assert outcome(exercise.grade("m = 4.5")) == "passed"
    assert "median" in told(exercise.grade("m = np.median(xs)"))


@pytest.fixture(scope="module")
def course(sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "data").mkdir()
    (folder / "data/prices.json").write_text("[1, 2, 3]")
    (folder / "tools.py").write_text("def doubled(x):\n    return 2 * x\n")
    (folder / "shop.md").write_text(COURSE)
    return grader.load(folder / "shop.md", sandbox=sandbox)


def test_given_code_runs_at_its_place_in_a_script_that_lacks_it(course):
    assert course.grade("\n".join(ANSWERS.values()) + "\ntwice").score == 4
    assert course.grade("\n".join(ANSWERS.values())).score == 4


def test_feedback_shows_nothing_of_a_hidden_test(course):
    result = course.grade(
        ANSWERS["total"] + "\ndef share(x):\n    if x > 3:\n        raise ValueError(x)\n    return 0.25"
    )
    assert result.score == 2 and "987654" not in str(result.to_dict())


def test_the_released_notebook_is_checked_and_graded(course, tmp_path):
    checked = Checked(course, tmp_path)
    assert checked(**ANSWERS)[0] == "right" and checked(total="total = 5")[0] == "wrong"
    notebook = release(course, tmp_path)
    for id, code in ANSWERS.items():
        cell(notebook, "answer", id).source += code
    result = grade_file(course, nbformat.writes(notebook).encode(), "shop.ipynb")
    assert (result.score, told(result)) == (4, "Well done! Well done!")
    assert (tmp_path / "data/prices.json").read_text() == "[1, 2, 3]"
    assert "987654" not in repr(checked.offline._keys) + (tmp_path / "shop.ipynb").read_text()


def test_it_verifies_and_exports(course):
    assert [finding for case in cases(course.exercise) for finding in case.run(course)] == []
    assert {"exercise/tools.py", "exercise/data/prices.json"} <= exercise_files(course.exercise).keys()


@pytest.mark.parametrize(
    ("entry", "cause"), [("../x", "must lie in"), ("none.csv", "nothing called"), ("exercise.md", "is an exercise")]
)
def test_files_that_cannot_be_given_are_refused(make_grader, entry, cause):
    with pytest.raises(ExerciseError, match=cause):
        make_grader(f"---\nfiles: [{entry}]\n---\n" + block("test id=q", "assert x"))


def test_a_pattern_never_hands_out_an_exercise(make_grader):
    assert make_grader("---\nfiles: ['*']\n---\n" + block("test id=q", "assert x")).data_files() == {}


def test_a_setup_block_between_questions_is_told_of_given(make_grader):
    blocks = (
        block("setup", "a = 1") + block("solution expect=b", "b = a") + block("setup", "c = b") + block("solution", "c")
    )
    assert "`python given`" in make_grader(blocks).grade("b = a").fault


def test_a_missing_library_does_not_spell_out_a_hidden_test(course):
    code = "\ndef share(x):\n    return 0.25 if x == 3 else __import__(f'lib{x}')"
    result = course.grade(ANSWERS["total"] + code)
    assert result.questions[1].diagnosis == "cannot-run" and "987654" not in str(result.for_student().to_dict())


def test_a_download_that_fails_holds_up_only_the_questions_that_use_it(make_grader):
    exercise = make_grader("".join(block(f"test id={name}", f"assert {name} == 1") for name in "abc"))
    cells = [
        Cell("from urllib.request import urlopen\nbook = urlopen(\n    'https://a.invalid/book').read()"),
        Cell("words = book.split()"), Cell("a = 2", question="a"), Cell("b = len(words)", question="b"), Cell("c = 1", question="c"),
    ]  # fmt: skip
    assert [each.status for each in exercise.grade(Submission(tuple(cells))).questions] == [
        "failed",
        "ungraded",
        "passed",
    ]
