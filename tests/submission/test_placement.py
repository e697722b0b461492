"""Which question each cell counts for, whatever the student and their editor did to the notebook."""

import copy
import dataclasses
import itertools

import nbformat
import pytest

from grader.exercise.analysis import code_lines
from grader.submission import read_submission
from grader.submission.markers import released_cell
from tests.submission.notebooks import RIGHT, code, markdown, notebook, released

ANSWERS = {**RIGHT, "q4": "Somebody is 200 cm."}


def placed(cells, exercise):
    submission = read_submission(notebook(cells), "work.ipynb", exercise)
    return [(cell.question, *lines) for cell in submission.cells if (lines := code_lines(cell.source))]


def insert(cells, after, *new):
    at = list(cells).index(after) + 1
    return [*list(cells.values())[:at], *new, *list(cells.values())[at:]]


def test_released_cells_make_a_valid_notebook(exercise):
    cells = [*released(exercise, {}).values(), released_cell("answer", "", "part 2 (é)")]
    nbformat.validate(nbformat.reads(notebook(cells).decode(), 4))


@pytest.mark.parametrize("lost", [c for n in range(4) for c in itertools.combinations(("metadata", "id", "line"), n)])
def test_any_one_mark_or_the_prompt_is_enough(exercise, lost):
    cells = released(exercise, ANSWERS)
    for name, cell in cells.items():
        if "metadata" in lost:
            cell["metadata"] = {}
        if "id" in lost:
            del cell["id"]
        if "line" in lost and name != "setup":
            cell["source"] = cell["source"].partition("\n")[2]
    assert placed(cells, exercise) == list(RIGHT.items())
    assert read_submission(notebook(cells), "a.ipynb", exercise).written == {"q4": ANSWERS["q4"]}


def test_colab_keeps_ids_in_the_metadata(exercise):
    cells = [cell for name, cell in released(exercise, RIGHT).items() if name.startswith("answer")]
    for cell in cells:
        cell["metadata"] = {"id": cell.pop("id")}
        cell["source"] = cell["source"].splitlines(keepends=True)[1:]
    assert placed([markdown('<a href="colab">Open in Colab</a>'), *cells], exercise) == list(RIGHT.items())


def test_added_cells_belong_to_the_question_above_and_keep_their_numbers(exercise):
    cells = [code("import math"), *insert(released(exercise, RIGHT), "check q1", code("print(total)"))]
    assert placed(cells, exercise)[:3] == [(None, "import math"), ("q1", RIGHT["q1"]), ("q1", "print(total)")]
    assert [cell.number for cell in read_submission(notebook(cells), "a.ipynb", exercise).cells] == [1, 4, 6, 7, 9]


def test_code_added_to_a_setup_or_check_cell_is_kept(exercise):
    cells = released(exercise, {"q3": RIGHT["q3"]})
    cells["setup"]["source"] += "\nimport math"
    cells["check q2"]["source"] += f"\n{RIGHT['q2']}"
    found = placed(cells, exercise)
    assert (None, "heights = [150, 160, 170, 200]", "import math") in found
    assert ("q2", RIGHT["q2"]) in found
    assert "self_check" not in str(found)


def test_an_exact_copy_keeps_its_question_and_does_not_capture_the_cells_below(exercise):
    cells = released(exercise, RIGHT)
    found = placed(insert(cells, "answer q2", cells["answer q1"], code("total")), exercise)
    assert [question for question, _ in found] == ["q1", "q2", "q1", "q2", "q3"]


def test_a_copy_edited_under_another_question_answers_that_one(exercise):
    cells = released(exercise, {"q1": RIGHT["q1"], "q3": RIGHT["q3"]})
    edited = copy.deepcopy(cells["answer q1"])
    edited["source"] = edited["source"].replace("sum", "len")
    assert placed(insert(cells, "answer q2", edited), exercise) == list(RIGHT.items())


def test_a_copy_that_holds_the_only_work_answers_its_own_question(exercise):
    cells = [*released(exercise, {}).values(), released_cell("answer", RIGHT["q1"], "q1")]
    assert placed(cells, exercise) == [("q1", "total = ..."), ("q1", RIGHT["q1"])]


def test_a_deleted_answer_cell_can_be_replaced_by_a_new_one(exercise):
    cells = released(exercise, RIGHT) | {"answer q2": code(RIGHT["q2"])}
    assert placed(cells, exercise) == list(RIGHT.items())


def test_moved_questions_run_in_the_exercises_order(exercise):
    assert placed(list(released(exercise, RIGHT).values())[:1:-1], exercise) == list(RIGHT.items())


def test_moved_questions_stay_where_the_students_code_needs_them(exercise):
    cells = released(exercise, {"q1": "total = 480 + tallest", "q3": RIGHT["q3"]})
    found = placed([cells["answer q3"], cells["answer q1"]], exercise)
    assert [question for question, _ in found] == ["q3", "q1"]


def test_a_notebook_from_scratch_has_no_places(exercise):
    cells = [markdown("Question 1"), code(RIGHT["q1"]), markdown("It is skewed."), code(RIGHT["q2"])]
    submission = read_submission(notebook(cells), "a.ipynb", exercise)
    assert [cell.question for cell in submission.cells] == [None, None]
    assert "It is skewed." in submission.written["q4"]


def test_a_written_answer_may_run_over_several_cells_and_is_absent_when_blank(exercise):
    cells = [*released(exercise, ANSWERS).values(), markdown("So it is skewed.")]
    assert read_submission(notebook(cells), "a.ipynb", exercise).written == {
        "q4": "Somebody is 200 cm.\n\nSo it is skewed."
    }
    assert read_submission(notebook(released(exercise, RIGHT)), "a.ipynb", exercise).written == {}


def test_a_prompt_is_known_by_its_words_when_its_picture_has_been_inlined(exercise):
    prompt = "<!-- Hard! -->Look at ![the plot](plot.png) and add up the heights."
    exercise = dataclasses.replace(exercise, questions=(dataclasses.replace(exercise.questions[0], prompt=prompt),))
    cells = [markdown("Look at ![the plot](data:image/png;base64,AAAA) and add up\nthe heights."), code(RIGHT["q1"])]
    cells.append(released_cell("answer", "total", "q1"))
    assert placed(cells, exercise) == [("q1", RIGHT["q1"]), ("q1", "total")]


def test_an_answer_typed_into_the_prompts_cell_is_shown_to_the_marker(exercise):
    cells = released(exercise, RIGHT)
    cells["prompt q4"]["source"] += "\n\nBecause of the tall one."
    assert read_submission(notebook(cells), "a.ipynb", exercise).written == {"q4": "Because of the tall one."}
