"""Everything that running code shows: bare expressions, `print`, `display` and standard output."""

import ast
import builtins
import io
import sys
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from grader.evidence import values as v
from grader.evidence.record import Display, Kind, Site
from grader.evidence.requests import Plan
from grader.worker.capture import clean
from grader.worker.printed import Shown, Transcript
from grader.worker.syntax import call_hook, cell_of

FORMATTED = "@formatted"
MAX_OUTPUT = 100_000  # Characters kept from one run. Printing more costs nothing but the time.
_FIRST_KEPT, _LAST_KEPT = 40, 10  # Of the things that one statement shows.
_TABLE_ROWS, _TABLE_COLUMNS = 20, 20
_IMMUTABLE = (str, float, int, np.generic)
_print = builtins.print


class _Call(NamedTuple):
    """One call of `print` or its kin. Text and numbers are kept as they are, and anything else is recorded at once."""

    kind: Kind
    filename: str
    line: int
    values: list[object]
    separator: str = " "
    end: str = "\n"


class OutputRecorder(io.TextIOBase):
    """Stands in for `sys.stdout`."""

    encoding = "utf-8"

    def __init__(self, plan: Plan, capture: Callable[[object], v.Value], show_plot: Callable[[object], bool]) -> None:
        self._plan, self._capture, self._show_plot = plan, capture, show_plot
        self._keeps_text = plan.output or plan.display or bool(plan.probes)
        self._first: list[_Call] = []
        self._last: deque[_Call] = deque(maxlen=_LAST_KEPT)
        self._transcript = Transcript()
        self._text: list[str] = []
        self._room = MAX_OUTPUT
        self.cell = 0
        self.displays: list[Display] = []

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stays open, whatever the code asks."""

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        caller = sys._getframe(1)
        if text.strip() and cell_of(caller.f_code.co_filename) is not None:
            self._keep(_Call("printed", caller.f_code.co_filename, caller.f_lineno, [text], end=""))
        self._add_text(text)
        return len(text)

    def print(self, *values: object, sep: Any = " ", end: Any = "\n", file: Any = None, flush: bool = False) -> None:
        if (file is not None and file is not self) or sys.stdout is not self:
            return _print(*values, sep=sep, end=end, file=file, flush=flush)
        caller = sys._getframe(1)
        sep, end = " " if sep is None else sep, "\n" if end is None else end
        call = _Call("printed", caller.f_code.co_filename, caller.f_lineno, [], str(sep), str(end))
        texts = [str(value) for value in values if self._note(call, value) and self._is_read(value)]
        self._keep(call)
        if self._keeps_text:
            self._add_text(sep.join(texts) + end)
        return None

    def display(self, *values: object, **options: object) -> None:
        caller = sys._getframe(1)
        for value in values:
            self.show(
                getattr(value, "data", value) if _is_rich_text(value) else value,
                caller.f_code.co_filename,
                caller.f_lineno,
                "printed",
            )

    def show(self, value: Any, filename: str, line: int, kind: Kind = "value", unpack: bool = False) -> None:
        if value is None or value is ... or not self._note_all(kind, filename, line, [value]):
            return
        if unpack:
            self._note_all("printed", filename, line, value)
        if self._plan.display and isinstance(value, pd.DataFrame) and type(value) is pd.DataFrame:
            self._add_table(value)
        elif self._keeps_text:
            self._add_text(f"{value}\n" if isinstance(value, np.generic) else f"{value!r}\n")

    def formatted(self, value: object) -> object:
        """A table that is printed as text is shown as much as one that is printed by itself."""
        if not isinstance(value, _IMMUTABLE):
            caller = sys._getframe(1)
            self._note_all("printed", caller.f_code.co_filename, caller.f_lineno, [value])
        return value

    def take_shown(self, fallback: Site, literals: Callable[[], list[str]]) -> list[Shown]:
        """What was shown since the last call, with the numbers read out of text."""
        calls, transcript = [*self._first, *self._last], self._transcript
        self.discard_shown()
        for call in calls:
            cell = cell_of(call.filename)
            site = fallback if cell is None or cell < 0 else (cell, call.line, 0)
            for place, held in enumerate(call.values, 1):
                value = held[0] if isinstance(held, list) else self._capture(held)
                if call.kind == "value" or not isinstance(value, v.Text):
                    transcript.add_value(call.kind, site, value)
                if isinstance(value, v.Text):
                    transcript.add_text(site, value.value, literals())
                transcript.add_words(clean(call.separator if place < len(call.values) else call.end))
        return transcript.take() if calls else []

    def discard_shown(self) -> None:
        self._first.clear()
        self._last.clear()

    def take_text(self) -> str:
        text, self._text = clean("".join(self._text)), []
        if text and self._plan.display:
            self.displays.append(Display("text", self.cell, text))
        return text

    def add_figure(self, png: bytes) -> None:
        self.take_text()
        self.displays.append(Display("figure", self.cell, png=png))

    def make_room(self) -> None:
        """Lets a probe's output be kept, however much was printed before it."""
        self._room = MAX_OUTPUT

    def _note_all(self, kind: Kind, filename: str, line: int, values: Iterable[object]) -> bool:
        call = _Call(kind, filename, line, [])
        noted = [self._note(call, value) for value in values]
        self._keep(call)
        return all(noted)

    def _note(self, call: _Call, value: object) -> bool:
        """False for a plot, which is recorded by what it draws."""
        if not isinstance(value, _IMMUTABLE) and self._show_plot(value):
            return False
        if self._plan.answers and value is not None and len(call.values) < _FIRST_KEPT:
            call.values.append(value if isinstance(value, _IMMUTABLE) else [self._capture(value)])
        return True

    def _is_read(self, value: object) -> bool:
        """Whether to make a value's text: a table's is slow, but the student's own `__str__` may raise or print."""
        return self._keeps_text or type(value).__module__ == "__main__"

    def _keep(self, call: _Call) -> None:
        if call.values:
            (self._first if len(self._first) < _FIRST_KEPT else self._last).append(call)

    def _add_text(self, text: str) -> None:
        if self._keeps_text and self._room > 0:
            self._text.append(text if len(text) < self._room else text[: self._room] + "\n...\n")
            self._room -= len(text)

    def _add_table(self, table: pd.DataFrame) -> None:
        self.take_text()
        part = table.iloc[:_TABLE_ROWS, :_TABLE_COLUMNS]
        rows = [(part.index.name or "", *part.columns), *part.itertuples(name=None)]
        caption = "" if part.shape == table.shape else "{} \u00d7 {}".format(*table.shape)
        cells = tuple(tuple(clean(f"{x:.6g}" if isinstance(x, float) else str(x))[:200] for x in row) for row in rows)
        self._room -= sum(len(cell) + 1 for row in cells for cell in row)
        if self._room > 0:
            self.displays.append(Display("table", self.cell, caption, cells))


def _is_rich_text(value: object) -> bool:
    return type(value).__module__.startswith("IPython.")


def watch_printed_text(statement: ast.stmt) -> None:
    """Passes whatever a `print` turns into text on its way through `OutputRecorder.formatted`."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    texts = list(call.args) if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "print" else []
    while texts:
        match text := texts.pop():
            case ast.JoinedStr(parts):
                texts += parts
            case ast.BinOp(left, ast.Add(), right):
                texts += [left, right]
            case ast.FormattedValue(value, _, None):
                texts.append(value)
                text.value = call_hook(FORMATTED, value)
            case ast.Call(ast.Attribute(table, "to_string" | "to_markdown") as method, [], options):
                if all(option.arg not in ("columns", "max_rows", "max_cols") for option in options):
                    method.value = call_hook(FORMATTED, table)
            case ast.Call(ast.Name("str") | ast.Attribute(ast.Constant(str()), "format"), values):
                text.args = [each if isinstance(each, ast.Starred) else call_hook(FORMATTED, each) for each in values]
