"""How a student's notebook loads each dataset, so that it holds the same table as the grader's."""

import contextlib
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from grader.data.tables import read_table

_READERS = {
    ".tsv": "read_table",
    ".xlsx": "read_excel",
    ".xlsm": "read_excel",
    ".parquet": "read_parquet",
    ".pq": "read_parquet",
}


@dataclass(frozen=True)
class Reading:
    """A call of one of pandas' readers."""

    function: str
    file_name: str
    content: bytes
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def call(self) -> str:
        arguments = [quoted(self.file_name), *(f"{name}={value!r}" for name, value in self.options.items())]
        return f"{self.function}({', '.join(arguments)})"


def quoted(text: str) -> str:
    """As a Python literal."""
    return repr(text) if '"' in text else f'"{repr(text)[1:-1]}"'


def find_reading(file_name: str, content: bytes) -> Reading | None:
    """A way for pandas alone to get the grader's table: from the file itself, else from a tidy copy of it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file_name).write_bytes(content)
        wanted = read_table(Path(folder, file_name)).frame
        for reading in _readings(file_name, content, wanted):
            path = Path(folder, reading.file_name)
            path.write_bytes(reading.content)
            # Each reader has its own ways to fail on a file that is not tidy.
            with contextlib.suppress(Exception), warnings.catch_warnings(action="error"):
                pd.testing.assert_frame_equal(
                    getattr(pd, reading.function)(path, **reading.options), wanted, check_exact=True
                )
                return reading
    return None


def _readings(file_name: str, content: bytes, frame: pd.DataFrame) -> Iterator[Reading]:
    yield Reading(_READERS.get(Path(file_name).suffix.lower(), "read_csv"), file_name, content)
    tidy = frame.to_csv(index=False, lineterminator="\n").encode()
    dates = [name for name, column in frame.items() if column.dtype.kind == "M"]
    options: dict[str, Any] = {"parse_dates": dates} if dates else {}
    # Not named as data: the sandbox has no such file, so a student who chose to read it would fail there.
    copy = f"{file_name}.for-setup"
    yield Reading("read_csv", copy, tidy, options)
    yield Reading("read_csv", copy, tidy, {**options, "float_precision": "round_trip"})
    with contextlib.suppress(ValueError, TypeError):  # Parquet cannot hold a column of mixed kinds.
        yield Reading("read_parquet", copy, frame.to_parquet())
