"""Dropped questions, lateness, overrides and marks: derived afresh each time, and kept through regrading."""

from datetime import datetime

import pytest

from grader.batch.adjustments import LatePolicy, parse_due
from grader.errors import GraderError
from grader.exercise import read_exercise
from tests.submission.notebooks import RIGHT, THREE_QUESTIONS, WITH_WRITING, notebook, released

SCRIPT = "\n".join(RIGHT.values())
WRONG = SCRIPT.replace("max", "min")


def test_a_dropped_question_counts_for_nobody_until_it_is_restored(course, graded_students):
    course.hand_in({"one.py": WRONG})
    course.grade()
    course.run("adjust", course.out, "--drop", "q3")
    row = course.grades()["one"]
    assert (row["status"], row["score"], row["max_score"], "q3" in row) == ("passed", "2", "2", False)
    assert "Not counted for anyone: q3" in course.page("one")
    course.run("adjust", course.out, "--restore", "q3")
    assert (course.grades()["one"]["max_score"], graded_students) == ("4", ["one"])


def test_a_late_penalty_follows_the_current_due_date(course):
    course.hand_in({f"HW_s{day}_attempt_2025-10-{day}-12-00-00_a.py": SCRIPT for day in (10, 11, 13, 20)})
    course.grade()
    course.run("adjust", course.out, "--due", "2025-10-10", "--percent-per-day", 10, "--max-percent", 50)
    assert course.column("score") == {"s10": "4", "s11": "3.6", "s13": "2.8", "s20": "2"}
    assert "3 days late" in course.page("s13")
    course.run("adjust", course.out, "--due", "2025-10-13 12:00")
    course.run("override", course.out, "s20", "--days-late", 0)
    course.grade("--regrade")
    assert set(course.column("score").values()) == {"4"}
    assert "days late" not in course.page("s13")


def test_canvas_lateness_counts_as_one_day_and_is_flagged(course):
    course.hand_in({"one_LATE_101_9001_a.py": SCRIPT, "two_102_9002_a.py": SCRIPT})
    course.grade()
    assert course.column("days_late") == {"101": "1", "102": "0"}
    course.run("adjust", course.out, "--percent-per-day", 25)
    assert course.column("score") == {"101": "3", "102": "4"}
    assert "not by how much" in course.report()


@pytest.mark.parametrize(
    ("submitted", "grace", "days"),
    [
        ("10 23:59:59", 0, 0),
        ("11 00:00:00", 0, 1),
        ("11 00:14:00", 15, 0),
        ("11 23:59:00", 15, 1),
        ("12 00:00:00", 15, 2),
    ],
)
def test_the_edges_of_a_day(submitted, grace, days):
    policy = LatePolicy(due=parse_due("2025-10-10"), grace_minutes=grace)
    assert policy.days_late(datetime.fromisoformat(f"2025-10-{submitted}"), False) == days


def test_overrides_and_the_instructors_own_notes_survive_regrading(course):
    course.hand_in({"007.py": WRONG, "a.b.py": SCRIPT, "cut.ipynb": "{"})
    course.grade()
    (course.out / "adjustments.toml").write_text("# Agreed in class.\n[late]\npercent_per_day = 5\n")
    course.run("override", course.out, "007", "--question", "q3", "--score", 1.5, "--comment", "Close <enough>")
    course.run("override", course.out, "a.b", "--score", 0)
    course.run("override", course.out, "cut", "--score", 3, "--comment", "Shown in person")
    course.run("adjust", course.out, "--zero-missing")
    course.exercise.write_text(THREE_QUESTIONS + "\nThat is all.\n")
    assert course.grade().exit_code == 0
    assert course.column("score") == {"007": "3.5", "a.b": "0", "cut": "3"}
    assert "Close &lt;enough&gt;" in course.page("007")
    assert "# Agreed in class." in (course.out / "adjustments.toml").read_text()

    course.hand_in({"007.py": SCRIPT})
    course.grade()
    assert "has changed since you gave it a score" in course.grades()["007"]["review"]
    course.run("override", course.out, "007", "--question", "q3", "--clear")
    assert (course.grades()["007"]["score"], course.grades()["007"]["review"]) == ("4", "")


def test_the_instructor_settles_which_file_counts(course):
    course.hand_in({"one/a.py": WRONG, "one/b.py": SCRIPT})
    course.grade()
    course.run("override", course.out, "one", "--file", "b.py")
    assert (course.grade().exit_code, course.column("score")) == (0, {"one": "4"})


