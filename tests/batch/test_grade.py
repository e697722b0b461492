"""`grader grade`: a row for everyone, saved as it comes, and graded again only when something has changed."""

import os
import re
import subprocess
import sys
import time

import pytest

from grader.errors import GraderError
from grader.exercise import read_exercise
from grader.grading import Grader
from tests.submission.notebooks import RIGHT, THREE_QUESTIONS, code, notebook, released, write_files, zipped

SCRIPT = "\n".join(RIGHT.values())
WRONG = SCRIPT.replace("max", "min")
GRADER = [sys.executable, "-c", "from grader.cli import main; main()"]


def test_every_state_is_visible_and_only_a_verdict_has_a_score(course):
    course.hand_in(
        {
            "right.py": SCRIPT,
            "wrong/any name.ipynb": notebook([code(WRONG)]),
            "zipped.zip": zipped({"hw.ipynb.json": notebook([code(SCRIPT)])}),
            "blank.py": "",
            "starter.py": "total = ...",
            "cut.ipynb": notebook([code(SCRIPT)])[:50],
            "two/a.py": SCRIPT,
            "two/b.py": WRONG,
        }
    )
    write_files(course.folder, {"roster.csv": "id,name\nright,Student One\nabsent,Student Two\n"})
    run = course.grade("--roster", course.folder / "roster.csv")
    assert run.exit_code == 2
    assert {id: (row["status"], row["state"], row["score"], row["q3"]) for id, row in course.grades().items()} == {
        "right": ("passed", "graded", "4", "2"),
        "wrong": ("failed", "graded", "2", "0"),
        "zipped": ("passed", "graded", "4", "2"),
        "blank": ("failed", "empty", "0", "0"),
        "starter": ("failed", "unchanged", "0", "0"),
        "cut": ("ungraded", "unreadable", "", ""),
        "two": ("ungraded", "ambiguous", "", ""),
        "absent": ("ungraded", "missing", "", ""),
    }
    results = course.results()
    assert (results["cut"]["score"], results["wrong"]["file"]) == (None, "wrong/any name.ipynb")
    assert "two: More than one file" in run.output
    assert "cannot be opened as a notebook" in course.page("cut")
    assert "Student Two" in course.report()


def test_a_doubtful_reading_is_graded_and_flagged(course):
    cells = released(read_exercise(course.exercise), RIGHT | {"q3": "tallest = 0"})
    files = {
        "copied.ipynb": notebook([*cells.values(), cells["answer q3"]]),
        "latin.py": f"# R²\n{WRONG}".encode("cp1252"),
    }
    course.hand_in(files | {"two/steps.py": WRONG, "two/old.py": SCRIPT})
    assert course.grade().exit_code == 0
    assert set(course.column("score").values()) == {"2"}
    for student, reason in {"copied": "was copied", "latin": "not UTF-8", "two": "and not `old.py`"}.items():
        assert reason in course.grades()[student]["review"]


def test_ids_are_never_paths_patterns_formulas_or_markup(course):
    ids = ["123 (abc)", "123 [abc]", "a+b", "foo\\bar", "=1+1", "<script>", "One", "one", "con", "\x1b[2J", "学生"]
    course.hand_in({f"{id}.py": "" for id in ids})
    run = course.grade()
    assert run.exit_code == 0
    assert set(course.results()) == set(ids)
    assert len({page.name.casefold() for page in (course.out / "feedback").iterdir()}) == len(ids)
    assert "'=1+1" in course.grades()
    assert "<script>" not in course.report()
    assert "\x1b" not in run.output


def test_a_page_holds_nothing_of_the_solution_or_of_other_students(course):
    course.hand_in({"one.py": WRONG + "  # <b>mine</b>", "two.py": "classmates_code = 1"})
    course.grade()
    page = course.page("one")
    assert not re.search(r"max\(heights\)|classmates_code|<b>mine|\b200\b", page.partition("<body")[2])
    assert "q3" in page or "Question 3" in page


def test_a_rerun_grades_only_what_changed_and_leaves_nothing_stale(course, graded_students):
    course.hand_in({"one.py": SCRIPT, "two.py": WRONG, "three.py": WRONG})
    course.grade()
    before = course.outputs()
    graded_students.clear()
    course.grade()
    assert (graded_students, course.outputs()) == ([], before)

    course.hand_in({"two.py": SCRIPT})
    (course.work / "three.py").unlink()
    assert "taken out of the results: three" in course.grade().output
    assert (graded_students, course.column("score")) == (["two"], {"one": "4", "two": "4"})
    assert sorted(page.name for page in (course.out / "feedback").iterdir()) == ["one.html", "two.html"]
    assert len((course.out / "results.jsonl").read_bytes().splitlines()) == 2

    course.grade("--regrade")
    assert sorted(graded_students) == ["one", "two", "two"]


