"""Notebooks that were handed out by Otter or nbgrader: their own marks say which question each cell answers."""

import re
from collections.abc import Sequence

from grader.exercise.analysis import code_lines
from grader.exercise.spec import Exercise
from grader.submission.cells import Cell, Submission
from grader.submission.notebook import RawCell

OTTER_CHECK = re.compile(r"""^grader\.check\(\s*["']([^"'\n]{1,100})["']""", re.MULTILINE)
OTTER_WRITTEN_MARK = re.compile(r"<!--\s*(BEGIN|END) QUESTION\s*-->")
OTTER_PLACEHOLDER = re.compile(r"_?\*?Type your answer here, replacing this text\.\*?_?")
NBGRADER_PLACEHOLDER = "YOUR ANSWER HERE"
_IMPORT = re.compile(r"^(?:import|from) [\w., *]+$", re.MULTILINE)


def place_by_other_marks(cells: Sequence[RawCell], exercise: Exercise) -> Submission | None:
    """None when the notebook has no such marks for this exercise's questions."""
    checked = {id for cell in cells if cell.kind == "code" for id in OTTER_CHECK.findall(cell.source)}
    if checked:  # nbgrader's marks stay in a course that has moved on to Otter.
        cells = [cell._replace(nbgrader={}) for cell in cells]
    automatic = {question.id for question in exercise.questions if not question.manual}
    written = _written_in_nbgrader(cells, exercise) or _written_in_otter(cells, exercise, checked)
    ends = _ends_of_questions(cells, automatic)
    if not ends and not written:
        return None
    givens = given_cells(exercise)
    placed: list[Cell] = []
    code = ((index, cell) for index, cell in enumerate(cells) if cell.kind == "code")
    for number, (index, cell) in enumerate(code, 1):
        question = next((id for end, id in ends.items() if end >= index), None)
        is_given = index not in ends and set(code_lines(cell.source)) in givens
        if _is_nbgrader_test(cell):  # The exercise's own tests run here instead. A later answer may need the imports.
            placed += [Cell("", number, question), Cell("\n".join(_IMPORT.findall(cell.source)), number)]
        # Where a locked cell was edited, the exercise's own given code runs.
        elif is_given or not cell.nbgrader.get("locked") or cell.nbgrader.get("solution"):
            placed.append(Cell(cell.source, number, None if is_given else question))
    return Submission(tuple(placed), written)


def given_cells(exercise: Exercise) -> list[set[str]]:
    return [set(code_lines(given.code.source)) for question in exercise.questions for given in question.givens]


def _ends_of_questions(cells: Sequence[RawCell], questions: set[str]) -> dict[int, str]:
    """By a cell's index, the question that it and the cells above it belong to."""
    ends: dict[int, str] = {}
    answered = None
    for index, cell in enumerate(cells):
        if cell.kind != "code":
            continue
        if (own := cell.nbgrader.get("grade_id")) and isinstance(own, str) and own in questions:
            answered = ends[index] = own
        elif answered and _is_nbgrader_test(cell):
            ends[index] = answered
        elif checked := [id for id in OTTER_CHECK.findall(cell.source) if id in questions and id not in ends.values()]:
            ends[index] = checked[0]
    return ends


def _is_nbgrader_test(cell: RawCell) -> bool:
    return bool(cell.nbgrader.get("grade") and not cell.nbgrader.get("solution"))


def _written_in_nbgrader(cells: Sequence[RawCell], exercise: Exercise) -> dict[str, str]:
    starters = {question.id: question.starter.strip() for question in exercise.questions if question.manual}
    answers = {id: cell.source.strip() for cell in cells if (id := str(cell.nbgrader.get("grade_id"))) in starters}
    is_task = {str(cell.nbgrader.get("grade_id")) for cell in cells if cell.nbgrader.get("task")}
    untouched = (NBGRADER_PLACEHOLDER, "")
    return {id: text for id, text in answers.items() if id not in is_task and text not in (*untouched, starters[id])}


def _written_in_otter(cells: Sequence[RawCell], exercise: Exercise, checked: set[str]) -> dict[str, str]:
    """Otter brackets each written question with comments, which carry no name, so they are taken in order."""
    regions: list[list[str]] = []
    is_inside = False
    for cell in cells:
        pieces = OTTER_WRITTEN_MARK.split(cell.source) if cell.kind != "code" else [cell.source]
        for place, piece in enumerate(pieces):
            if place % 2:
                is_inside = piece == "BEGIN"
                regions += [[]] * is_inside
            elif is_inside:
                regions[-1].append(piece)
    questions = [question for question in exercise.questions if question.manual and question.id not in checked]
    if len(regions) != len(questions):  # A mark was deleted, so the marker is shown all of them.
        regions = [[text for region in regions for text in region]] * len(questions)
    handed_out = {
        line.strip() for each in exercise.questions for line in f"{each.introduction}\n{each.starter}".split("\n")
    }
    answers = {}
    for question, region in zip(questions, regions, strict=True):
        lines = OTTER_PLACEHOLDER.sub("", "\n\n".join(region)).split("\n")
        if text := "\n".join(line for line in lines if not line.strip() or line.strip() not in handed_out).strip():
            answers[question.id] = text
    return answers
