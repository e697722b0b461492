"""Model-labelled answers that were written without the source or the verdicts in view. NAME.toml answers NAME.md.

`[passed]` and `[failed]` hold each answer's `code`, which follows the starter, or its `cells`. Only a set's first run
measured anything (docs/judging.md has the figures); from then on, each set guards against slipping back.
"""

import functools
import tomllib
from pathlib import Path

import pytest

import grader
from grader.submission.cells import Cell, Submission

pytestmark = pytest.mark.corpus


def labelled():
    for path in sorted(Path(__file__).parent.glob("blind-*/*.toml")):
        for status, answers in tomllib.loads(path.read_text("utf-8")).items():
            for name, answer in answers.items():
                marks = [pytest.mark.xfail(reason=answer["known"], strict=True)] if "known" in answer else []
                yield pytest.param(
                    path.with_suffix(".md"), status, answer, id=f"{path.parent.name}/{path.stem}: {name}", marks=marks
                )


@pytest.fixture(scope="module")
def load(sandbox):
    return functools.lru_cache(1)(lambda path: grader.load(path, sandbox=sandbox))


@pytest.mark.parametrize(("path", "status", "answer"), list(labelled()))
def test_is_judged_as_labelled(load, path, status, answer):
    exercise = load(path)
    if "cells" in answer:
        work = Submission(tuple(Cell(source, number) for number, source in enumerate(answer["cells"], 1)))
    else:
        work = next((each.starter for each in exercise.exercise.questions if each.starter), "") + answer["code"]
    result = exercise.grade(work)
    assert result.status == status, [each.message for each in result.questions]
