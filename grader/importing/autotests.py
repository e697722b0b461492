"""nbgrader's `### AUTOTEST x` lines say that `x` must equal the solution's. Here they become plain assertions."""

import ast
import itertools
import re
from pathlib import Path

from grader.evidence.requests import Plan, Source
from grader.evidence.values import Text
from grader.exercise.spec import Exercise
from grader.importing.source import SourceNotebook
from grader.runner.prepared import PreparedExercise
from grader.runner.runner import Runner
from grader.sandbox import Sandbox

_AUTOTEST = re.compile(r"^([ \t]*)#+ *(?:HASHED )?AUTOTEST +(.+)$", re.MULTILINE)
_SHOWN = re.compile(r"^<autotest (\d+)>(.*)$", re.MULTILINE)
_SECONDS = 120


def expand_autotests(notebook: SourceNotebook, files: dict[str, Path], lost: list[str]) -> dict[int, str]:
    """The new text of each cell that has such lines, by its number. This runs the source, in the sandbox."""
    cells = [cell for cell in notebook.cells if cell.kind == "code"]
    if not any(_AUTOTEST.search(cell.text) for cell in cells):
        return {}
    asked, answered = itertools.count(), itertools.count()

    def ask(line: re.Match[str]) -> str:
        return "\n".join(
            f"{line[1]}print('<autotest {next(asked)}>' + repr(repr(({each}))))" for each in _expressions(line)
        )

    values = _values(notebook.path, files, tuple(Source(_AUTOTEST.sub(ask, cell.text)) for cell in cells))

    def answer(line: re.Match[str]) -> str:
        assertions = []
        for expression in _expressions(line):
            shown = values.get(next(answered), [])
            if len(set(shown)) == 1 and " at 0x" not in shown[0]:
                assertions.append(line[1] + _assertion(expression, shown[0]))
            else:
                lost.append(
                    f"`AUTOTEST {expression}`: the solution gives no one value for it that can be written down."
                )
        return "\n".join(assertions) or f"{line[1]}pass"

    return {cell.number: _AUTOTEST.sub(answer, cell.text) for cell in cells if _AUTOTEST.search(cell.text)}


def _expressions(line: re.Match[str]) -> list[str]:
    return [each.strip() for each in line[2].split(";") if each.strip()]


def _values(path: Path, files: dict[str, Path], cells: tuple[Source, ...]) -> dict[int, list[str]]:
    with Sandbox(allow_unconfined=True) as sandbox:
        prepared = PreparedExercise.of(Exercise(path.stem, path, "", (), timeout=_SECONDS, files=files), sandbox)
        seen = Runner(prepared, cells, Plan(output=True)).run().evidence.seen
    values: dict[int, list[str]] = {}
    for number, shown in _SHOWN.findall("".join(each.value.value for each in seen if isinstance(each.value, Text))):
        if isinstance(text := _literal(shown), str):
            values.setdefault(int(number), []).append(text)
    return values


def _assertion(expression: str, shown: str) -> str:
    """As in nbgrader, a float counts to two decimal places."""
    value = _literal(re.sub(r"^np\.\w+\((.*)\)$|^np\.(True|False)_$", r"\1\2", shown))
    if isinstance(value, float):
        return f"assert round({expression}, 2) == {round(value, 2)}"
    return f"assert repr({expression}) == {shown!r}" if value is ... else f"assert ({expression}) == {value!r}"


def _literal(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError):
        return ...
