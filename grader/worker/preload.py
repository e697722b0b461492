"""Work that is done once before forking, so that no submission pays for it.

A forked child pays for each page that it writes to, and Python writes to whatever it runs for the first time.
"""

import contextlib
import importlib
import mmap
import sys

import msgspec
import numpy as np
import pandas as pd

from grader.evidence import wire
from grader.evidence.requests import Plan, Run, Source
from grader.worker import child, models, plots
from grader.worker.world import World, Worlds

_REHEARSAL = """
import numpy as np
def scaled(x):
    return 1.5 + 2.5 * x
column = scaled(table["x"])
total = ((column - column.mean()) ** 2).sum() + np.sum((table["x"] - column) / len(column))
print(f"{total:.2f}", total)
(total - 1) / total
"""
_STATS_REHEARSAL = """
from grader.stats import mean, sse
sse(column, mean(column)), sse(column, table["x"])
"""
_REHEARSALS = 10


def import_all(modules: tuple[str, ...]) -> None:
    for module in modules:
        with contextlib.suppress(ImportError):  # The code that imports it is told so, at its own line.
            importlib.import_module(module)
    models.watch_fits()
    if "matplotlib.pyplot" in modules:
        plots.warm_up()


def warm_up_pandas() -> None:
    """Triggers the imports and buffers that pandas and BLAS put off until their first use."""
    np.polyfit(np.arange(9.0), np.arange(9.0), 1)
    repr(pd.DataFrame({"x": [1.0, 2.0], "group": ["a", "b"]}).groupby("group")["x"].mean())


def warm_up_worker(worlds: Worlds, progress: mmap.mmap) -> None:
    """Runs some lines of our own through the whole path."""
    table = pd.DataFrame({"x": [1.0, 2.0, 4.0], "group": ["a", "b", "a"]})
    rehearsal = World({"table": table}, {}, worlds.ready[0].folder, ())
    source = _REHEARSAL + _STATS_REHEARSAL * ("grader.stats" in sys.modules) + "missing"
    request = msgspec.msgpack.encode(Run((Source(source),), Plan(("total",), answers=True, operators=("/",))))
    stdout = sys.stdout
    for _ in range(_REHEARSALS):
        wire.frame(child.Child(lambda variant: rehearsal, progress).perform(request))
    sys.stdout = stdout
    progress[:] = bytes(wire.PROGRESS_BYTES)
