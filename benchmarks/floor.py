"""The floor: a student's code run bare in a fork of a warm process. It prints the median seconds a run.

features.py runs this in the sandbox's own environment, with JSON on standard input: datasets, setup, codes.
"""

import gc
import json
import os
import statistics
import sys
import time

sys.modules["pyarrow"] = None  # As in the sandbox, since it would double the cost of a fork.
import pandas as pd  # noqa: E402

del sys.modules["pyarrow"]


def main() -> None:
    job, report = json.load(sys.stdin), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    tables = {name: pd.read_csv(path) for name, path in job["datasets"].items()}
    exec(job["setup"] + job["codes"][0], {name: table.copy() for name, table in tables.items()})
    if plots := sys.modules.get("matplotlib.pyplot"):
        plots.close("all")
    gc.freeze()
    times = []
    for code in job["codes"]:
        start = time.perf_counter()
        if os.fork() == 0:
            exec(job["setup"] + code, tables)
            os._exit(0)
        if os.wait()[1]:
            sys.exit("The code failed.")
        times.append(time.perf_counter() - start)
    os.write(report, str(statistics.median(times)).encode())


if __name__ == "__main__":
    main()