def test_a_changed_exercise_or_dataset_is_noticed(course):
    exercise = "---\ndatasets:\n  d: d.csv\n---\nAdd them up.\n\n```python solution\nd.x.sum()\n```\n"
    write_files(course.folder, {"steps.md": exercise, "d.csv": "x\n1.5\n2\n4\n"})
    course.hand_in({"one.py": "d.x.abs().sum()"})
    statuses = []
    for change in ({}, {"d.csv": "x\n1.5\n-2\n4\n"}, {"steps.md": exercise.replace("x.sum", "x.abs().sum")}):
        write_files(course.folder, change)
        course.grade()
        statuses.append(course.results()["one"]["status"])
    assert statuses == ["passed", "failed", "passed"]


def test_our_own_fault_is_no_zero_and_is_tried_again(course, monkeypatch):
    course.hand_in({"one.py": SCRIPT})
    with monkeypatch.context() as fault:
        fault.setattr(Grader, "grade", lambda self, *_, **__: self.ungraded("the disk is full"))
        assert course.grade().exit_code == 2
    assert (course.grades()["one"]["score"], course.grades()["one"]["state"]) == ("", "ungraded")
    assert "the disk is full" in course.report()
    assert "the disk is full" not in course.page("one")
    assert (course.grade().exit_code, course.column("score")) == (0, {"one": "4"})


def test_a_broken_exercise_leaves_the_earlier_results_alone(course):
    course.hand_in({"one.py": SCRIPT})
    course.grade()
    before = course.outputs()
    course.exercise.write_text(THREE_QUESTIONS.replace("max(heights)", "max(weights)"))
    with pytest.raises(GraderError, match="weights"):
        course.grade()
    assert course.outputs() == before


def test_nobody_elses_files_are_overwritten(course):
    course.hand_in({"one.py": SCRIPT})
    write_files(course.out, {"grades.csv": "mine"})
    with pytest.raises(GraderError, match="grader did not write"):
        course.grade()
    (course.out / "grades.csv").unlink()
    course.grade()
    course.exercise = course.exercise.rename(course.folder / "other.md")
    with pytest.raises(GraderError, match="holds the results of steps"):
        course.grade()


def test_the_courses_own_files_are_not_students(course):
    write_files(course.folder, {"one.py": SCRIPT})
    course.work = course.folder
    course.grade()
    course.grade()
    assert list(course.results()) == ["one"]


def test_questions_worth_nothing_divide_by_nothing(course):
    course.exercise.write_text("Add.\n\n```python solution points=0\n1 + 1\n```\n")
    course.hand_in({"one.py": "1 + 1", "two.py": "3"})
    assert course.grade().exit_code == 0
    assert course.column("status") == {"one": "passed", "two": "failed"}
    assert course.column("score") == {"one": "0", "two": "0"}


def test_after_kill_9_a_rerun_gives_what_an_unbroken_run_gives(course, graded_students):
    slow = "import time\ntime.sleep(0.02)\n"
    course.hand_in({f"s{n}.py": f"{slow}{WRONG if n % 2 else SCRIPT}\n# 日本語 {n}" for n in range(30)})
    course.grade("--jobs", 4)
    unbroken = course.outputs()

    course.out = course.folder / "killed"
    results = course.out / "results.jsonl"
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["grade", course.exercise, course.work, "--out", course.out, "--jobs", "1"]
    with subprocess.Popen([*GRADER, *words], env=ascii_locale) as process:
        while process.poll() is None and not (results.exists() and results.read_bytes().count(b"\n") >= 4):
            time.sleep(0.005)
        try:
            with pytest.raises(GraderError, match="another grader command"):
                course.grade()
        finally:
            process.kill()
    saved = results.read_bytes().count(b"\n")
    assert 4 <= saved < 30
    with results.open("ab") as file:
        file.write(b'{"exercise":"steps","sta')
    with pytest.raises(GraderError, match="has not finished"):
        course.run("adjust", course.out)

    graded_students.clear()
    course.grade("--jobs", 4)
    assert len(graded_students) == 30 - saved
    assert course.outputs() == unbroken


def test_without_confinement_it_refuses_unless_told_and_then_says_so(course):
    course.hand_in({"one.py": SCRIPT})
    command = [*GRADER, "grade", course.exercise, course.work, "--out", course.out]
    unconfined = os.environ | {"GRADER_CONFINEMENT": "none"}
    refused = subprocess.run(command, env=unconfined, capture_output=True, text=True)
    assert (refused.returncode, course.out.exists()) == (2, False)
    assert "--no-sandbox" in refused.stderr
    subprocess.run([*command, "--no-sandbox"], env=unconfined, check=True)
    assert (course.results()["one"]["status"], course.results()["one"]["sandboxed"]) == ("passed", False)


@pytest.mark.shared
def test_every_reference_notebook_gets_a_row(course, shared):
    course.work = shared / "reference" / "notebooks"
    course.grade()
    assert set(course.results()) == {path.stem for path in course.work.iterdir()}
    assert set(course.column("status").values()) == {"failed"}
