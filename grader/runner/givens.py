"""Which of an exercise's `given` blocks a program lacks, and where in that program each belongs."""

from grader.evidence.requests import GivenCode, Source
from grader.exercise.analysis import code_lines, is_copy_of
from grader.exercise.spec import Exercise


def missing_givens(exercise: Exercise, cells: tuple[Source, ...]) -> tuple[GivenCode, ...]:
    """A block that the student kept runs as their own cell, even when they have edited it."""
    if not any(question.givens for question in exercise.questions):
        return ()
    order = {question.id: place for place, question in enumerate(exercise.questions)}
    places = [order.get(cell.question or "", -1) for cell in cells]
    lines = [set(code_lines(cell.text)) for cell in cells]
    is_placed = max(places, default=-1) >= 0
    missing = []
    for place, question in enumerate(exercise.questions):
        # In a script, only what stands before the first question has a known place.
        later = (number for number, own in enumerate(places) if own >= place or not (is_placed or place))
        cell = next(later, len(cells))
        for given in question.givens:
            wanted = set(code_lines(given.code.source))
            if not any(is_copy_of(wanted, each) or (not is_placed and wanted <= each) for each in lines):
                missing.append(GivenCode(given.code.source, cell, given.binds))
    return tuple(missing)
