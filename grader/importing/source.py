"""A notebook of another tool, as read from its file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.errors import GraderError
from grader.evidence.limits import MAX_CELLS
from grader.exercise.blocks import with_attachments
from grader.submission.notebook import MAX_JSON_VALUES

MAX_MB = 50


@dataclass(frozen=True)
class SourceCell:
    number: int  # From 1, among all cells.
    kind: str
    text: str
    nbgrader: dict[str, Any]
    output: str  # The text that it printed and showed when it was last run.
    raised: bool


@dataclass(frozen=True)
class SourceNotebook:
    path: Path
    cells: list[SourceCell]
    metadata: dict[str, Any]


def read_source(path: Path) -> SourceNotebook:
    try:
        if path.stat().st_size > MAX_MB << 20:
            raise GraderError(f"{path}: it is over the limit of {MAX_MB} MB. Clear its outputs, and save it again.")
        content = path.read_bytes()
    except OSError as error:
        raise GraderError(f"{path}: {error.strerror}") from None
    if sum(map(content.count, b",[{")) > MAX_JSON_VALUES:
        raise GraderError(f"{path}: it holds too much output. Clear its outputs, and save it again.")
    try:
        notebook = json.loads(content)
        if len(notebook["cells"]) > MAX_CELLS:
            raise GraderError(f"{path}: it has more than {MAX_CELLS:,} cells.")
        cells = [_cell(number, cell) for number, cell in enumerate(notebook["cells"], 1)]
        metadata = dict(notebook.get("metadata", {}))
        language = str(metadata.get("kernelspec", {}).get("language") or "python")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise GraderError(f"{path}: this is not a notebook that can be read. Open it in Jupyter and save it.") from None
    if not language.lower().startswith("python"):
        raise GraderError(f"{path}: this notebook is in {language[:20]}, and only Python can be graded.")
    return SourceNotebook(path, cells, metadata)


def _cell(number: int, cell: dict[str, Any]) -> SourceCell:
    metadata, outputs = cell.get("metadata", {}), cell.get("outputs", [])
    text = with_attachments("".join(cell["source"]), cell.get("attachments") or {})
    texts = (
        "".join(each.get("text") or each.get("data", {}).get("text/plain", "")) for each in outputs if _is_shown(each)
    )
    raised = "raises-exception" in metadata.get("tags", ()) or any("ename" in each for each in outputs)
    output = "".join(each.removesuffix("\n") + "\n" for each in texts if each)
    text = text.replace("\r\n", "\n").encode(errors="replace").decode().strip("\n")
    return SourceCell(number, str(cell["cell_type"]), text, dict(metadata.get("nbgrader", {})), output, raised)


def _is_shown(output: dict[str, Any]) -> bool:
    return output.get("output_type") == "execute_result" or output.get("name") == "stdout"