def test_written_answers_hold_the_score_back_until_they_are_marked(course):
    course.exercise.write_text(WITH_WRITING)
    exercise = read_exercise(course.exercise)
    course.hand_in({f"s{n}.ipynb": notebook(released(exercise, {**RIGHT, "q4": f"Reason <{n}>"})) for n in (1, 2, 3)})
    book = course.folder / "book.csv"
    book.write_text("Username,Steps Points Grade <Numeric MaxPoints:8>,End-of-Line Indicator\n#s1,,#\n#s2,,#\n#s3,,#\n")
    assert course.grade("--gradebook", book).exit_code == 0
    assert set(course.column("state").values()) == {"awaiting marks"}
    assert set(course.column("score").values()) == {""}
    assert (course.out / "gradebook-filled.csv").read_bytes() == book.read_bytes()
    assert all(f"Reason &lt;{n}&gt;" in course.report() for n in (1, 2, 3))

    marking = course.run("mark", course.out, input="9\nnan\n2.5 Say which one\n0\n")
    assert "| Reason <3>" in marking.output
    course.grade("--gradebook", book, "--regrade")
    assert course.column("score") == {"s1": "6.5", "s2": "4", "s3": ""}
    assert "#s1,6.5,#\n#s2,4,#\n#s3,,#" in (course.out / "gradebook-filled.csv").read_text()
    assert "Say which one" in course.page("s1")
    assert "1 of 1: s3" in course.run("mark", course.out, input="4\n").output
    assert course.grades()["s3"]["status"] == "passed"

    course.grade()
    assert not (course.out / "gradebook-filled.csv").exists()


def test_missing_students_get_zero_only_when_asked(course):
    course.hand_in({"one.py": SCRIPT})
    (course.folder / "roster.csv").write_text("id,name\none,Student One\ntwo,Student Two\nthree,Student Three\n")
    assert course.grade("--roster", course.folder / "roster.csv").exit_code == 0
    assert course.column("score") == {"one": "4", "two": "", "three": ""}
    course.run("override", course.out, "three", "--score", 3)
    course.run("adjust", course.out, "--zero-missing")
    assert course.column("score") == {"one": "4", "two": "0", "three": "3"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('drop = ["q9"]', "no question 'q9'"),
        ("[late]\npercent_a_day = 10", "percent_a_day"),
        ("[late]\npercent_per_day = 150", "<= 100"),
        ("[late]\ndue = 2025-10-10T17:00:00Z", "time zone"),
        ('[late]\ndue = "10/11/2025"', "not like 2025-10-10"),
        ("[students.one]\nscore = nan", "score"),
        ("[students.one]\nscore = 1\n[students.one]\nscore = 2", "line 3"),
        ("version = 2", "version"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_any_grading(course, text, cause):
    course.hand_in({"one.py": SCRIPT})
    course.out.mkdir()
    (course.out / "adjustments.toml").write_text(text)
    with pytest.raises(GraderError, match=cause):
        course.grade()
    assert list(course.outputs()) == ["adjustments.toml"]


def test_a_mistaken_command_changes_nothing(course):
    course.hand_in({"student-01.py": SCRIPT})
    course.grade()
    before = course.outputs()
    for words, cause in [
        (["override", course.out, "student-1", "--score", 1], "did you mean 'student-01'"),
        (["override", course.out, "01", "--score", 1], "first column of grades.csv"),
        (["override", course.out, "student-01", "--question", "q9", "--score", 1], "no question 'q9'"),
        (["override", course.out, "student-01", "--score", 85], "out of 4"),
        (["adjust", course.out, "--drop", "q9"], "no question 'q9'"),
        (["adjust", course.work], "holds no results"),
    ]:
        with pytest.raises(GraderError, match=cause):
            course.run(*words)
    assert course.outputs() == before


def test_one_hand_in_credits_two_partners(course):
    course.hand_in({"one.py": WRONG, "two.py": "", "three.py": SCRIPT})
    course.grade()
    course.run("override", course.out, "one", "--partner", "two")
    course.run("override", course.out, "three", "--partner", "four")
    course.run("override", course.out, "one", "--question", "q3", "--score", 1)
    course.grade("--regrade")
    assert course.column("score") == {"one": "3", "two": "3", "three": "4", "four": "4"}
    assert "three handed in for both" in course.page("four")
    course.run("override", course.out, "two", "--clear")
    assert course.column("score")["two"] == "0"


def test_a_mark_settles_a_question_that_could_not_be_run(course):
    course.hand_in({"one.py": f"{RIGHT['q1']}\n{RIGHT['q2']}\nimport absent_one\nabsent_one.go()"})
    course.grade()
    assert course.column("score") == {"one": ""}
    course.run("override", course.out, "one", "--question", "q3", "--score", 2)
    assert course.column("score") == {"one": "4"}
