"""Grades a long stream of mixed submissions, one in a hundred misbehaving, and watches for anything that grows.

Usage: python benchmarks/soak.py [--size 100000]
"""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import ENDINGS
from scale import tree_megabytes

import grader
from grader.resources import COURSE
from grader.sandbox import Sandbox
from grader.sandbox.cores import usable_cores

MISBEHAVING = [
    "while True:\n    pass",
    "np.ones(10**10)",
    "while True:\n    print('x' * 100)",
    "import os\nos._exit(0)",
    "import ctypes\nctypes.string_at(0)",
    "import os\nos.fork()",
    "import itertools\nfor n in itertools.count():\n    open(f'f{n}', 'w').close()",
    "penguins[:3].to_csv('penguins.csv')",
    "rows = []\nwhile True:\n    rows.append(bytearray(10**7))",
    "import threading, time\nthreading.Thread(target=time.sleep, args=(99,)).start()",
]
HONEST = [*ENDINGS, ("0.762092154937311", "failed"), ("SST = sse(Y, attempt)\n1 - SSE / SST", "failed")]


def processes(scratch: str) -> int:
    return sum(scratch.encode() in _read(path) for path in Path("/proc").glob("[0-9]*/cmdline"))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    size, wrong, start = parser.parse_args().size, 0, time.perf_counter()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        path = Path(home, "pre.md")
        path.write_text(
            (COURSE / "pre.md").read_text("utf-8").replace("---\n", "---\ntimeout: 0.2\nmemory: 100\n", 1), "utf-8"
        )
        with Sandbox() as sandbox, ThreadPoolExecutor(usable_cores()) as pool:
            exercise = grader.load(path, sandbox=sandbox)
            starter = exercise.exercise.questions[0].starter

            def is_misjudged(number: int) -> bool:
                ending, status = HONEST[number % len(HONEST)]
                if number % 100 == 99:
                    ending, status = MISBEHAVING[number // 100 % len(MISBEHAVING)], "failed"
                return exercise.grade(f"attempt = {number}\n{starter}\n{ending}\n").status != status

            for done in range(size // 10, size + 1, size // 10):
                wrong += sum(pool.map(is_misjudged, range(done - size // 10, done)))
                time.sleep(0.5)  # For the fork servers to tidy up after the last ones.
                print(
                    f"{done:>7,} graded, {wrong} misjudged, {tree_megabytes(os.getpid()):.0f} MB, "
                    f"{len(list(Path('/proc/self/fd').iterdir()))} descriptors, {processes(scratch)} processes, "
                    f"{len(list(Path(scratch).rglob('*')))} temporary files, {time.perf_counter() - start:.0f} s",
                    flush=True,
                )
        left = processes(scratch) + len(list(Path(scratch).iterdir()))
    print(f"Left behind at the end: {left}")
    sys.exit(bool(wrong or left))


if __name__ == "__main__":
    main()
