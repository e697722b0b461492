"""Which question each cell of a notebook belongs to. docs/grading.md states the rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

from grader.exercise.analysis import code_lines
from grader.exercise.spec import Exercise
from grader.submission.cells import Cell, Submission
from grader.submission.markers import Marker, Role, cell_id, first_line, is_sealed, without_self_check
from grader.submission.notebook import RawCell
from grader.submission.other_tools import given_cells, place_by_other_marks

_ROLES: tuple[Role, ...] = ("prompt", "answer", "written", "check")
_SHORTEST_PROMPT = 12  # A shorter prompt could turn up in a student's own prose by chance.
_NOT_WORDS = re.compile(r"<!--(?:(?!<!--).)*?-->|!\[[^\[\]]*\]\([^()]*\)|<img\b[^<>]*>", re.DOTALL)
_NAME = re.compile(r"\b[^\W\d]\w*")
_BINDING = re.compile(r"^(?:def |class |(?:from \S+ )?import (?:\S+ as )?)(\w+)|^([\w, ]+)=(?!=)", re.MULTILINE)


@dataclass
class _Part:
    """The cells that stand under one question, or before the first."""

    question: str | None
    cells: list[Cell] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)


def place_cells(cells: Sequence[RawCell], exercise: Exercise) -> Submission:
    markers = _recognise(cells, exercise)
    has_ours = any(marker and marker.role != "prompt" for marker in markers)
    if not has_ours and (by_other_marks := place_by_other_marks(cells, exercise)):
        return by_other_marks
    givens = given_cells(exercise)
    originals = _originals(cells, markers, exercise)
    manual = {question.id for question in exercise.questions if question.manual}
    parts = [_Part(None)]
    number, answer_cells = 0, set()
    for index, (cell, marker) in enumerate(zip(cells, markers, strict=True)):
        number += cell.kind == "code"
        question = parts[-1].question
        if marker and marker.role in ("prompt", "answer", "written"):
            original = originals.get(marker, index)
            if original == index and marker.question != question:
                parts.append(_Part(marker.question))
            # A copy that has been edited is new work on the question that it stands under.
            if original == index or question is None or cell.source.strip() == cells[original].source.strip():
                question = marker.question
        is_given = marker and marker.role in ("setup", "check") and is_sealed(cell.source, cell.marks.get("seal"))
        if cell.kind == "code" and not is_given:
            is_given = not marker and bool(givens) and set(code_lines(cell.source)) in givens
            parts[-1].cells.append(Cell(without_self_check(cell.source), number, None if is_given else question))
            if marker and marker.role == "answer":
                answer_cells.add(number)
        if (cell.kind != "code" or (question in manual and not is_given)) and question == parts[-1].question:
            parts[-1].prose.append(_own_prose(cell, marker, exercise))
    placed = [cell for part in _in_running_order(parts, exercise) for cell in part.cells]
    if _ignores_places(placed, answer_cells, exercise):
        placed = [Cell(cell.source, cell.number) for cell in placed]
    return Submission(tuple(placed), _written(parts, exercise))


def _ignores_places(cells: list[Cell], answer_cells: set[int], exercise: Exercise) -> bool:
    """Whether all of the work is in new cells at the top or the bottom, and so not under the questions it answers."""
    given = given_lines(exercise)
    worked = [cell for cell in cells if not given.issuperset(code_lines(cell.source))]
    ends = (None, cells[-1].question) if cells else ()
    return bool(worked) and all(cell.number not in answer_cells and cell.question in ends for cell in worked)


def given_lines(exercise: Exercise) -> set[str]:
    return {line for question in exercise.questions for line in code_lines(question.starter)}.union(
        *given_cells(exercise)
    )


def _recognise(cells: Sequence[RawCell], exercise: Exercise) -> list[Marker | None]:
    known = _known_marks(tuple(question.id for question in exercise.questions))
    markers = [_marker_of(cell, known) for cell in cells]
    words_of = cache(_words)
    for question in exercise.questions:
        marker = Marker("prompt", question.id)
        if marker in markers or len(prompt := _words(question.prompt)) < _SHORTEST_PROMPT:
            continue
        # The shortest cell that holds the prompt, since one question's prompt may contain another's.
        holders = [
            (len(words), index)
            for index, cell in enumerate(cells)
            if cell.kind != "code" and markers[index] is None and prompt in (words := words_of(cell.source))
        ]
        if holders:
            markers[min(holders)[1]] = marker
    return markers


@lru_cache(maxsize=256)
def _known_marks(questions: tuple[str, ...]) -> dict[str, Marker]:
    markers = [Marker("setup"), Marker("check"), *(Marker(role, id) for id in questions for role in _ROLES)]
    return {mark: marker for marker in markers for mark in (first_line(marker), cell_id(marker))}


def _marker_of(cell: RawCell, known: dict[str, Marker]) -> Marker | None:
    """The first line decides, since it is the mark that a student can see and correct."""
    heading = cell.source.lstrip().partition("\n")[0].rstrip()
    if found := known.get(heading) or known.get(heading.rpartition(" [")[0]):
        return found
    role, question = cell.marks.get("role"), cell.marks.get("question")
    if role in (*_ROLES, "setup") and isinstance(question, str | None):
        return known.get(cell_id(Marker(role, question)))
    return known.get(cell.id)


def _originals(cells: Sequence[RawCell], markers: Sequence[Marker | None], exercise: Exercise) -> dict[Marker, int]:
    """For each answer cell, the index of the one that the student worked in, as against its copies."""
    starters = {question.id: code_lines(question.starter) for question in exercise.questions}
    ranked: dict[Marker, list[tuple[bool, int]]] = {}
    prompt = None
    for index, marker in enumerate(markers):
        if marker and marker.role == "prompt":
            prompt = marker.question
        elif marker and marker.role in ("answer", "written"):
            ranked.setdefault(marker, []).append((prompt != marker.question, index))
    originals = {}
    for marker, places in ranked.items():
        index = min(places)[1]
        # Where the first was left untouched, the work is in the copies, and each of them keeps its question.
        if len(places) == 1 or code_lines(cells[index].source) != starters[marker.question or ""]:
            originals[marker] = index
    return originals


def _in_running_order(parts: list[_Part], exercise: Exercise) -> list[_Part]:
    """Questions that were moved run in the exercise's order, unless the student's code needs the order it is in."""
    places = {question.id: place for place, question in enumerate(exercise.questions)}
    ordered = sorted(parts, key=lambda part: places.get(part.question or "", -1))
    if all(a is b for a, b in zip(parts, ordered, strict=True)):
        return parts
    return min(ordered, parts, key=_early_uses)


def _early_uses(parts: list[_Part]) -> int:
    """Roughly how many names are used before a later part defines them. Only the sandbox parses students' code."""
    used: set[str] = set()
    defined: set[str] = set()
    early = 0
    for part in parts:
        source = "\n".join(code_lines("\n".join(cell.source for cell in part.cells)))
        new = set(_NAME.findall(" ".join(map(" ".join, _BINDING.findall(source))))) - defined
        early += len(new & used)
        defined |= new
        used.update(_NAME.findall(source))
    return early


