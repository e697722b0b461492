"""Times every kind of work through every interface, beside the floor: the same code run bare in a warm fork.

Usage: python benchmarks/features.py [--only NAME ...]

Submissions are distinct and right, so each runs at least twice: on the data and on its twin. "A run" divides the Python
API's time by the floor's and by the number of runs. Warm times are medians; the batch's comes from the difference
between two classes. `check` and `pytest` are whole commands from a cold start, and `pytest` verifies the exercise.
"""

import argparse
import compileall
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import httpx
import numpy as np
import pandas as pd
from scale import tree_megabytes

import grader
from grader.evidence.requests import Source
from grader.exercise import find_exercises, read_exercise
from grader.launch import worker_environment
from grader.release.folder import write_release
from grader.release.notebook import student_files
from grader.resources import COURSE, PACKAGE
from grader.sandbox import Sandbox
from grader.sandbox.session import Session
from grader.selfcheck.key import read_key
from grader.selfcheck.offline import Offline
from grader.submission import read_submission

HERE = Path(__file__).resolve().parent
GRADER = [sys.executable, "-m", "grader"]
TOKEN = "benchmark-token-for-loopback"
IMPORTS = "import numpy as np\nimport pandas as pd\n"
PLOTS = "import matplotlib.pyplot as plt\n"


@dataclass(frozen=True)
class Feature:
    solution: str
    answer: str
    count: int  # Submissions to time.
    rows: int = 500
    setup: str = ""
    options: str = ""
    check: str = ""


LOOP = "total = 0.0\nfor _ in range(2000):\n    for x in xs:\n        total = total + x / 7\ntotal"
FEATURES = {
    "scalar": Feature("d.y.var() / d.y.mean()", "d.y.std() ** 2 / np.mean(d.y)", 100),
    "small-table": Feature("d.groupby('g').y.mean()", "d.groupby('g')['y'].agg('mean')", 60),
    "million-rows-in": Feature("d.groupby('g').y.mean()", "d.groupby('g')['y'].agg('mean')", 8, 10**6),
    "million-rows-out": Feature(
        "out = d.assign(z=(d.y - d.y.mean()) / d.y.std())",
        "out = d.copy()\nout['z'] = (d.y - d.y.mean()) / d.y.std()",
        6,
        10**6,
        options="expect=out",
    ),
    "hot-loop": Feature(LOOP, LOOP, 8, setup="xs = d.x.tolist()\n"),
    "hot-loop-watched": Feature(
        LOOP,
        LOOP,
        8,
        setup="xs = d.x.tolist()\n",
        check="ex().check_operator('/').check_result().check_equal()\nex().check_answer()",
    ),
    "model": Feature(
        "smf.ols('y ~ x + g', d).fit()",
        "m = smf.ols('y ~ C(g) + x', data=d).fit()",
        20,
        setup="import statsmodels.formula.api as smf\n",
    ),
    "plot": Feature("plt.scatter(d.x, d.y)", "fig, ax = plt.subplots()\nax.scatter(d.x, d.y)", 20, setup=PLOTS),
    "large-plot": Feature("plt.hist(d.y, bins=30)", "plt.hist(d['y'], 30)", 8, 10**6, setup=PLOTS),
    "simulation": Feature(
        "means = [np.random.choice(y, len(y)).mean() for _ in range(1000)]",
        "rng = np.random.default_rng(attempt)\nmeans = [rng.choice(y, len(y)).mean() for _ in range(1000)]",
        12,
        setup="y = d.y.to_numpy()\n",
        options="expect=means",
    ),
}


