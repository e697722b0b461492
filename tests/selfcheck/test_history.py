import pytest

from grader.selfcheck.history import History
from grader.submission.markers import released_cell


def answer(question, code):
    return released_cell("answer", code, question)["source"]


def replay(*steps):
    """A step is a question to check, or a cell's source and id. Gives the last line of each cell, by question."""
    history = History(["q1", "q2"])
    for step in steps:
        history.cells_for(step) if isinstance(step, str) else history.add(*step)
    return [(cell.question, cell.text.strip().split("\n")[-1]) for cell in history.cells_for(None)]


@pytest.mark.parametrize("ids", [(None, None, None), ("x", "y", "x"), (None, "y", "x")])
def test_a_cell_counts_once_as_last_run_and_in_the_order_of_the_questions(ids):
    sources = (answer("q2", "old"), answer("q1", "one"), answer("q2", "new"))
    assert replay(*zip(sources, ids, strict=True)) == [("q1", "one"), ("q2", "new")]


def test_the_notebook_s_own_cells_are_left_out_unless_edited():
    setup, check = released_cell("setup", "a = 1")["source"], released_cell("check", 'self_check("q1")', "q1")["source"]
    assert replay((setup,), (check,), ('self_check.connect("https://example.org", "token")',)) == []
    assert replay((setup + "\nimport math",), (answer("q1", "a"),)) == [(None, "import math"), ("q1", "a")]


def test_an_added_cell_belongs_to_the_question_that_is_being_worked_on():
    steps = [(answer("q1", "a"),), ("below",), "q1", ("above",), (answer("q2", "b"),), "q2"]
    assert replay(*steps) == [("q1", "a"), ("q1", "below"), ("q2", "above"), ("q2", "b")]


def test_a_cell_keeps_its_question_when_it_is_run_again_later():
    assert replay(("x = 1", "own"), "q1", ("x = 2", "own"), (answer("q2", "x"),), "q2") == [
        ("q1", "x = 2"),
        ("q2", "x"),
    ]


def test_a_cell_below_a_check_returns_to_its_question_when_it_is_run_and_checked():
    run_all = [(answer("q1", "a"),), "q1", ("late", "own"), (answer("q2", "b"),), "q2"]
    assert replay(*run_all, ("late", "own"), "q1") == [("q1", "a"), ("q1", "late"), ("q2", "b")]


def test_an_answer_is_known_without_its_first_line():
    assert replay(("b", "grader-answer-q2"), "q1") == [("q2", "b")]


def test_a_copy_of_an_answer_cell_does_not_replace_it():
    assert replay((answer("q1", "a"), "x"), "q1", (answer("q1", "b"), "y"), "q2") == [("q1", "a"), ("q2", "b")]


def test_a_cell_inserted_above_runs_first_and_one_below_stays_last():
    uses, defines = (answer("q1", "y = x"), "answer"), ("x = 1", "above")
    assert replay(uses, ("y", "below"), defines, uses, ("y", "below"), "q1") == [
        ("q1", "x = 1"),
        ("q1", "y = x"),
        ("q1", "y"),
    ]
