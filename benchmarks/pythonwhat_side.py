"""Prints pythonwhat's verdicts on a folder of PRE scripts, in its fastest mode that gives each student a process.

It runs in pythonwhat's own environment: python pythonwhat_side.py PENGUINS_CSV FOLDER
"""

import json
import os
import sys
from pathlib import Path

os.environ["PYTHONWHAT_V2_ONLY"] = "1"

import pandas as pd  # noqa: F401 (imported before forking, as peers' users are advised to)
from pythonwhat.local import run_single_process
from pythonwhat.test_exercise import test_exercise

SETUP = f"""
import numpy as np
import pandas as pd
penguins = pd.read_csv({sys.argv[1]!r})
Y, X = penguins["body_mass_kg"], penguins["flipper_length_m"]
def mean(x):
    return x.mean()
def sse(actual, predicted):
    return ((actual - predicted) ** 2).sum()
"""
SOLUTION = """
def best_function(X):
    return -5.872 + 50.153 * X
SSE = sse(Y, best_function(X))
SST = sse(Y, mean(Y))
PRE = (SST - SSE) / SST
"""
CHECKS = """
for name in ("SSE", "SST", "PRE"):
    Ex().check_object(name).has_equal_value(func=lambda a, b: bool(abs(a - b) <= 1e-6 * abs(b)))
"""


def main() -> None:
    solution, _, _ = run_single_process(SETUP, SOLUTION, mode="simple")
    verdicts = {}
    for path in Path(sys.argv[2]).iterdir():
        code = path.read_text()
        student, output, error = run_single_process(SETUP, code, mode="simple")
        result = test_exercise(CHECKS, code, SOLUTION, SETUP, student, solution, output, "NormalExercise", error)
        student.kill()
        verdicts[path.stem] = "passed" if result["correct"] else "failed"
    solution.kill()
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main()
