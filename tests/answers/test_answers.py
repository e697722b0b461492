"""Model-labelled answers. NAME.txt answers NAME.md: each begins `== STATUS [DIAGNOSIS] [/PATTERN/] [score=N]`."""

import functools
import re
from pathlib import Path

import pytest

import grader

HERE = Path(__file__).parent


def labelled():
    for path in sorted(HERE.glob("*.txt")):
        for number, entry in enumerate(re.split(r"^== ", path.read_text("utf-8"), flags=re.MULTILINE)[1:], 1):
            label, _, code = entry.partition("\n")
            yield pytest.param(path.with_suffix(".md"), label, code, id=f"{path.stem}-{number}")


@pytest.fixture(scope="module")
def load(sandbox):
    return functools.cache(lambda path: grader.load(path, sandbox=sandbox))


@pytest.mark.parametrize(("exercise", "label", "code"), list(labelled()))
def test_is_judged_as_labelled(load, exercise, label, code):
    result = load(exercise).grade(code)
    question = next((each for each in result.questions if each.status != "passed"), result.questions[0])
    told = f"{question.diagnosis}: {question.message} {result.fault or ''}"
    pattern = re.search(r"/(.*)/", label)
    status, *details = re.sub(r"/.*/", "", label).split()
    assert result.status == status, told
    assert not pattern or re.search(pattern[1], question.message), told
    for detail in details:
        assert detail in (question.diagnosis, f"score={result.score:g}"), f"{result.score} {told}"
