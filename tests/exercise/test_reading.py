"""Reading exercises, and what an author is told about a bad one."""

import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader.errors import ExerciseError, GraderError
from grader.exercise import find_exercises, read_exercise
from grader.resources import COURSE
from tests.building import block

SOLUTION = block("solution", "1 + 1")


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "e.md").write_bytes(text.encode(encoding))
        return read_exercise(tmp_path / "e.md")

    return read_text


def test_blocks_go_to_their_question(read):
    exercise = read(
        "---\ntitle: Two\n---\nFirst.\n\n```python\nexample()\n```\n\n"
        + block("starter", "a = 1")
        + block("solution id=one points=2.5 expect=a, b", "a = 1\nb = 2")
        + block('mistake hint="Use `b`, # twice."', "b = 3")
        + "Second.\n\n"
        + SOLUTION
        + "The end."
    )
    first, second = exercise.questions
    assert (first.id, first.points, first.starter, first.prompt) == (
        "one",
        2.5,
        "a = 1\n",
        "First.\n\n```python\nexample()\n```",
    )
    assert [check.rule.subject.name for check in first.checks[:2]] == ["a", "b"]
    assert (first.mistakes[0].hint, first.mistakes[0].code.source) == ("Use `b`, # twice.", "a = 1\nb = 3\n")
    assert (second.id, second.prompt, exercise.closing, exercise.max_score) == ("q2", "Second.", "The end.", 3.5)


def test_a_file_saved_on_windows_reads_the_same(read):
    text = "---\ntitle: Caf\u00e9\n---\n" + SOLUTION
    assert repr(read(text.replace("\n", "\r\n"), "utf-8-sig")) == repr(read(text))
    with pytest.raises(ExerciseError, match="UTF-8"):
        read(text, "cp1252")


def test_a_solution_may_go_on_from_the_starter(make_grader):
    exercise = make_grader(block("starter", "x = 20") + block("solution", "x + 1"))
    assert exercise.grade("x = 20\n1 + x").status == "passed"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("Only prose.", 1, "no question"),
        ("---\ntitle: a\ntimeot: 3\n---\n" + SOLUTION, 3, "Did you mean timeout?"),
        ("---\ntimeout: soon\n---\n" + SOLUTION, 2, "timeout"),
        ("---\ntitle: a: b\n---\n" + SOLUTION, 2, "YAML"),
        ("---\ntitle: a\n" + SOLUTION, 1, "closing ---"),
        ("---\ndatasets:\n  d: none.csv\n---\n" + SOLUTION, 3, "neither a file"),
        ("---\ndatasets:\nd: penguins\n---\n" + SOLUTION, 3, "indent its line"),
        (block("setup", "d = {'Score': 1}") + block("solution", "d['score']"), 6, "Did you mean 'Score'?"),
        ("---\ndatasets:\n  my data: penguins\n---\n" + SOLUTION, 3, "Python variable"),
        ("---\ndatasets: [penguins]\n---\n" + SOLUTION, 2, "`variable: file`"),
        ("\n" + block("soluton", "1"), 2, "Did you mean solution?"),
        ("```solution\n1\n```", 1, "language comes before"),
        (block("solution pts=2", "1"), 1, "Did you mean points?"),
        (block("solution points=many", "1"), 1, "needs a number"),
        (block("solution", "1\nx = ("), 3, "not valid Python"),
        ("```python solution\n1\n", 1, "no closing"),
        ("```python starter\n1\n\n" + SOLUTION, 1, "no closing"),
        (SOLUTION + "Text.\n\n    ```python mistake\n    1\n    ```\n", 7, "indented"),
        (block("accept", "2") + SOLUTION, 1, "after its solution"),
        (SOLUTION + block("starter", "x"), 5, "no solution after it"),
        (block("solution id=a", "1") * 2, 5, "two questions"),
        (SOLUTION + block('mistake hint="open', "1"), 5, "quotation mark"),
        (block("setup", "x = 1\nx / 0") + SOLUTION, 3, "setup raises ZeroDivisionError"),
        (SOLUTION + block("solution", "x = 1\nx.oops"), 7, "solution raises AttributeError"),
        ("---\ntimeout: 0.2\n---\n" + block("solution", "x = 1\nwhile x: pass"), 6, "`timeout`"),
        (block("solution", "x = 1"), 2, "checks nothing"),
        (block("solution expect=y", "x = 1"), 1, "does not define y"),
        (block("solution expect=f", "def f(): pass"), 2, "checked by calling it"),
    ],
)
def test_an_authors_error_names_the_file_line_and_cause(make_grader, text, line, cause):
    with pytest.raises(ExerciseError) as raised:
        make_grader(text).prepare()
    assert f"exercise.md:{line}: " in str(raised.value)
    assert cause in raised.value.cause


def test_an_unreadable_dataset_is_the_authors_error(make_grader, tmp_path):
    (tmp_path / "d.xlsx").write_text("not a workbook")
    with pytest.raises(ExerciseError, match=r"exercise\.md:3: .*d\.xlsx"):
        make_grader(f"---\ndatasets:\n  d: {tmp_path}/d.xlsx\n---\n" + SOLUTION).prepare()


def test_a_dataset_in_other_capitals_is_suggested(read, tmp_path):
    (tmp_path / "Sleep Survey.csv").write_text("a\n1\n")
    with pytest.raises(ExerciseError, match=r"Did you mean 'Sleep Survey\.csv'"):
        read("---\ndatasets:\n  d: sleep survey.csv\n---\n" + SOLUTION)


def test_options_may_have_spaces_round_their_equals_signs(read):
    text = block("solution points = 2 id =a", "1") + block('mistake hint = "Is points = 2?"', "2")
    (question,) = read(text).questions
    assert (question.points, question.id, question.mistakes[0].hint) == (2, "a", "Is points = 2?")


def test_exercises_are_found_in_order(tmp_path):
    files = {"a.md": SOLUTION, "b.md": "---\norder: 1\n---\n" + SOLUTION, "notes.md": "Prose.", "README.md": SOLUTION}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [path.name for path in find_exercises(tmp_path)] == ["b.md", "a.md"]


LINES = (COURSE / "pre.md").read_text("utf-8").split("\n")
SCRAPS = st.sampled_from(
    [
        "```",
        "---",
        "~~~python solution",
        "```python",
        "```python check hidden",
        ": [",
        "\0",
        "twins: {agree: 3}",
        "&a [*a]",
        "```text solution",
        "\t",
        "datasets: {1: 2}",
        "title: 2020-13-45",
    ]
)


@settings(derandomize=True, max_examples=300, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.tuples(st.integers(0, len(LINES) - 1), SCRAPS | st.text(max_size=12), st.booleans()), min_size=1, max_size=4
    )
)
def test_a_damaged_exercise_is_read_or_refused(read, edits):
    lines = list(LINES)
    for position, text, appends in edits:
        lines[position] = f"{lines[position]} {text}" if appends else text
    with contextlib.suppress(GraderError):
        assert read("\n".join(lines)).questions
