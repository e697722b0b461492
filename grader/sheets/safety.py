"""Keeps users' text from running as a formula when a spreadsheet opens a CSV of ours."""

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # East Asian versions of Excel accept the full-width signs too.


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if it could be taken for a formula. Numbers should not be passed through this."""
    return f"'{cell}" if cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS) else cell
