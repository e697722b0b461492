"""Model-labelled answers. NAME.txt answers NAME.md.

Each begins `== STATUS [DIAGNOSIS] [score=N] [line=N] [/SAID/] [!/NOT SAID/]`.
Lines of `# %%` split a notebook into cells.
"""

import functools
import re
from pathlib import Path

import pytest

import grader
from grader.submission.cells import Cell, Submission

HERE = Path(__file__).parent
PATTERN = re.compile(r"(!?)/([^/]*)/")


def labelled():
    for path in sorted(HERE.glob("worked/*.txt")):
        for number, entry in enumerate(re.split(r"^== ", path.read_text("utf-8"), flags=re.MULTILINE)[1:], 1):
            label, _, code = entry.partition("\n")
            yield pytest.param(path.with_suffix(".md"), label, code, id=f"{path.stem}-{number}")


def handed_in(code):
    cells = code.split("# %%\n")
    return Submission(tuple(Cell(cell, number) for number, cell in enumerate(cells, 1))) if cells[1:] else code


def first_failed(result):
    return next((each for each in result.questions if each.status != "passed"), result.questions[0])


def faults(label, result):
    question = first_failed(result)
    status, *details = PATTERN.sub("", label).split()
    line = f"line={question.location.line}" if question.location else None
    if result.status != status:
        yield status
    yield from (each for each in details if each not in (question.diagnosis, f"score={result.score or 0:g}", line))
    for is_forbidden, pattern in PATTERN.findall(label):
        if bool(re.search(pattern, question.message)) == bool(is_forbidden):
            yield pattern


@pytest.fixture(scope="module")
def load(sandbox):
    return functools.cache(lambda path: grader.load(path, sandbox=sandbox))


@pytest.mark.parametrize(("exercise", "label", "code"), list(labelled()))
def test_is_judged_as_labelled(load, exercise, label, code):
    result = load(exercise).grade(handed_in(code))
    assert not list(faults(label, result)), f"{result.score} {first_failed(result)} {result.fault or ''}"
