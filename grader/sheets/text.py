"""CSV and its relatives, kept so that a cell can be changed without touching any other byte."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path

from grader.errors import GraderError
from grader.sheets.layout import SAMPLE_ROWS, find_header

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*(?:\r\n|\r|\n)', re.IGNORECASE)
_ONE_VALUE = re.compile(r'[^,;|\t"]+|-?\d+,\d+|[^\d,;|\t@"]+, [^\d,;|\t@"]+')  # Such as 4,2 or Doe, Jane.
_SEPARATORS = "\t;,|"  # In a tie the comma loses to the first two, since it also turns up in numbers and names.


class TextGrid:
    def __init__(self, path: Path, content: bytes) -> None:
        self.path, self.encoding = path, json.detect_encoding(content)  # UTF-8, or what a byte-order mark says.
        if b"\0" in content and self.encoding.startswith("utf-8"):
            raise GraderError(f"{path}: this is not a table that can be read. Save it as CSV UTF-8, or as .xlsx.")
        try:
            self.text = content.decode(self.encoding)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise GraderError(
                f"{path}, line {line}: this text is not UTF-8. Save it as CSV UTF-8, or as .xlsx."
            ) from None
        declared = _SEPARATOR_LINE.match(self.text)
        self._start = declared.end() if declared else 0
        self.separator = declared[1] if declared else self._find_separator()
        sample = list(islice(self._records(self.separator), SAMPLE_ROWS))
        self.sample = [[cell.strip() for cell in row] for row, _ in sample]
        self._sample_starts = [self._start, *(end for _, end in sample)]

    @cached_property
    def _parsed(self) -> tuple[list[list[str]], list[int]]:
        rows, starts = [], [self._start]
        for row, end in self._records(self.separator):
            rows.append([cell.strip() for cell in row])
            starts.append(end)
        return rows, starts

    @property
    def rows(self) -> list[list[str]]:
        """Every row, without padding."""
        rows, starts = self._parsed
        last = self.text[starts[-2] :] if rows else ""
        if last.count('"') % 2 and _LINE.fullmatch(last) is None:
            raise self._open_quote(starts[-2])
        return rows

    def start(self, row: int) -> int:
        """Where a row begins in `text`."""
        return self._sample_starts[row] if row < len(self._sample_starts) else self._parsed[1][row]

    def place(self, row: int) -> str:
        return self._place_at(self.start(row))

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, errors="replace")

    def edited(self, changes: Mapping[int, Mapping[int, str | float]]) -> bytes:
        """The file with some cells changed, given by row and then column. A quoted cell stays quoted."""
        separator = re.escape(self.separator)
        field = re.compile(rf'{separator}( *"(?:[^"]|"")*"[^{separator}]*|[^{separator}]*)')
        parts, done = [], 0
        for row, cells in sorted(changes.items()):
            record = self.text[self.start(row) : self.start(row + 1)].rstrip("\r\n")
            fields = field.findall(self.separator + record)
            fields += [""] * (max(cells) + 1 - len(fields))
            for column, value in cells.items():
                text = str(value)
                if fields[column].lstrip().startswith('"') or re.search(rf'["\r\n{separator}]', text):
                    text = '"' + text.replace('"', '""') + '"'
                fields[column] = text
            parts += [self.text[done : self.start(row)], self.separator.join(fields)]
            done = self.start(row) + len(record)
        return self.encode("".join([*parts, self.text[done:]]))

    def _records(self, separator: str) -> Iterator[tuple[list[str], int]]:
        """Each row, and where it ends."""
        start = end = self._start

        def lines() -> Iterator[str]:
            nonlocal end
            for line in _LINE.finditer(self.text, self._start):
                end = line.end()
                yield line[0]

        try:
            for row in csv.reader(lines(), delimiter=separator, skipinitialspace=separator != " "):
                yield row, end
                start = end
        except csv.Error:  # A cell outgrew the csv module's limit.
            raise self._open_quote(start) from None

    def _find_separator(self) -> str:
        """The one that splits the most rows into the same number of cells."""
        lines = [line[0].strip() for line in islice(_LINE.finditer(self.text), SAMPLE_ROWS) if line[0].strip()]
        if lines and "," not in lines[0] and all(map(_ONE_VALUE.fullmatch, lines)):
            return ";"  # A single column, whose commas belong to its values.
        scores = {separator: self._agreement(separator) for separator in _SEPARATORS}
        best = max(scores, key=lambda separator: scores[separator])
        return best if any(scores[best]) else ","

    def _agreement(self, separator: str) -> tuple[bool, int]:
        """Whether all rows have one width, and how many have the usual one. None count unless a table results."""
        try:
            rows = [[cell.strip() for cell in row] for row, _ in islice(self._records(separator), SAMPLE_ROWS) if row]
        except GraderError:
            return False, 0
        header = find_header(rows)
        if header is None or len(rows[header]) < 2:
            return False, 0
        widths = Counter(len(row) for row in rows[header:] if any(row))
        unsplit = widths.pop(1, 0)
        agreeing = max(widths.values())
        return len(set(map(len, rows))) == 1, agreeing if agreeing > unsplit else 0

    def _place_at(self, offset: int) -> str:
        return f"{self.path}, line {1 + sum(1 for _ in _LINE.finditer(self.text, 0, offset))}"

    def _open_quote(self, offset: int) -> GraderError:
        return GraderError(f'{self._place_at(offset)}: a cell opens with " and is never closed. Close or remove it.')
