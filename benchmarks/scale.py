"""How `grader grade` scales: the time for a large class against a tenth of it, and all its processes' peak memory.

Usage: python benchmarks/scale.py [--size 10000] [--jobs N] [--notebooks]
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from grader.exercise import read_exercise
from grader.resources import COURSE
from grader.submission.markers import released_cell

EXERCISE = COURSE / "pre.md"
ANSWERS = {
    "(SST - SSE) / SST": "passed",
    "SSE / SST": "failed",
    "1 - SSE / SST": "passed",
    "(SST - SSE) / (SST + {number} + 1)": "failed",  # No two alike, which is the class report's worst case.
}


def write_class(folder: Path, size: int, notebooks: bool) -> list[str]:
    """Write distinct submissions, half of them right, and return the status that each deserves."""
    question = read_exercise(EXERCISE).questions[0]
    answers = [list(ANSWERS)[number % len(ANSWERS)] for number in range(size)]
    folder.mkdir()
    for number, answer in enumerate(answers):
        source = f"attempt = {number}\n{question.starter}\n{answer.format(number=number)}\n"
        if notebooks:
            cells = [
                released_cell("prompt", question.prompt, question.id),
                released_cell("answer", source, question.id),
            ]
            source = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
        (folder / f"s{number}.{'ipynb' if notebooks else 'py'}").write_text(source, "utf-8")
    return [ANSWERS[answer] for answer in answers]


def tree_megabytes(pid: int) -> float:
    """Proportional set size, which counts a page that forked processes share only once."""
    total = 0.0
    with contextlib.suppress(OSError, IndexError):  # A process may end while it is being read.
        total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(tree_megabytes(int(child)) for child in children.read_text().split())
    return total


def measure(size: int, jobs: int | None, notebooks: bool) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        work, out = Path(scratch, "work"), Path(scratch, "out")
        deserved = write_class(work, size, notebooks)
        command = [sys.executable, "-c", "from grader.cli import main; main()", "grade", EXERCISE, work, "--out", out]
        start, peak = time.perf_counter(), 0.0
        with subprocess.Popen([*command, *(["--jobs", str(jobs)] if jobs else [])], stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                peak = max(peak, tree_megabytes(run.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.wait(0.2)
        seconds = time.perf_counter() - start
        rows = [] if run.returncode else (out / "results.jsonl").read_bytes().splitlines()
        if [json.loads(row)["status"] for row in rows] != deserved:
            sys.exit(f"The {size:,} submissions were not all graded as they deserve.")
    print(f"{size:>7,} submissions: {seconds:7.2f} s, {1000 * seconds / size:5.2f} ms each, peak {peak:.0f} MB")
    return seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--notebooks", action="store_true")
    options = parser.parse_args()
    small, _ = measure(options.size // 10, options.jobs, options.notebooks)
    large, peak = measure(options.size, options.jobs, options.notebooks)
    print(f"Ten times the class takes {large / small:.1f}x the time (limit 11x), in {peak:.0f} MB (limit 500 MB).")


if __name__ == "__main__":
    main()