def write_exercise(folder: Path, name: str) -> tuple[Path, list[list[str]]]:
    """The exercise, and each submission's answers."""
    if name == "ten-questions":
        path = folder / f"{name}.md"
        path.write_bytes((HERE / "data" / path.name).read_bytes())
        first, *rest = (question.solution.source for question in read_exercise(path).questions)
        return path, [[f"attempt = {number}\n{first}", *rest] for number in range(8)]
    feature, rng = FEATURES[name], np.random.default_rng()
    x = rng.normal(50, 10, feature.rows).round(2)
    table = pd.DataFrame(
        {"x": x, "y": (x / 2 + rng.normal(0, 3, len(x))).round(3), "g": rng.choice(list("abcd"), len(x))}
    )
    table.to_csv(folder / "d.csv", index=False)
    blocks = {"setup": IMPORTS + feature.setup, f"solution {feature.options}": feature.solution, "check": feature.check}
    text = "".join(f"```python {role}\n{code}\n```\n" for role, code in blocks.items() if code)
    (folder / f"{name}.md").write_text(f"---\ndatasets:\n  d: d.csv\n---\n{text}")
    return folder / f"{name}.md", [[f"attempt = {number}\n{feature.answer}"] for number in range(feature.count)]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def warm_median(action: Callable[[int], object], count: int) -> float:
    action(0)
    return statistics.median(seconds(lambda number=number: action(number)) for number in range(1, count))


def command(*words: object, status: int = 0) -> float:
    return seconds(lambda: must(subprocess.call(list(map(str, words)), stdout=subprocess.DEVNULL) == status))


def must(holds: bool) -> None:
    if not holds:
        sys.exit("A verdict was not the expected one.")


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[tuple[httpx.Client, int]]:
    with tempfile.TemporaryDirectory() as state:
        words = [*GRADER, "serve", folder, "--port", "0", "--state", state]
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, text=True, env={**os.environ, "GRADER_API_TOKEN": TOKEN}
        ) as server:
            try:
                url = next(line for line in server.stdout if "/join/" in line).split()[-1].split("/join/")[0]
                headers = {"Authorization": f"Bearer {TOKEN}"}
                with httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False) as client:
                    yield client, server.pid
            finally:
                server.terminate()


def post(client: httpx.Client, exercise: str, body: dict) -> None:
    must(client.post(f"/api/exercises/{exercise}/grade", json=body).json().get("status") == "passed")


