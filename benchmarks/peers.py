"""The rate of `grader grade` on the PRE exercise, beside pythonwhat's with a process a student, and on two cores.

Usage: python benchmarks/peers.py [--size 1000] [--rounds 9]

Submissions are distinct, and half are right. They assign PRE, since pythonwhat cannot grade a bare expression. We run
with confinement, twins, diagnosis and every output file. Each side grades a class and a tenth of it, and its rate comes
from the difference, which leaves out start-up. The first run installs pythonwhat in .venv-pythonwhat.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from itertools import repeat
from pathlib import Path

from grader.data.builtin import BUILTIN
from grader.exercise import read_exercise
from grader.resources import COURSE

HERE = Path(__file__).resolve().parent
PRE = COURSE / "pre.md"
ENDINGS = [
    ("PRE = (SST - SSE) / SST", "passed"),
    ("PRE = SSE / SST", "failed"),
    ("PRE = 1 - SSE / SST\nprint(PRE)", "passed"),
    ("PRE = SST - SSE / SST", "failed"),
    ("removed = SST - SSE\nPRE = removed / SST\nPRE", "passed"),
    ("PRE = (SST - SSE) / (SST + attempt + 1)", "failed"),
    ('PRE = (SST - SSE) / SST\nprint(f"PRE is {PRE:.3f}")', "passed"),
    ("PRE = (SST - SSe) / SST", "failed"),
]


def peer_python() -> Path:
    home = HERE.parent / ".venv-pythonwhat"
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        same = [f"{name}=={version(name)}" for name in ("numpy", "pandas")]
        subprocess.run([home / "bin/pip", "install", "--quiet", "pythonwhat==2.30.1", *same], check=True)
    return home / "bin/python"


def write_class(folder: Path, size: int) -> dict[str, str]:
    starter = read_exercise(PRE).questions[0].starter
    folder.mkdir()
    for number in range(size):
        (folder / f"s{number}.py").write_text(f"attempt = {number}\n{starter}\n{ENDINGS[number % len(ENDINGS)][0]}\n")
    return {f"s{number}": ENDINGS[number % len(ENDINGS)][1] for number in range(size)}


def seconds(side: str, cores: list[int], size: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        work, out = Path(scratch, "work"), Path(scratch, "out")
        deserved = write_class(work, size)
        command = [sys.executable, "-m", "grader", "grade", PRE, work, "--out", out]
        if side == "pythonwhat":
            command = [peer_python(), HERE / "pythonwhat_side.py", BUILTIN["penguins"], work]
        start = time.perf_counter()
        run = subprocess.run(["taskset", "-c", ",".join(map(str, cores)), *command], capture_output=True, check=True)
        taken = time.perf_counter() - start
        if side == "pythonwhat":
            verdicts = json.loads(run.stdout)
        else:
            rows = map(json.loads, (out / "results.jsonl").read_bytes().splitlines())
            verdicts = {row["student"]: row["status"] for row in rows}
    if verdicts != deserved:
        sys.exit(f"{side} gave a wrong verdict.")
    return taken


def milliseconds_each(side: str, copies: list[list[int]], size: int) -> float:
    """`copies` run at the same time, each on its own cores."""
    with ThreadPoolExecutor() as pool:
        large, small = (statistics.mean(pool.map(seconds, repeat(side), copies, repeat(n))) for n in (size, size // 10))
    return 1000 * (large - small) / (size - size // 10) / len(copies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    first, second = sorted(os.sched_getaffinity(0))[:2]
    sides = [("pythonwhat", [[first]], options.size // 4)]
    sides += [("grader", copies, options.size) for copies in ([[first]], [[first, second]], [[first], [second]])]
    rounds = [[milliseconds_each(*side) for side in sides] for _ in range(options.rounds)]
    peer, one, two, _ = map(statistics.median, zip(*rounds, strict=True))
    print(f"ms a submission: pythonwhat {peer:.2f}, grader {one:.2f} on one core and {two:.2f} on two")
    for name, slow, quick in (
        ("Our rate over pythonwhat's", 0, 1),
        ("Two cores over one", 1, 2),
        ("Two separate graders over one, which is what this machine allows", 1, 3),
    ):
        ratios = [times[slow] / times[quick] for times in rounds]  # Within a round, as a machine's speed drifts.
        print(f"{name}: median {statistics.median(ratios):.2f}x, from {min(ratios):.2f}x to {max(ratios):.2f}x")


if __name__ == "__main__":
    main()
