"""Imports real assignments, and compares each question's verdict with the original tool's.

    python benchmarks/imports.py PYTHON_WITH_OTTER_AND_NBGRADER NOTEBOOK...

Each is graded blank and damaged, and worked too where the source has its solutions or NAME.worked.ipynb lies beside it.
"""

import copy
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grader
from grader.errors import GraderError
from grader.importing.convert import import_notebook
from grader.sandbox import Sandbox
from grader.submission.read import grade_file

OTTER = """
import json, sys
from otter.execute import grade_notebook
results = grade_notebook(sys.argv[1], test_dir="tests", tests_glob=[], ignore_errors=True, cwd=".")
print(json.dumps({name: each.passed_all for name, each in results.results.items()}))
"""


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, timeout=600).stdout


def edited(notebook, change):
    notebook = copy.deepcopy(notebook)
    for place, cell in enumerate(notebook["cells"]):
        if cell["cell_type"] == "code":
            cell["source"] = change("".join(cell["source"]), cell, place)
    return notebook


def guessed(source, cell, place):
    """Blanks filled in, so that some tests pass and others fail."""
    return re.sub(r"= *\.\.\. *$", f"= {['1', '2', '0.5', '3', '[1, 2]'][place % 5]}", source, flags=re.MULTILINE)


def damaged(worked, blank):
    """Every other line that the solution adds is spoilt."""
    given, count = {line for cell in blank["cells"] for line in "".join(cell["source"]).split("\n")}, Counter()

    def spoil(line):
        count["lines"] += (
            is_own := line not in given and bool(re.match(r"\s*(?:return |\w+ = )[^#]*[\w)\]]\s*(#.*)?$", line))
        )
        return line.partition("#")[0].rstrip() + " * 2" if is_own and count["lines"] % 2 else line

    def change(source, cell, place):
        is_test = cell["metadata"].get("nbgrader", {}).get("grade")
        return source if is_test else "\n".join(map(spoil, source.split("\n")))

    return edited(worked, change)


def by_otter(python, folder, name, is_master):
    if is_master:
        run(folder, Path(python).with_name("otter"), "assign", name, "dist", "--no-run-tests", "--no-pdfs")
        worked, blank = (json.loads((folder / "dist" / part / name).read_text()) for part in ("autograder", "student"))
        blank["metadata"] = worked["metadata"]  # With the hidden tests.
        copies, folder = (
            {"worked": worked, "blank": blank, "damaged": damaged(worked, blank)},
            folder / "dist/autograder",
        )
    else:
        blank = json.loads((folder / name).read_text())
        copies = {"blank": blank, "damaged": edited(blank, guessed)}
        for path in folder.glob("*.worked.ipynb"):
            worked = json.loads(path.read_text())
            copies = {"worked": worked, "blank": blank, "damaged": damaged(worked, blank)}
    for kind, notebook in copies.items():
        notebook = edited(notebook, lambda source, *_: re.sub(r"grader\.export\(.*\)", "", source))
        notebook["metadata"]["kernelspec"] = {"name": "python3", "display_name": "Python 3", "language": "python"}
        (folder / name).write_text(json.dumps(notebook))
        yield kind, notebook, json.loads(run(folder, python, "-c", OTTER, name).splitlines()[-1])


def by_nbgrader(python, folder, name, questions):
    course, tool = folder.parent / "course", Path(python).with_name("nbgrader")
    shutil.copytree(folder, course / "source/a")
    for settings in folder.parent.parent.glob("autotests.yml"):
        shutil.copy(settings, course)
    run(course, tool, "update", ".")
    run(course, tool, "generate_assignment", "a")
    source, blank = (json.loads((course / part / "a" / name).read_text()) for part in ("source", "release"))
    copies = {"worked": source, "blank": blank, "damaged": damaged(source, blank)}
    for kind, notebook in copies.items():
        shutil.copytree(course / "release/a", course / "submitted" / kind / "a")
        (course / "submitted" / kind / "a" / name).write_text(json.dumps(notebook))
    run(course, tool, "autograde", "a")
    for kind, notebook in copies.items():
        verdicts, question = {}, None
        for cell in json.loads((course / "autograded" / kind / "a" / name).read_text())["cells"]:
            marks = cell["metadata"].get("nbgrader", {})
            question = marks["grade_id"] if marks.get("grade_id") in questions else question
            if marks.get("grade") and not marks.get("solution") and cell["cell_type"] == "code":
                has_failed = any(
                    each["output_type"] == "error" or each.get("name") == "stderr" for each in cell["outputs"]
                )
                verdicts[question] = verdicts.get(question, True) and not has_failed
        yield kind, notebook, verdicts


def compare(python, path, sandbox):
    tally = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "copy/notebook")
        others = shutil.ignore_patterns("*.ipynb")
        shutil.copytree(path.parent, folder, ignore=others)
        for each in (path, *path.parent.glob(f"{path.stem}.worked.ipynb")):
            shutil.copy(each, folder)
        for settings in (each for parent in path.parents[:4] for each in parent.glob("autotests.yml")):
            shutil.copy(settings, scratch)
        try:
            made = import_notebook(path, Path(scratch, "out"))
            ours = grader.load(made.path, sandbox=sandbox)
            questions = {each.id for each in ours.exercise.questions if not each.manual}
            if "nbgrader" in made.kind:
                copies = list(by_nbgrader(python, folder, path.name, questions))
            else:
                copies = list(by_otter(python, folder, path.name, "master" in made.kind))
        except (GraderError, subprocess.SubprocessError) as error:
            print(f"{path}: not compared: {(getattr(error, 'stderr', '') or str(error))[-300:]}", flush=True)
            return tally
        tally[made.kind] += 1
        for kind, notebook, theirs in copies:
            result = grade_file(ours, json.dumps(notebook).encode(), path.name)
            for each in (each for each in result.questions if each.id in theirs):
                tally["verdicts"] += 1
                tally["passes"] += theirs[each.id]
                if each.status != ("passed" if theirs[each.id] else "failed"):
                    tally["differ"] += 1
                    print(
                        f"{path}, {kind}, {each.id}: {each.status} here: {each.message} {result.fault or ''}",
                        flush=True,
                    )
    print(f"{path}: {dict(tally)}", flush=True)
    return tally


if __name__ == "__main__":
    with Sandbox() as shared, ThreadPoolExecutor(2) as pool:
        print(dict(sum(pool.map(lambda path: compare(sys.argv[1], Path(path), shared), sys.argv[2:]), Counter())))
