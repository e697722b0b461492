"""From `grader release` to a filled gradebook, for each LMS; and the manual's commands, as written."""

import json
import re
import shlex
import shutil

import pytest

from grader.resources import COURSE
from tests.lms.gradebooks import exports
from tests.submission.notebooks import write_files, zipped

# The export, then the names in the download of a first student's earlier and later attempts and of a second student's.
CLASSES = {
    "Canvas": (
        exports.CANVAS,
        "onestudent_101_9001_pre.ipynb",
        "onestudent_LATE_101_9003_pre-1.ipynb",
        "twöstudent_102_9002_pre.ipynb",
    ),
    "Moodle": (
        exports.MOODLE,
        "Student One_101_assignsubmission_file/.ipynb_checkpoints/pre-checkpoint.ipynb",
        "Student One_101_assignsubmission_file/pre.ipynb",
        "Student Twö_102_assignsubmission_file_/pre.ipynb.json",
    ),
    "Blackboard": (
        exports.BLACKBOARD,
        "PRE_student-01_attempt_2026-05-04-09-00-00_pre.ipynb",
        "PRE_student-01_attempt_2026-05-04-13-00-00_pre.ipynb",
        "PRE_student-02_attempt_2026-05-04-09-00-00_pre.ipynb",
    ),
    "Brightspace": (
        exports.BRIGHTSPACE,
        "101-77 - Student One - May 4, 2026 900 AM/pre.ipynb",
        "101-77 - Student One - May 4, 2026 100 PM/pre.ipynb",
        "102-77 - Student Twö - May 4, 2026 900 AM/pre.ipynb",
    ),
}


def answered(handout, answer):
    notebook = json.loads(handout.read_bytes())
    cell = next(cell for cell in notebook["cells"] if "def best_function" in "".join(cell["source"]))
    cell["source"] = f"{''.join(cell['source'])}\n{answer}"
    return json.dumps(notebook)


def set_up_class(course, lms):
    export, earlier, later, second = CLASSES[lms]
    shutil.copy(COURSE / "pre.md", course.folder)
    shutil.copytree(COURSE / "figures", course.folder / "figures")
    assert course.run("release", course.folder / "pre.md", "--out", course.folder / "handout").exit_code == 0
    (handout,) = (course.folder / "handout").rglob("*.ipynb")
    right, wrong = answered(handout, "1 - SSE / SST"), answered(handout, "SST = 1\nSSE / SST")
    download = zipped({earlier: wrong, later: right, second: wrong})
    write_files(course.folder, {"submissions.zip": download, "export.csv": export.format("", "", "")})
    return export


@pytest.mark.parametrize("lms", CLASSES)
def test_from_release_to_filled_gradebook(course, lms):
    export = set_up_class(course, lms)
    course.exercise, course.work = course.folder / "pre.md", course.folder / "submissions.zip"
    assert (
        course.grade(
            "--gradebook", course.folder / "export.csv", "--column", "Grade" if lms == "Moodle" else "PRE"
        ).exit_code
        == 0
    )
    assert (course.out / "gradebook-filled.csv").read_bytes() == export.format("10", "0", "").encode()
    assert list(course.column("state").values()) == ["graded", "graded", "missing"]


def test_a_released_notebook_with_every_cell_edited_or_saved_as_a_script(course):
    set_up_class(course, "Canvas")
    course.exercise = course.folder / "pre.md"
    notebook = json.loads(answered(course.folder / "handout" / "pre.ipynb", "1 - SSE / SST"))
    sources = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"]) + "\nimport math"
    handout = {f"folder/{path.name}": path.read_bytes() for path in (course.folder / "handout").iterdir()}
    course.hand_in(
        {"edited.ipynb": json.dumps(notebook), "script.py": "\n\n".join(sources), "untouched.zip": zipped(handout)}
    )
    course.grade()
    assert course.column("state") == {"edited": "graded", "script": "graded", "untouched": "unchanged"}
    assert [row["questions"][0]["diagnosis"] for row in course.results().values()] == [None, None, "unanswered"]


def test_own_data_follows_the_id_on_the_class_list(course, graded_students):
    exercise = (
        "---\npersonal: true\ndatasets:\n  d: penguins\n---\nCount.\n\n```python solution\nd.body_mass_kg.sum()\n```\n"
    )
    write_files(course.folder, {"steps.md": exercise, "roster.csv": "username,name\nstudent-01,Student One\n"})
    course.hand_in({"Student One_501_assignsubmission_file/a.py": "d.body_mass_kg.sum()"})
    course.grade()
    course.grade("--roster", course.folder / "roster.csv")
    assert (graded_students, course.column("status")) == (["501", "student-01"], {"501": "passed"})


def test_the_manuals_examples(course, monkeypatch):
    export = set_up_class(course, "Canvas")
    write_files(course.folder, {"late/student-03.py": "1"})
    monkeypatch.chdir(course.folder)
    course.out = course.folder / "results"
    manual = (COURSE.parent / "docs" / "grading.md").read_text("utf-8")
    for command in re.findall(r"^grader (.*)", manual, re.MULTILINE):
        assert course.run(*shlex.split(command), input="").exit_code == 0, command
    assert (course.out / "gradebook-filled.csv").read_text("utf-8") == export.format("4", "0", "0")

    (course.out / "adjustments.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    course.run("adjust", "results")
    assert course.column("score")["101"] == "0.3"
