"""Notebooks and zips for tests, built as a release and a student would build them."""

import io
import json
import zipfile

from grader.submission.markers import released_cell

THREE_QUESTIONS = """---
title: Three steps
timeout: 1
---

```python setup
heights = [150, 160, 170, 200]
```

Set `total` to the sum of the heights.

```python starter
total = ...
```

```python solution expect=total
total = sum(heights)
```

Now set `total` to the number of people measured.

```python solution expect=total
total = len(heights)
```

Set `tallest` to the greatest of the heights.

```python solution expect=tallest points=2
tallest = max(heights)
```
"""
WITH_WRITING = (
    THREE_QUESTIONS + "\nWhy is the mean above the median?\n\n```text solution points=4\nOne is very tall.\n```\n"
)
RIGHT = {"q1": "total = sum(heights)", "q2": "total = len(heights)", "q3": "tallest = max(heights)"}


def code(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None}


def markdown(source):
    return {"cell_type": "markdown", "source": source, "metadata": {}}


def released(exercise, answers):
    """The released cells by name ("setup", "answer q1"), with the answers typed in."""
    cells = {
        "setup": released_cell("setup", "\n".join(block.source for block in exercise.setup)),
        "check": released_cell("check", "from grader.selfcheck import self_check"),
    }
    for question in exercise.questions:
        id = question.id
        cells[f"prompt {id}"] = released_cell("prompt", f"### Question\n\n{question.prompt}", id)
        role = "written" if question.manual else "answer"
        cells[f"answer {id}"] = released_cell(role, answers.get(id, question.starter), id)
        if not question.manual:
            cells[f"check {id}"] = released_cell("check", f"self_check({id!r})", id)
    return cells


def notebook(cells, **fields):
    cells = list(cells.values() if isinstance(cells, dict) else cells)
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5, **fields}).encode()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
