"""The notebook as its kernel has seen it: the last text of each cell that was run, and the question that it is under.

The saved file may be minutes old, or out of the kernel's reach, so it is not read.
"""

import contextlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from grader.evidence.requests import Source
from grader.exercise.analysis import names_bound, names_read
from grader.submission.markers import Marker, cell_id, first_line, is_sealed, without_self_check
from grader.worker.home import magics


@dataclass
class _Cell:
    source: str = ""
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    question: str | None = None
    is_settled: bool = False  # By its mark, or by a check that was asked for after it.
    is_throwaway: bool = False  # It failed, and nothing will tell us when it is corrected.

    def rewrite(self, source: str) -> None:
        self.source, self.is_throwaway = source, False
        with contextlib.suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            tree = magics.parse(source, "<cell>")
            self.reads, self.binds = names_read(tree), names_bound(tree)


class History:
    def __init__(self, questions: Sequence[str]) -> None:
        self._questions = list(questions)
        self._cells: dict[str, _Cell] = {}  # In the order in which to run them.
        self._answer_cells: dict[str, str] = {}  # Their names in `_cells`, by question.
        self._recent: list[_Cell] = []  # Run since the last answer or check.
        self._current: str | None = None  # The question that was answered last, until it is checked.
        self._latest_nameless: _Cell | None = None

    def watch(self, shell: Any) -> None:
        """`shell` is IPython's."""

        def before(info: Any) -> None:
            request = shell.get_parent() if hasattr(shell, "get_parent") else {}
            for id in (request or {}).get("metadata", {}).get("deletedCells", ()):
                self._cells.pop(id, None)
            self.add(info.raw_cell, getattr(info, "cell_id", None))

        def after(result: Any) -> None:
            if self._latest_nameless and result and not result.success:
                self._latest_nameless.is_throwaway = True

        for source in shell.history_manager.input_hist_raw:
            self.add(source)
        if not self._answer_cells:
            self._recent.clear()  # They stand above the first question.
        shell.events.register("pre_run_cell", before)
        shell.events.register("post_run_cell", after)

    def add(self, source: str, id: str | None = None) -> None:
        """`id` is the editor's name for the cell. Some editors give none."""
        self._latest_nameless = None
        heading = source.lstrip().partition("\n")[0].rstrip()
        if is_sealed(source, None) or not without_self_check(source).strip():
            self._cells.pop(id or "", None)
            return
        marked = self._marked(heading, id)
        is_setup = heading.startswith(first_line(Marker("setup")))
        name = id or (heading if marked or is_setup else source)
        cell = self._cells.setdefault(name, _Cell())
        cell.rewrite(without_self_check(source))
        if marked:
            if self._answer_cells.setdefault(marked, name) != name:  # It was first seen before its id was known.
                self._cells.pop(self._answer_cells[marked], None)
            self._answer_cells[marked] = name
            for recent in self._recent:
                recent.question = recent.question if recent.is_settled else self._current or marked
            cell.question, cell.is_settled = marked, True
            self._recent, self._current = [], marked
        elif is_setup:
            cell.is_settled = True
        else:
            self._forget_failures(cell)
            self._latest_nameless = None if id else cell
            self._recent += [] if name in self._answer_cells.values() else [cell]
        self._move_after_its_names(name)

    def cells_for(self, question: str | None) -> tuple[Source, ...]:
        """Up to and including that question's, or all."""
        for cell in self._recent:
            if not cell.is_settled or self._are_neighbours(cell.question, question):
                cell.question = question or self._current or self._questions[-1]
        self._recent, self._current = [], None
        for cell in self._cells.values():
            cell.is_settled |= question is not None and cell.question == question
        wanted = [None, *self._questions[: self._questions.index(question) + 1 if question else None]]
        return tuple(Source(cell.source, id) for id in wanted for cell in self._cells.values() if cell.question == id)

    def _marked(self, heading: str, id: str | None) -> str | None:
        for question in self._questions:
            marker = Marker("answer", question)
            if heading == first_line(marker) or id == cell_id(marker):
                first = self._answer_cells.get(question)
                is_copy = id and first in self._cells and first not in (id, heading)
                return None if is_copy else question
        return None

    def _are_neighbours(self, one: str | None, other: str | None) -> bool:
        """A cell between one question's check and the next one's answer could belong to either."""
        return bool(one and other and abs(self._questions.index(one) - self._questions.index(other)) == 1)

    def _forget_failures(self, keep: _Cell) -> None:
        self._cells = {name: cell for name, cell in self._cells.items() if cell is keep or not cell.is_throwaway}

    def _move_after_its_names(self, name: str) -> None:
        """A cell that was first run later may stand above this one, if this one needs it."""
        names, cells = list(self._cells), list(self._cells.values())
        place = names.index(name)
        lacking = cells[place].reads.difference(*(cell.binds for cell in cells[: place + 1]))
        last = max((n for n in range(place, len(cells)) if lacking & cells[n].binds), default=place)
        names.insert(last, names.pop(place))
        self._cells = {name: self._cells[name] for name in names}
