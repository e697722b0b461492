"""Notebooks as students hand them in, run in the real sandbox."""

import pytest

from grader.submission import grade_file
from tests.submission.notebooks import RIGHT, THREE_QUESTIONS, WITH_WRITING, code, notebook, released

ALL_PASS = ["passed"] * 3


@pytest.fixture
def grader(make_grader):
    return make_grader(THREE_QUESTIONS)


def grade(grader, cells):
    return grade_file(grader, notebook(cells), "work.ipynb")


def answering(grader, **answers):
    return grade(grader, released(grader.exercise, RIGHT | answers))


def statuses(result):
    return [question.status for question in result.questions]


def test_each_question_is_judged_at_its_own_place(grader):
    assert statuses(answering(grader)) == ALL_PASS
    assert statuses(answering(grader, q3=f"total = None\n{RIGHT['q3']}")) == ALL_PASS
    assert statuses(answering(grader, q1=RIGHT["q2"], q2=RIGHT["q1"])) == ["failed", "failed", "passed"]


def test_saved_outputs_earn_nothing(grader):
    cells = released(grader.exercise, {})
    for cell in cells.values():
        cell["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "680"}, "metadata": {}}]
    assert grade(grader, cells).score == 0


def test_the_setup_is_ours_even_when_its_cell_is_deleted(grader):
    cells = released(grader.exercise, RIGHT)
    assert statuses(grade(grader, [cell for name, cell in cells.items() if name.startswith("answer")])) == ALL_PASS


def test_cells_copied_moved_or_written_from_scratch(grader):
    cells = list(released(grader.exercise, RIGHT).values())
    assert statuses(grade(grader, cells + cells)) == ALL_PASS
    assert statuses(grade(grader, cells[::-1])) == ALL_PASS
    assert statuses(grade(grader, map(code, RIGHT.values()))) == ALL_PASS


def test_a_question_whose_cells_are_gone_is_found_where_it_was_answered(grader):
    cells = released(grader.exercise, RIGHT) | {"answer q3": code(RIGHT["q3"])}
    del cells["prompt q3"], cells["check q3"]
    assert statuses(grade(grader, cells)) == ALL_PASS


@pytest.mark.parametrize("place", [0, None])
def test_all_the_work_in_new_cells_at_one_end(grader, place):
    cells = list(released(grader.exercise, {}).values())
    at = len(cells) if place is None else place
    assert statuses(grade(grader, [*cells[:at], *map(code, RIGHT.values()), *cells[at:]])) == ALL_PASS


@pytest.mark.parametrize(
    "source",
    [
        "%%time\ntotal = sum(heights)",
        "# Timing it\n\n%%time\ntotal = sum(heights)",
        "%time total = sum(heights)",
        "%%capture\ntotal = sum(heights)",
        "%matplotlib inline\n%load_ext autoreload\n%config InlineBackend.figure_format='svg'\ntotal = sum(heights)",
        "files = !ls\ntotal = sum(heights)",
        "pip install pandas\ntotal = sum(heights)",
        "sum?\ntotal = sum(heights)",
        "total = sum(heights)\n%timeit sum(heights)\n%debug",
        "total = sum(heights)\ndisplay(total)",
        "from IPython.display import display, Markdown\ndisplay(Markdown('# Hi'))\ntotal = sum(heights)",
        "total = (sum(heights)\n  % 1000)",
        "total = sum(heights)  # 合計 ₀ →",
    ],
)
def test_magics_and_display_work_or_are_harmless(grader, source):
    assert statuses(answering(grader, q1=source)) == ALL_PASS


@pytest.mark.parametrize(("line", "named"), [("!pip install seaborn", "pip"), ("%%sql\nselect 1", "sql")])
def test_what_is_skipped_is_noted(grader, line, named):
    result = grade(grader, [code(line), *released(grader.exercise, RIGHT).values()])
    assert statuses(result) == ALL_PASS
    assert named in " ".join(result.notes)


@pytest.mark.parametrize(
    ("source", "diagnosis"),
    [
        ("total = len(hieghts)", "runtime-error"),
        ("total = len(heights", "syntax-error"),
        ("total = input()", "runtime-error"),
        ("def f():\n    return f()\nf()", "runtime-error"),
        ("while True:\n    pass", "timeout"),
        ("total = [0] * 10**10", "memory"),
        ("raise SystemExit", None),
        ("import os\nos._exit(0)", None),
        ("import ctypes\nctypes.string_at(0)", None),
    ],
)
def test_a_bad_cell_costs_only_its_own_question(grader, source, diagnosis):
    result = answering(grader, q2=source, q3="tallest = max(heights) + total - total")
    assert statuses(result) == ["passed", "failed", "passed"]
    failed = result.questions[1]
    assert failed.diagnosis == (diagnosis or failed.diagnosis)
    assert 0 < len(failed.message) < 2000


def test_a_written_answer_in_a_code_cell_is_kept_and_costs_nothing(make_grader):
    grader = make_grader(WITH_WRITING)
    cells = released(grader.exercise, RIGHT | {"q4": "One of them is tall"})
    cells["answer q4"]["cell_type"] = "code"
    result = grade(grader, [*cells.values(), code("# So it is skewed.")])
    assert statuses(result) == [*ALL_PASS, "ungraded"]
    assert result.questions[3].response == "One of them is tall\n\n# So it is skewed."


def test_an_error_is_shown_with_its_cell_and_line(grader):
    location = answering(grader, q2="x = 1\ntotal = len(hieghts)").questions[1].location
    assert (location.cell, location.line, location.text) == (5, 3, "total = len(hieghts)")


def test_a_pasted_character_is_named(grader):
    message = answering(grader, q2="total = len(heights) \N{MINUS SIGN} 0").questions[1].message
    assert "\N{MINUS SIGN}" in message
    assert "`-`" in message
