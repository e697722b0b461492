"""Where the table stands among a sheet's titles, notes and empty cells."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from grader.sheets.numbers import decimal_marks, read_number

SAMPLE_ROWS = 200  # The separator and the header are found from this many rows.
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def filled(row: Sequence[str]) -> list[int]:
    return [place for place, cell in enumerate(row) if cell]


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The row of column names: the first that is not a title. The cells come without padding."""
    used = {number: places for number, row in enumerate(rows) if (places := filled(row))}
    if not used:
        return None
    widest = max(reversed(used.values()), key=len)
    usual = Counter(map(tuple, list(used.values())[len(used) // 2 :])).most_common(1)[0][0]
    for number, places in used.items():
        # A row that fills the same columns as the data do is their header, unless it reads "Exported:, today".
        colons = {rows[number][place].endswith(":") for place in places}
        if tuple(places) == usual and len(places) > 1 and len(colons) == 1 and number == min(used):
            return number
        if not _is_title(rows[number][places[0]], places, widest):
            # Only names can follow a title. Otherwise the first row is the header, and is short of names.
            is_data = decimal_marks(rows[number][places[0]]) or number == max(used)
            return min(used) if is_data else number
    return min(used)


def _is_title(text: str, places: list[int], widest: list[int]) -> bool:
    if len(places) <= 2 and text.endswith(":") and not (len(places) == len(widest) > 2):
        return True
    if places == widest[-len(places) :] or len(places) == len(widest):  # R and pandas give row labels no name.
        return False
    return len(places) <= max(2, len(widest) // 2) or text.startswith("#")


def is_note(row: Sequence[str]) -> bool:
    """Whether a row under the table could be a remark such as "Source: ..."."""
    places = filled(row)
    return len(places) == 1 and not decimal_marks(row[places[0]])


def is_total(row: Sequence[str], above: Sequence[Sequence[str]]) -> bool:
    """Whether a row says that it is a total, and does add up some column."""
    label, *places = filled(row)
    if len(above) < 2 or not TOTAL.fullmatch(row[label]):
        return False
    return any(
        math.isclose(total, sum(read_number(cells[place]) or 0 for cells in above if place < len(cells)), rel_tol=1e-3)
        for place in places
        if (total := read_number(row[place]))
    )
