"""The marks by which the cells of a released notebook are known when it is handed in.

Editors strip metadata, renumber ids, and students overwrite first lines, so each cell carries all three marks and any
one will do. Notebooks outlive releases: a change here must still read the old marks.
"""

import hashlib
import re
from typing import Any, Literal, NamedTuple

Role = Literal["setup", "prompt", "answer", "written", "check"]

VERSION = 1
SELF_CHECK = "self_check"  # A released line that mentions this name belongs to the notebook, not to the student.

_FIRST_LINES: dict[Role, str] = {
    "setup": "# Setup: run this cell first",
    "prompt": "<!-- The prompt of {} -->",
    "answer": "# Your answer to {}",
    "written": "**Your answer to {}:**",
    "check": "# Run this cell to check your work",
}
_SEAL = re.compile(r" \[([0-9a-f]{8})\]$")
_SELF_CHECK_LINE = re.compile(rf"^(?:from [\w.]+ import .*|import .*)?\b{SELF_CHECK}\b[^\r\n]*", re.MULTILINE)
_OTTER_LINE = re.compile(
    r"^(?:import otter[ \t]*$"
    r"|(?:grader *= *otter\.Notebook|grader\.(?:check|check_all|export|to_pdf))\([^()]{0,500}\))",
    re.MULTILINE,
)


class Marker(NamedTuple):
    role: Role
    question: str | None = None


def released_cell(role: Role, source: str = "", question: str | None = None) -> dict[str, Any]:
    """A marked cell in nbformat 4.5. A notebook has at most one for each role and question."""
    marker = Marker(role, question)
    heading = first_line(marker)
    marks: dict[str, Any] = {"version": VERSION, "role": role, "question": question}
    if role in ("setup", "check"):
        marks["seal"] = _seal(source)
        heading += f" [{marks['seal']}]"
    cell = {"id": cell_id(marker), "metadata": {"grader": marks}}
    if role in ("prompt", "written"):
        return {**cell, "cell_type": "markdown", "source": f"{heading}\n\n{source}"}
    return {**cell, "cell_type": "code", "source": f"{heading}\n{source}", "execution_count": None, "outputs": []}


def first_line(marker: Marker) -> str:
    return _FIRST_LINES[marker.role].format(marker.question)


def cell_id(marker: Marker) -> str:
    """nbformat wants it unique, and of at most 64 letters, digits, hyphens and underscores."""
    if not (name := marker.question):
        return f"grader-{marker.role}-all"
    is_usable = name != "all" and re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name)
    return f"grader-{marker.role}-{name if is_usable else _seal(name)}"


def is_sealed(source: str, seal: object) -> bool:
    """Whether a setup or check cell is as released, by the seal in its first line or the one from its metadata."""
    heading, _, rest = source.lstrip().partition("\n")
    if found := _SEAL.search(heading.rstrip()):
        return _seal(rest) == found[1]
    return seal is not None and _seal(source) == seal


def without_self_check(source: str) -> str:
    """The source with the self-check's lines left blank, so that the others keep their numbers."""
    return _SELF_CHECK_LINE.sub("", source) if SELF_CHECK in source else source


def without_otter(source: str) -> str:
    """The source with the lines that call Otter left blank. Otter is not here, and they are not the student's work."""
    is_otters = "otter" in source or "grader." in source
    return _OTTER_LINE.sub(lambda found: "\n" * found[0].count("\n"), source) if is_otters else source


def _seal(source: str) -> str:
    lines = (line.rstrip() for line in source.splitlines())
    return hashlib.sha256("\n".join(filter(None, lines)).encode(errors="replace")).hexdigest()[:8]
