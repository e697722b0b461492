"""One student's files: the notebook, its data, and what the self-check needs."""

import functools
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

from grader.exercise.spec import Exercise, Given
from grader.grading import Grader
from grader.release.data import Reading, find_reading, quoted
from grader.release.key import make_key
from grader.release.prose import for_students
from grader.resources import PACKAGE
from grader.selfcheck.key import key_bytes
from grader.submission.markers import released_cell

LIBRARY = "statgrader.lib"  # A zip that Python imports from. Named .zip, it would be searched for work when handed in.
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def student_files(
    grader: Grader, student: str | None = None, wheel: tuple[str, bytes] | None = None
) -> dict[str, bytes]:
    """By file name. `wheel` is the name and content of a statgrader for students to install."""
    exercise = grader.exercise
    answer_key = grader.answer_key(student)
    data = grader.data_files(student)
    readings = {
        each.file_name: find_reading(each.file_name, data[each.file_name]) for each in exercise.datasets.values()
    }
    files = {reading.file_name: reading.content for reading in readings.values() if reading} | data
    if _uses_library(exercise):
        files[LIBRARY] = _library()
    key_name = f"{exercise.id}.selfcheck"
    files[key_name] = key_bytes(make_key(answer_key, data))
    files.update([wheel] if wheel else [])
    cells = _cells(grader, student, readings, key_name, wheel[0] if wheel else None)
    notebook = {
        "cells": [cell | {"source": cell["source"].splitlines(keepends=True)} for cell in cells],
        "metadata": {"kernelspec": _KERNEL, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return {f"{exercise.id}.ipynb": json.dumps(notebook, indent=1).encode() + b"\n"} | files


def _cells(
    grader: Grader, student: str | None, readings: Mapping[str, Reading | None], key_name: str, wheel: str | None
) -> Iterator[dict[str, Any]]:
    exercise = grader.exercise

    def text(template: str, **context: object) -> str:
        context |= {"exercise": exercise, "quoted": quoted, "wheel": wheel}
        return grader.wording.render(f"release/{template}", **context).strip("\n")

    setup = "\n\n".join(code.source.strip("\n") for code in exercise.setup)
    # A name that only the notebook defined would work in Jupyter, and then fail in the grader.
    pandas = "pd" if re.search(r"^import pandas as pd\b", setup, re.MULTILINE) else "_pandas"
    library = LIBRARY if _uses_library(exercise) else None
    yield _prose_cell("title", text("title.md", student=student))
    if setup or readings or library:
        yield released_cell("setup", text("setup.txt", setup=setup, readings=readings, pandas=pandas, library=library))
    yield released_cell("check", text("start.txt", key_name=key_name))
    for number, question in enumerate(exercise.questions):
        yield from _given_cells(question.givens, f"given-{number}", exercise)
        prompt = for_students(question.prompt, exercise.path)
        yield released_cell("prompt", text("prompt.md", question=question, prompt=prompt), question.id)
        starter = question.starter.rstrip("\n")
        if question.manual:
            yield released_cell("written", starter, question.id)
        else:
            yield released_cell("answer", starter and f"{starter}\n", question.id)
            yield released_cell("check", f"self_check({quoted(question.id)})", question.id)
    yield from _given_cells(exercise.closing_givens, "given-last", exercise)
    if closing := for_students(exercise.closing, exercise.path):
        yield _prose_cell("closing", closing)


def _given_cells(givens: tuple[Given, ...], name: str, exercise: Exercise) -> Iterator[dict[str, Any]]:
    for number, given in enumerate(givens):
        if lead := for_students(given.lead, exercise.path):
            yield _prose_cell(f"{name}-{number}-lead", lead)
        metadata = {"tags": ["raises-exception"]} if given.raises else {}  # With this tag, Run All goes on.
        cell = {"id": f"{name}-{number}", "cell_type": "code", "metadata": metadata, "outputs": []}
        yield cell | {"source": given.code.source.strip("\n"), "execution_count": None}


def _prose_cell(name: str, source: str) -> dict[str, Any]:
    return {"id": name, "cell_type": "markdown", "metadata": {}, "source": source}


def _uses_library(exercise: Exercise) -> bool:
    texts = [*(code.source for code in exercise.setup), *(q.introduction + q.starter for q in exercise.questions)]
    return any(re.search(r"\bgrader\.stats\b|\bfrom grader import stats\b", text) for text in texts)


@functools.cache
def _library() -> bytes:
    """grader.stats, for a student who has not installed it. The same bytes each time."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo("grader/__init__.py"), "")
        for path in sorted((PACKAGE / "stats").glob("*.py")):
            archive.writestr(zipfile.ZipInfo(f"grader/stats/{path.name}"), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