def time_feature(name: str, folder: Path) -> dict[str, float]:
    path, answers = write_exercise(folder, name)
    count, times = len(answers), {}
    with Sandbox() as sandbox:
        loaded = grader.load(path, sandbox=sandbox)
        exercise, released = loaded.exercise, folder / ".released"
        job = {
            "datasets": {variable: str(data.path) for variable, data in exercise.datasets.items()},
            "setup": "".join(code.source for code in exercise.setup),
            "codes": ["\n".join(cells) for cells in answers],
        }
        floor = subprocess.run(
            [sys.executable, HERE / "floor.py"],
            input=json.dumps(job),
            env=worker_environment(),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        times["floor"] = float(floor.stdout)
        write_release(exercise, released, student_files(loaded, None))
        notebooks = [fill(json.loads((released / f"{name}.ipynb").read_bytes()), cells) for cells in answers]
        work = [read_submission(json.dumps(each).encode(), "answer.ipynb", exercise) for each in notebooks]
        times["python"] = warm_median(lambda number: must(loaded.grade(work[number]).status == "passed"), count)
        with mock.patch.object(Session, "run", autospec=True, side_effect=Session.run) as run:
            for submission in work:
                loaded.grade(submission)
        times["runs"] = run.call_count / count
        offline = Offline(read_key(released / f"{name}.selfcheck"), released, sandbox)
        cells = [tuple(Source(cell.source, cell.question) for cell in each.cells) for each in work]
        times["self-check"] = warm_median(lambda number: offline.check(cells[number]), count)
    for size in (count // 4, 2 * count):
        (folder / f".class-{size}").mkdir()
        for number in range(size):
            (folder / f".class-{size}/s{number}.ipynb").write_text(json.dumps(notebooks[number % count]))
    small, large = (
        command(*GRADER, "grade", path, folder / f".class-{size}", "--out", folder / f".out-{size}", "--jobs", 1)
        for size in (count // 4, 2 * count)
    )
    times["grade"] = (large - small) / (2 * count - count // 4)
    with serving(folder) as (client, _):
        times["http"] = warm_median(lambda number: post(client, name, {"notebook": notebooks[number]}), count)
    times["check"] = command(*GRADER, "check", path, folder / f".class-{2 * count}/s0.ipynb")
    times["pytest"] = command(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", path)
    return times


def fill(notebook: dict, answers: list[str]) -> dict:
    cells = [cell for cell in notebook["cells"] if cell["id"].startswith("grader-answer")]
    for cell, answer in zip(cells, answers, strict=True):
        cell["source"] = "".join(cell["source"]) + "\n" + answer
    return notebook


def first_verdict(folder: Path) -> None:
    """An answer that no known mistake explains is the slowest, since every variation is tried."""
    answers = {"right": "(SST - SSE) / SST", "foreseen": "SST - SSE / SST", "unexplained": "(SST - SSE) / (SST + 7)"}
    exercise, ratios = COURSE / "pre.md", {name: [] for name in answers}
    for name, answer in answers.items():
        (folder / f"{name}.py").write_text(f"{read_exercise(exercise).questions[0].starter}\n{answer}\n")
    for name in [*answers] * 15:
        ours = command(*GRADER, "check", exercise, folder / f"{name}.py", status=int(name != "right"))
        ratios[name].append(ours / command(sys.executable, "-c", "import pandas"))
    for name, found in ratios.items():
        print(f"First verdict of grader check, {name} answer: {statistics.median(found):.2f}x importing pandas")


def large_course(folder: Path, size: int = 200) -> None:
    """Copies of our own exercises, each with its own setup so that none shares a warm process."""
    subprocess.run([*GRADER, "course", folder], check=True, stdout=subprocess.DEVNULL)
    originals = find_exercises(folder)
    for number in range(len(originals), size):
        text = originals[number % len(originals)].read_text("utf-8")
        (folder / f"copy-{number}.md").write_text(f"{text}\n```python setup\ncopy = {number}\n```\n", "utf-8")
    scripts = {
        path.stem: "\n".join(q.solution.source for q in read_exercise(path).questions if not q.manual)
        for path in find_exercises(folder)
    }
    peak, rounds = 0.0, []
    with serving(folder) as (client, pid):
        for _ in range(2):
            rounds.append([])
            for name, code in scripts.items():
                rounds[-1].append(seconds(lambda name=name, code=code: post(client, name, {"code": code})))
                peak = max(peak, tree_megabytes(pid))
    first, again = (1000 * statistics.median(times) for times in rounds)
    print(
        f"{len(scripts)} exercises, each in turn over HTTP: median {first:.0f} ms at first and {again:.0f} ms again, "
        f"peak {peak:.0f} MB"
    )
    print(f"grader verify on all of them: {command(*GRADER, 'verify', folder):.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*FEATURES, "ten-questions"]
    parser.add_argument(
        "--only", nargs="+", choices=[*names, "first-verdict", "course"], default=[*names, "first-verdict", "course"]
    )
    only = parser.parse_args().only
    compileall.compile_dir(PACKAGE, quiet=1)  # As pip does on installing it.
    columns = ("floor", "python", "grade", "http", "self-check", "check", "pytest")
    print(f"| ms | {' | '.join(columns)} | runs | a run, against the floor |", "|---" * 10 + "|", sep="\n")
    for name in only:
        with tempfile.TemporaryDirectory() as scratch:
            if name not in names:
                {"first-verdict": first_verdict, "course": large_course}[name](Path(scratch))
                continue
            times = time_feature(name, Path(scratch))
        cells = " | ".join(f"{1000 * times[column]:,.{times[column] < 0.1:d}f}" for column in columns)
        print(
            f"| {name} | {cells} | {times['runs']:.1f} | {times['python'] / times['runs'] / times['floor']:.2f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