def _own_prose(cell: RawCell, marker: Marker | None, exercise: Exercise) -> str:
    """The text of a cell, less what was handed out."""
    if marker is None:
        givens = [*exercise.closing_givens, *(given for question in exercise.questions for given in question.givens)]
        handed_out = [exercise.closing, *(text for given in givens for text in (given.lead, given.code.source))]
        return "" if _words(cell.source) in map(_words, filter(None, handed_out)) else cell.source
    if marker.role != "prompt":
        return cell.source.replace(first_line(marker), "")
    prompt = next(question.prompt for question in exercise.questions if question.id == marker.question)
    words = _words(prompt)
    return _words(cell.source).partition(words)[2] if words else ""


def _written(parts: list[_Part], exercise: Exercise) -> dict[str, str]:
    """Where a written question has no place of its own, the marker is shown the prose that belongs to no question."""
    answers = {}
    for question in exercise.questions:
        if question.manual:
            own = [part for part in parts if part.question == question.id] or parts[:1]
            texts = dict.fromkeys(text.strip() for part in own for text in part.prose)
            if answer := "\n\n".join(text for text in texts if text and text != question.starter.strip()):
                answers[question.id] = answer
    return answers


def _words(text: str) -> str:
    """Without spacing, comments and pictures, which a release rewrites."""
    return " ".join(_NOT_WORDS.sub(" ", text).split())
