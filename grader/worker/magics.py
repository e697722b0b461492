"""IPython's syntax, turned into Python line for line, so that errors keep their line numbers.

Only a line that the parser rejects is touched, so strings and the `%` operator are safe.
"""

import ast
import re
import textwrap

_CELL_MAGIC = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+).*")
_RUNS_ITS_BODY = {"time", "timeit", "capture", "prun", "python", "python3"}
_TIMED = re.compile(r"(\s*(?:[\w, ]+=\s*)?)%(?:timeit|time|prun)\s+(?:-[nr]\s*\d+\s+|-[a-z]\s+)*(\S.*)")
_COMMAND = re.compile(r"(\s*)((?:\w+\s*=\s*)?(?:!(?!=)|%%?[a-z])|(?:pip3?|conda|mamba) install\b).*")
_HELP = re.compile(r"(\s*)(?:\?\??[\w.]+|[\w.]+\?\??)\s*")
_SILENT = re.compile(r"\s*%(?:matplotlib|config|load_ext|reload_ext|autoreload|precision|xmode|whos?)\b")
_MAX_REWRITES = 200


def parse(source: str, filename: str, skipped: list[str]) -> ast.Module:
    """Parses a cell, adding what is left out to `skipped`."""
    try:
        return ast.parse(source, filename)
    except SyntaxError:
        lines = _without_cell_magic(source, skipped).split("\n")
    for _ in range(_MAX_REWRITES):
        try:
            return ast.parse("\n".join(lines), filename)
        except SyntaxError as error:
            number = (error.lineno or 0) - 1
            if not 0 <= number < len(lines) or (python := _as_python(lines[number], skipped)) is None:
                raise
            while lines[number].endswith("\\") and number + 1 < len(lines):
                lines[number], number = "", number + 1
            lines[number] = python
    return ast.parse("\n".join(lines), filename)


def _without_cell_magic(source: str, skipped: list[str]) -> str:
    if magic := _CELL_MAGIC.match(source):
        if magic[1] not in _RUNS_ITS_BODY:
            skipped.append(f"%%{magic[1]}")
            return ""
        source = "\n" * magic[0].count("\n") + source[magic.end() :]
    return textwrap.dedent(source)


def _as_python(line: str, skipped: list[str]) -> str | None:
    if timed := _TIMED.fullmatch(line):
        return timed[1] + timed[2]
    if command := _COMMAND.fullmatch(line):
        if not _SILENT.match(line):
            skipped.append(line.strip()[:80])
        return command[1] + "pass"
    if question := _HELP.fullmatch(line):
        return question[1] + "pass"
    return None


class Shell:
    """What `get_ipython()` gives to a notebook that was exported as a script."""

    def __init__(self, namespace: dict[str, object], skipped: list[str]) -> None:
        self._namespace, self._skipped = namespace, skipped

    def run_line_magic(self, name: str, line: str = "") -> None:
        exec(_as_python(f"%{name} {line}", self._skipped) or "", self._namespace)

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        exec(_without_cell_magic(f"%%{name}\n{body}", self._skipped), self._namespace)

    def system(self, command: str) -> None:
        _as_python(f"!{command}", self._skipped)
