"""Work that is done once before forking, so that no submission pays for it.

A forked child pays for each page that it writes to, and Python writes to whatever it runs for the first time.
"""

import contextlib
import importlib
import io
import mmap
import os
import sys

import msgspec
import numpy as np
import pandas as pd

from grader.data.builtin import BUILTIN
from grader.data.tables import read_table
from grader.evidence import wire
from grader.evidence.requests import Plan, Run, Source
from grader.worker import child, plots
from grader.worker.run_data import RunData

_REHEARSAL = """
import numpy as np
from grader.stats import mean, sse
def scaled(x):
    return 1.5 + 2.5 * x
column = scaled(table["x"])
total = ((column - column.mean()) ** 2).sum() + np.sum((table["x"] - column) / len(column))
print(f"{total:.2f}", total)
(total - 1) / total
sse(column, mean(column)), sse(column, table["x"])
missing
"""
_REHEARSALS = 10


def import_all(modules: tuple[str, ...]) -> None:
    for module in modules:
        with contextlib.suppress(ImportError):  # The code that imports it is told so, at its own line.
            importlib.import_module(module)
    if "matplotlib.pyplot" in modules:
        plots.warm_up()


def warm_up_pandas() -> None:
    """Triggers the imports and buffers that pandas and BLAS put off until their first use."""
    np.polyfit(np.arange(9.0), np.arange(9.0), 1)
    read_table(BUILTIN["penguins"])
    importlib.import_module("grader.stats")  # A branch for it would make each fork dearer than it does itself.


def rehearse() -> None:
    """Runs some lines of our own through the whole path."""
    table = pd.read_csv(io.StringIO("group,x,n\n" + "a,1.5,1\nb,2.5,2\n" * 100))
    data = RunData({"table": table}, {}, os.sep, ())
    request = msgspec.msgpack.encode(
        Run(
            (Source(_REHEARSAL),),
            Plan(("total",), answers=True, operators=("/",)),
            reports_facts=True,
            only_computes=True,
        )
    )
    with contextlib.redirect_stdout(sys.stdout), mmap.mmap(-1, wire.PROGRESS_BYTES) as progress:
        for _ in range(_REHEARSALS):
            wire.frame(child.Child(lambda version: data, progress).perform(request))
