"""Reading a dataset and making its twin, each as a multiple of `pd.read_csv` on the same file.

python benchmarks/datasets.py [ROWS ...]
"""

import sys
import tempfile
import timeit
from pathlib import Path

import pandas as pd

from grader.data.builtin import BUILTIN
from grader.data.tables import read_table
from grader.data.twins import alter


def measure(rows: int, folder: Path) -> None:
    frame = pd.read_csv(BUILTIN["penguins"]).sample(rows, replace=True, random_state=0, ignore_index=True)
    clean, european, untidy = folder / "clean.csv", folder / "european.csv", folder / "untidy.csv"
    frame.to_csv(clean, index=False)
    frame.to_csv(european, index=False, sep=";", decimal=",")
    untidy.write_text(clean.read_text().replace(",", " , "))
    table = read_table(clean)
    jobs = {
        "pd.read_csv": lambda: pd.read_csv(clean),
        "clean": lambda: read_table(clean),
        "decimal commas": lambda: read_table(european),
        "padded": lambda: read_table(untidy),
        "twin": lambda: alter({"data": frame}, 1, drop_rows=True),
        "twin's file": lambda: table.file_bytes(frame),
    }
    seconds = {name: min(timeit.repeat(job, number=1, repeat=3)) for name, job in jobs.items()}
    base = seconds.pop("pd.read_csv")
    ratios = ", ".join(f"{name} {taken / base:.1f}x" for name, taken in seconds.items())
    print(f"{rows} rows (pd.read_csv {base * 1000:.1f} ms): {ratios}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for count in [int(argument) for argument in sys.argv[1:]] or [333, 100_000, 1_000_000]:
            measure(count, Path(scratch))
