"""Ordinary pandas tables that print as a textbook's do. Anything worked out from one is plain pandas again."""

from html import escape
from math import isfinite, isnan
from typing import Any

import pandas as pd

_SMALLEST_P = 0.0001


def format_number(value: float) -> str:
    """Three decimals, or more where fewer than three significant digits would show."""
    if isnan(value):
        return ""
    if not isfinite(value) or value == 0 or 0.1 <= abs(value) < 1e12:
        return f"{value:.3f}"
    return f"{value:#.3g}"


def _format_cell(value: Any, column: str) -> str:
    if isnan(value):
        return ""
    if column in ("df", "n", "missing", "parameters"):
        return f"{value:.0f}"
    if column == "p":
        return f"<{_SMALLEST_P}" if value < _SMALLEST_P else f"{value:.4f}"
    return f"{value:.4f}" if column in ("PRE", "r_squared", "adj_r_squared") else format_number(value)


def _formatted(table: pd.DataFrame) -> pd.DataFrame:
    shown = pd.DataFrame(table).astype(object)
    for place, (name, column) in enumerate(table.items()):
        if pd.api.types.is_float_dtype(column):
            shown.iloc[:, place] = [_format_cell(value, str(name)) for value in column.astype(float)]
    return shown


class TitledTable(pd.DataFrame):
    _metadata = ["title", "note"]  # noqa: RUF012 - pandas' hook for attributes that are not columns
    title = ""
    note = ""

    def titled(self, title: str, note: str = "") -> "TitledTable":
        self.title, self.note = title, note
        return self

    def __repr__(self) -> str:
        body = _formatted(self).to_string(max_rows=pd.get_option("display.max_rows"))
        lines = "\n".join(line.rstrip() for line in body.splitlines())
        return "\n\n".join(filter(None, (self.title, lines, self.note)))

    def _repr_html_(self) -> str:
        title, note = (
            f"<p>{'<br>'.join(map(escape, text.splitlines()))}</p>" if text else "" for text in (self.title, self.note)
        )
        return title + _formatted(self).to_html(max_rows=pd.get_option("display.max_rows"), border=0) + note


class Row(pd.Series):
    """A Series that prints across the page."""

    def _as_table(self) -> TitledTable:
        return TitledTable([self.to_numpy()], index=["" if self.name is None else self.name], columns=self.index)

    def __repr__(self) -> str:
        return repr(self._as_table())

    def _repr_html_(self) -> str:
        return self._as_table()._repr_html_()
