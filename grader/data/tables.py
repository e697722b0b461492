"""A dataset's file as a DataFrame."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame

    def file_bytes(self, frame: pd.DataFrame) -> bytes:
        return frame.to_csv(index=False).encode()


def read_table(path: Path) -> Table:
    return Table(pd.read_csv(path))
