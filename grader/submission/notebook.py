"""A notebook file, reduced to its cells. Outputs, the kernel's name and anything that fails the schema are ignored."""

import json
import re
import warnings
from typing import Any, NamedTuple

from grader.evidence.limits import MAX_CELLS
from grader.submission.errors import SubmissionError

MAX_JSON_VALUES = 3_000_000  # Parsed, each takes up to 70 bytes.

# NULs and high bytes are a byte-order mark, or UTF-16, which `json` reads.
_OPENS_OBJECT = re.compile(rb'[\s\x00\xef\xbb\xbf\xfe\xff]*\{[\s\x00]*"')
_NOTEBOOK_KEY = re.compile(rb'"(?:cells|nbformat|worksheets)"\s*:')


class RawCell(NamedTuple):
    kind: str  # "code", "markdown" or "raw".
    source: str
    id: str
    marks: dict[str, Any]  # Our entry in its metadata.
    nbgrader: dict[str, Any]


def looks_like_notebook(content: bytes) -> bool:
    return bool(_OPENS_OBJECT.match(content) and _NOTEBOOK_KEY.search(content))


def read_cells(content: bytes, name: str) -> list[RawCell]:
    damaged = SubmissionError("unreadable", "damaged_notebook", name=name)
    if len(content) > MAX_JSON_VALUES and sum(map(content.count, b",[{")) > MAX_JSON_VALUES:
        raise SubmissionError("unreadable", "too_much_output", name=name)
    try:
        notebook = json.loads(content, strict=False)
        cells = _upgraded_cells(notebook) if "worksheets" in notebook else notebook["cells"]
    except Exception:  # nbformat answers a malformed file with whichever exception it runs into.
        raise damaged from None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise damaged
    if len(cells) > MAX_CELLS:
        raise SubmissionError("unreadable", "too_many_cells", name=name, limit=MAX_CELLS)
    return [_raw_cell(cell) for cell in cells]


def _upgraded_cells(notebook: dict[str, Any]) -> Any:
    """Importing nbformat costs as much as grading dozens of notebooks, so only the old formats pay for it."""
    import nbformat

    for sheet in notebook["worksheets"]:
        for cell in sheet.setdefault("cells", []):
            cell.get("outputs", []).clear()
    with warnings.catch_warnings(action="ignore"):
        return nbformat.convert(nbformat.reader.reads(json.dumps(notebook)), 4)["cells"]  # type: ignore[no-untyped-call]


def _raw_cell(cell: dict[str, Any]) -> RawCell:
    source = cell.get("source")
    text = "".join(map(str, source)) if isinstance(source, list) else "" if source is None else str(source)
    if not text.isascii():
        text = text.encode(errors="replace").decode()  # JSON can spell half an emoji, which no file can hold.
    metadata = _mapping(cell.get("metadata"))
    identifier = metadata.get("id") or cell.get("id")  # Colab keeps ids in the metadata.
    marks = (_mapping(metadata.get(tool)) for tool in ("grader", "nbgrader"))
    return RawCell(str(cell.get("cell_type")), text.replace("\r\n", "\n"), str(identifier), *marks)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
