"""The rate of `grader grade` beside nbgrader's and Otter's, on the same answers, each on one core.

Usage: python benchmarks/notebooks.py [--exercise pre|ten] [--sides grader nbgrader otter] [--quick] [--keep DIR]

Each side releases the exercise in its own way, and the same code is put in the answer cells. No two notebooks are
alike. Half are wholly right, and in the rest about half of the answers are wrong. Every side must give every question
its right verdict. Start-up is left out of every side's rate: each grades a small class and a larger one, and the rate
comes from the difference. We write all of our output files; the peers only work out the scores.

The first run installs each peer in .venv-NAME, with our versions of the libraries that the notebooks use.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

from grader.exercise import read_exercise
from grader.release.notebook import LIBRARY
from grader.resources import COURSE

HERE = Path(__file__).resolve().parent
GRADER = [sys.executable, "-c", "from grader.cli import main; main()"]
PEERS = {"nbgrader": "nbgrader==0.9.6", "otter": "otter-grader[grading]==7.0.0"}
SHARED_LIBRARIES = ("ipykernel", "matplotlib", "numpy", "pandas", "scipy", "statsmodels")
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
MASS, FLIPPER = 'penguins["body_mass_kg"]', 'penguins["flipper_length_m"]'


@dataclass(frozen=True)
class Task:
    right: list[str]
    wrong: list[str]
    test: str  # For the peers.


def fit(name: str, formula: str, ending: str = "") -> str:
    return f'{name} = smf.ols("{formula}", penguins).fit(){ending}'


def draw(axes: str, call: str) -> str:
    return f"fig, {axes} = plt.subplots()\n{axes}.{call}\nplt.show()"


PRE = [
    Task(
        ["PRE = (SST - SSE) / SST\nPRE", "PRE = 1 - SSE / SST\nPRE"],
        ["PRE = SSE / SST\nPRE", "PRE = SST - SSE / SST\nPRE"],
        "assert np.allclose([SSE, SST, PRE], [51.211963247, 215.259665916, 0.762092155])",
    )
]
TEN = [
    Task(
        [f"mean_mass = {MASS}.mean()", f"mean_mass = np.mean({MASS})"],
        [f"mean_mass = {MASS}.median()", f"mean_mass = {MASS}.sum()"],
        f"assert np.isclose(mean_mass, {MASS}.mean())",
    ),
    Task(
        [f"sd_mass = {MASS}.std()", f"sd_mass = np.sqrt({MASS}.var())"],
        [f"sd_mass = {MASS}.var()", f"sd_mass = np.std({MASS})"],
        f"assert np.isclose(sd_mass, {MASS}.std())",
    ),
    Task(
        ['gentoo = penguins[penguins["species"] == "Gentoo"]', "gentoo = penguins.query(\"species == 'Gentoo'\")"],
        ['gentoo = penguins[penguins["species"] != "Gentoo"]'],
        'assert gentoo.equals(penguins[penguins["species"] == "Gentoo"])',
    ),
    Task(
        ['by_species = penguins.groupby("species")["body_mass_kg"].mean()'],
        [
            'by_species = penguins.groupby("species")["body_mass_kg"].sum()',
            'by_species = penguins.groupby("island")["body_mass_kg"].mean()',
        ],
        'assert np.allclose(by_species, penguins.groupby("species")["body_mass_kg"].mean())',
    ),
    Task(
        [draw("ax", f"hist({MASS}, bins=15)"), draw("ax", f'hist({MASS}, bins=15, color="teal")')],
        [draw("ax", f"hist({FLIPPER}, bins=15)")],
        f"assert [bar.get_height() for bar in ax.patches] == list(np.histogram({MASS}, 15)[0])",
    ),
    Task(
        [draw("ax2", f"scatter({FLIPPER}, {MASS})"), draw("ax2", f"scatter({FLIPPER}, {MASS}, alpha=0.5)")],
        [draw("ax2", f"scatter({MASS}, {FLIPPER})")],
        f"assert np.allclose(ax2.collections[0].get_offsets(), np.column_stack([{FLIPPER}, {MASS}]))",
    ),
    Task(
        [f"r = {MASS}.corr({FLIPPER})", f"r = np.corrcoef({MASS}, {FLIPPER})[0, 1]"],
        [f"r = {MASS}.cov({FLIPPER})", f"r = {MASS}.corr({FLIPPER}) ** 2"],
        f"assert np.isclose(r, {MASS}.corr({FLIPPER}))",
    ),
    Task(
        [fit("line", "body_mass_kg ~ flipper_length_m")],
        [fit("line", "flipper_length_m ~ body_mass_kg")],
        "assert np.isclose(line.ssr, 51.211963)",
    ),
    Task(
        [
            fit("both", "body_mass_kg ~ flipper_length_m + species"),
            fit("both", "body_mass_kg ~ C(species) + flipper_length_m"),
        ],
        [fit("both", "body_mass_kg ~ flipper_length_m * species")],
        "assert both.df_model == 3 and np.isclose(both.rsquared, 0.7870, atol=1e-4)",
    ),
    Task(
        [fit("adjusted", "body_mass_kg ~ species", ".rsquared_adj")],
        [fit("adjusted", "body_mass_kg ~ species", ".rsquared")],
        "assert np.isclose(adjusted, 0.6725, atol=1e-4)",
    ),
]
# The exercise, its tasks, and the sizes of our two classes.
EXERCISES = {"pre": (COURSE / "pre.md", PRE, (20, 1020)), "ten": (HERE / "data/ten-questions.md", TEN, (10, 70))}
PEER_SIZES, QUICK_SIZES = (2, 6), (2, 4)


def answers(tasks: list[Task], number: int) -> tuple[list[str], list[bool]]:
    """One student's code for each question, and whether it is right."""
    chance = random.Random(number)
    wrong = chance.sample(range(len(tasks)), (len(tasks) + 1) // 2) if number % 2 else []
    code = [chance.choice(task.wrong if place in wrong else task.right) for place, task in enumerate(tasks)]
    code[0] = f'student = "student-{number:04}"\n{code[0]}'
    return code, [place not in wrong for place in range(len(tasks))]


def run(*command: object, **options) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


class Side:
    """A grader, with the exercise released in `folder`. `notebook` is what its students are handed."""

    def __init__(self, path: Path, tasks: list[Task], folder: Path) -> None:
        self.exercise, self.tasks, self.folder = read_exercise(path), tasks, folder
        self.release = folder / "handout"
        run(*GRADER, "release", path, "--out", self.release)
        self.notebook = nbformat.read(self.release / f"{path.stem}.ipynb", 4)

    def filled(self, number: int) -> str:
        notebook = json.loads(json.dumps(self.notebook))
        cells = [cell for cell in notebook["cells"] if self.is_answer(cell)]
        for cell, question, code in zip(cells, self.exercise.questions, answers(self.tasks, number)[0], strict=True):
            cell["source"] = f"{question.starter}\n{code}"
        return json.dumps(notebook)

    def seconds(self, size: int) -> float:
        work = self.folder / f"class-{size}"
        self.hand_in(work, size)
        start = time.perf_counter()
        self.grade(work)
        seconds = time.perf_counter() - start
        deserved = [answers(self.tasks, number)[1] for number in range(size)]
        if (given := self.verdicts(work, size)) != deserved:
            sys.exit(f"{type(self).__name__} gave wrong verdicts:\n{given}\nand not\n{deserved}")
        return seconds


class Ours(Side):
    def is_answer(self, cell: dict) -> bool:
        return cell["id"].startswith("grader-answer")

    def hand_in(self, work: Path, size: int) -> None:
        (work / "in").mkdir(parents=True)
        for number in range(size):
            (work / "in" / f"{number}.ipynb").write_text(self.filled(number))

    def grade(self, work: Path) -> None:
        run(*GRADER, "grade", self.exercise.path, work / "in", "--out", work / "out", "--jobs", 1)

    def verdicts(self, work: Path, size: int) -> list[list[bool]]:
        rows = {row["student"]: row for row in map(json.loads, (work / "out/results.jsonl").read_bytes().splitlines())}
        return [[each["status"] == "passed" for each in rows[str(number)]["questions"]] for number in range(size)]


class Peer(Side):
    """It gets the setup cell of our release, and its data."""

    name: str

    def __init__(self, path: Path, tasks: list[Task], folder: Path) -> None:
        super().__init__(path, tasks, folder)
        self.bin = HERE.parent / f".venv-{self.name}" / "bin"
        self.setup = next(cell.source for cell in self.notebook.cells if cell.id.startswith("grader-setup"))
        self.env = os.environ | {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        if (self.release / LIBRARY).exists():  # Unpacked, it is compiled once, as an installed library is.
            zipfile.ZipFile(self.release / LIBRARY).extractall(folder / "library")
            self.env["PYTHONPATH"] = str(folder / "library")
            self.call("python", "-m", "compileall", "library", cwd=folder)

    def call(self, program: str, *arguments: object, cwd: Path) -> str:
        return run(self.bin / program, *arguments, cwd=cwd, env=self.env)

    def write_source(self, folder: Path, cells: list) -> None:
        folder.mkdir(parents=True)
        nbformat.write(new_notebook(cells=cells, metadata=KERNEL), folder / "work.ipynb")
        shutil.copy(self.release / "penguins.csv", folder)


class Nbgrader(Peer):
    name = "nbgrader"

    def __init__(self, path: Path, tasks: list[Task], folder: Path) -> None:
        super().__init__(path, tasks, folder)

        def cell(source: str, id: str, **marks: object) -> dict:
            marks = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3} | marks
            return new_code_cell(source, metadata={"nbgrader": {"grade_id": id, **marks}})

        cells = [cell(self.setup, "setup", locked=True)]
        for question, task in zip(self.exercise.questions, tasks, strict=True):
            solution = f"### BEGIN SOLUTION\n{task.right[0]}\n### END SOLUTION"
            cells += [new_markdown_cell(question.prompt), cell(solution, f"answer-{question.id}", solution=True)]
            cells += [cell(task.test, question.id, grade=True, locked=True, points=1)]
        self.write_source(folder / "course/source/work", cells)
        self.call("nbgrader", "generate_assignment", "work", cwd=folder / "course")
        self.notebook = nbformat.read(folder / "course/release/work/work.ipynb", 4)

    def is_answer(self, cell: dict) -> bool:
        return cell["metadata"].get("nbgrader", {}).get("solution", False)

    def hand_in(self, work: Path, size: int) -> None:
        shutil.copytree(self.folder / "course", work)
        for number in range(size):
            (work / f"submitted/{number}/work").mkdir(parents=True)
            (work / f"submitted/{number}/work/work.ipynb").write_text(self.filled(number))

    def grade(self, work: Path) -> None:
        self.call("nbgrader", "autograde", "work", cwd=work)

    def verdicts(self, work: Path, size: int) -> list[list[bool]]:
        ids = [question.id for question in self.exercise.questions]
        script = (
            "from nbgrader.api import Gradebook\nbook = Gradebook('sqlite:///gradebook.db')\n"
            f"for n in range({size}): print(*(book.find_grade(q, 'work', 'work', str(n)).score for q in {ids}))"
        )
        lines = self.call("python", "-c", script, cwd=work).splitlines()
        return [[float(score) == 1 for score in line.split()] for line in lines]


class Otter(Peer):
    name = "otter"
    DRIVER = """
import json, pathlib, sys
from otter.api import grade_submission
scores = {}
for path in pathlib.Path().glob("*.ipynb"):
    results = grade_submission(str(path), sys.argv[1], quiet=True).results
    scores[path.stem] = {name: test.score for name, test in results.items()}
pathlib.Path("scores.json").write_text(json.dumps(scores))
"""

    def __init__(self, path: Path, tasks: list[Task], folder: Path) -> None:
        super().__init__(path, tasks, folder)
        settings = "# ASSIGNMENT CONFIG\ngenerate: true\nexport_cell: false\nfiles: [penguins.csv]"
        cells = [new_raw_cell(settings), new_code_cell(self.setup)]
        for question, task in zip(self.exercise.questions, tasks, strict=True):
            cells += [new_raw_cell(f"# BEGIN QUESTION\nname: {question.id}"), new_markdown_cell(question.prompt)]
            cells += [new_raw_cell("# BEGIN SOLUTION"), new_code_cell(f"# Answer\n{task.right[0]}")]
            cells += [new_raw_cell("# END SOLUTION"), new_raw_cell("# BEGIN TESTS"), new_code_cell(task.test)]
            cells += [new_raw_cell("# END TESTS"), new_raw_cell("# END QUESTION")]
        self.write_source(folder / "course", cells)
        self.call("otter", "assign", "--no-run-tests", "--no-pdfs", "work.ipynb", "dist", cwd=folder / "course")
        self.notebook = nbformat.read(folder / "course/dist/student/work.ipynb", 4)

    def is_answer(self, cell: dict) -> bool:
        return cell["source"].startswith("# Answer")

    def hand_in(self, work: Path, size: int) -> None:
        work.mkdir()
        for number in range(size):
            (work / f"{number}.ipynb").write_text(self.filled(number))

    def grade(self, work: Path) -> None:
        self.call("python", "-c", self.DRIVER, next((self.folder / "course/dist/autograder").glob("*.zip")), cwd=work)

    def verdicts(self, work: Path, size: int) -> list[list[bool]]:
        scores = json.loads((work / "scores.json").read_text())
        return [[scores[str(n)][question.id] == 1 for question in self.exercise.questions] for n in range(size)]


SIDES = {"grader": Ours, "nbgrader": Nbgrader, "otter": Otter}


def install(peer: str) -> None:
    wanted = [PEERS[peer], *(f"{name}=={version(name)}" for name in SHARED_LIBRARIES)]
    folder = HERE.parent / f".venv-{peer}"
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text().split() != wanted:
        print(f"Installing {PEERS[peer]} in {folder.name}", flush=True)
        run(sys.executable, "-m", "venv", "--clear", folder)
        run(folder / "bin/python", "-m", "pip", "install", *wanted)
        installed.write_text("\n".join(wanted))


def compare(name: str, sides: list[str], quick: bool, scratch: Path) -> None:
    path, tasks, our_sizes = EXERCISES[name]
    print(f"{path.name}\n  {'side':9}{'classes':>12}{'seconds':>16}{'ms a notebook':>15}{'our rate / its':>16}")
    each = {}
    for side in sides:
        grader = SIDES[side](path, tasks, scratch / name / side)
        small, large = QUICK_SIZES if quick and side in PEERS else PEER_SIZES if side in PEERS else our_sizes
        large = small + (large - small) // 5 if quick and side not in PEERS else large
        short, long = grader.seconds(small), grader.seconds(large)
        each[side] = (long - short) / (large - small)
        ratio = f"{each[side] / each['grader']:.1f}x" if side in PEERS and "grader" in each else ""
        sizes, times = f"{small}, {large}", f"{short:.1f}, {long:.1f}"
        print(f"  {side:9}{sizes:>12}{times:>16}{1000 * each[side]:15.1f}{ratio:>16}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--exercise", choices=EXERCISES)
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    parser.add_argument("--quick", action="store_true", help="small classes, to show that it runs")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the notebooks and results")
    options = parser.parse_args()
    sides = [side for side in SIDES if side in options.sides]
    for peer in PEERS.keys() & sides:
        install(peer)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # Every process that is started inherits it.
    with nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as scratch:
        for name in [options.exercise] if options.exercise else EXERCISES:
            compare(name, sides, options.quick, Path(scratch).resolve())
    print("Start-up is left out of every rate. Every side gave every question its right verdict.")


if __name__ == "__main__":
    main()
