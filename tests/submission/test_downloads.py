"""Who handed in what, from plain folders and each LMS's download."""

import os
from contextlib import ExitStack
from datetime import datetime

import pytest

from grader.errors import GraderError
from grader.submission import SubmissionError
from grader.submission.downloads import find_hand_ins
from tests.submission.notebooks import write_files, zipped


def found(*paths):
    """Each student's hand-in, with the contents of their files."""
    with ExitStack() as zips:
        hand_ins = find_hand_ins(paths, "pre", zips).hand_ins
        return {hand_in.student: (hand_in, [file.read().decode() for file in hand_in.files]) for hand_in in hand_ins}


def contents(*paths):
    return {student: texts for student, (_, texts) in found(*paths).items()}


@pytest.fixture(params=["folder", "zip", "wrapped zip", "zip in a folder"])
def download(request, tmp_path):
    def make(files):
        if request.param == "folder":
            return write_files(tmp_path, files)
        wrapper = "Week 3/" * (request.param == "wrapped zip")
        write_files(tmp_path, {"all.zip": zipped({wrapper + name: content for name, content in files.items()})})
        return tmp_path if request.param == "zip in a folder" else tmp_path / "all.zip"

    return make


def test_canvas(download):
    files = {
        "onestudent_101_9001_pre.ipynb": "old",
        "onestudent_LATE_101_10002_pre-1.ipynb": "new",
        "twostudent_102_9003_my_hw_2_3_final-2.py": "two",
        "group3_103_9004_pre.py": "group",
        "fourstudent_104_text.html": "typed",
        "LATE_anon_a1B2c_9005_pre.py": "anonymous",
    }
    students = found(download(files))
    assert {id: (hand_in.name, hand_in.late, texts) for id, (hand_in, texts) in students.items()} == {
        "101": ("onestudent", True, ["new"]),
        "102": ("twostudent", False, ["two"]),
        "103": ("group3", False, ["group"]),
        "104": ("fourstudent", False, ["typed"]),
        "a1B2c": ("", True, ["anonymous"]),
    }
    assert students["101"][0].attempts == 2


def test_moodle(download):
    files = {
        "Student One_501_assignsubmission_file/pre.ipynb": "one",
        "Stüdent O'Two_502_assignsubmission_file_/work/pre.ipynb": "two",
        "Student_Three_503_assignsubmission_file_pre_1_2_x.py": "three",
    }
    assert {id: (hand_in.name, texts) for id, (hand_in, texts) in found(download(files)).items()} == {
        "501": ("Student One", ["one"]),
        "502": ("Stüdent O'Two", ["two"]),
        "503": ("Student_Three", ["three"]),
    }


def test_blackboard(download):
    files = {
        "Week_3_s_one_attempt_2025-10-10-09-00-00.txt": "Name: Student One (s_one)\r\nAssignment: Week_3",
        "Week_3_s_one_attempt_2025-10-10-09-00-00_pre.ipynb": "old",
        "Week_3_s_one_attempt_2025-10-11-08-00-00_fixed.ipynb": "new",
        "Week_3_s_one_attempt_2025-10-11-08-00-00.txt": "Name: Student One (s_one)\r\nAssignment: Week_3",
        "Week_3_s_two_attempt_2025-10-10-09-30-00_pre.py": "two",
        "Week_3_s_two_attempt_2025-10-12-09-30-00_pre.pdf": "printed",
        "Week_3_s_three_attempt_2025-10-10-09-30-00.txt": "Name: Student Three (s_three)",
    }
    students = found(download(files))
    assert {id: texts for id, (_, texts) in students.items()} == {"s_one": ["new"], "s_two": ["two"], "s_three": []}
    one, two = students["s_one"][0], students["s_two"][0]
    assert (one.name, one.time, one.attempts) == ("Student One", datetime(2025, 10, 11, 8), 2)
    assert (two.time.day, two.has_later_attempt) == (10, True)


def test_blackboard_without_receipts(download):
    files = {f"Week_3_{who}_attempt_2025-10-10-09-00-00_pre.py": who for who in ("a_one", "btwo")}
    assert contents(download(files)) == {"a_one": ["a_one"], "btwo": ["btwo"]}


def test_brightspace(download):
    files = {
        "index.html": "listing",
        "701-55 - Student One - Oct 9, 2025 1022 AM/pre.ipynb": "first",
        "701-55 - Student One - Oct 10, 2025 1222 AM/pre.ipynb": "second",
        "701-55 - Student One - Oct 10, 2025 122 PM/pre.ipynb": "third",
        "702-55 - Student Two-Part - Sep 30, 2025 1205 PM - my work - final.py": "two",
        "703-55 - Student Three - 10 October 2025 1430/pre.py": "three",
    }
    assert {id: (hand_in.name, hand_in.time, texts) for id, (hand_in, texts) in found(download(files)).items()} == {
        "701": ("Student One", datetime(2025, 10, 10, 13, 22), ["third"]),
        "702": ("Student Two-Part", datetime(2025, 9, 30, 12, 5), ["two"]),
        "703": ("Student Three", datetime(2025, 10, 10, 14, 30), ["three"]),
    }


def test_attempts_whose_dates_cannot_be_read_are_all_kept(tmp_path):
    files = {f"701-55 - Student One - {day} okt. 2025 1022/pre.py": str(day) for day in (9, 10)}
    assert sorted(contents(write_files(tmp_path, files))["701"]) == ["10", "9"]


def test_plain_folder(tmp_path):
    files = {"s10.py": "10", "s2.ipynb.json": "2", "a.b/work/hw.py": "ab", "s3.pdf": "3", "README.md": "", "d.csv": ""}
    files |= dict.fromkeys(["statgrader.lib", "statgrader-1-py3-none-any.whl", "hw.selfcheck", "d.csv.for-setup"], "x")
    write_files(tmp_path, files | {".DS_Store": "", "a.b/.ipynb_checkpoints/hw.py": ""})
    (tmp_path / "s4").mkdir()
    assert list(contents(tmp_path).items()) == [
        ("a.b", ["ab"]),
        ("s2", ["2"]),
        ("s3", ["3"]),
        ("s4", []),
        ("s10", ["10"]),
    ]


def test_names_that_only_look_like_canvas_are_kept_apart(tmp_path):
    files = {"lab_3_2025_one.py": "1", "lab_3_2025_two.py": "2", "three/hw_1_2_final.py": "3"}
    assert list(contents(write_files(tmp_path, files))) == ["lab_3_2025_one", "lab_3_2025_two", "three"]


def test_a_students_own_file_name_does_not_make_them_somebody_else(tmp_path):
    plain = {"one/hw_1_2_final.py": "1", "two/hw.py": "2"}
    canvas = {"one_101_9001_x_102_assignsubmission_file_pre.py": "1", "two_102_9002_pre.py": "2"}
    assert contents(write_files(tmp_path / "plain", plain)) == {"one": ["1"], "two": ["2"]}
    assert contents(write_files(tmp_path / "canvas", canvas)) == {"101": ["1"], "102": ["2"]}


@pytest.mark.parametrize("names", [["one/hw.py", "two/hw.py"], ["one", "two"], ["one.zip", "two.zip"]])
def test_files_with_one_name_take_their_folders(tmp_path, names):
    for who in ("one", "two"):
        write_files(tmp_path, {f"{who}/hw.py": who, f"{who}.zip": zipped({"hw.py": who})})
    assert contents(*(tmp_path / name for name in names)) == {"one": ["one"], "two": ["two"]}


def test_a_folder_round_the_class_is_not_a_student_but_a_lone_students_folder_is(tmp_path):
    write_files(tmp_path, {"all.zip": zipped({"week/one.py": "1", "week/two.py": "2"}), "class/one/hw.py": "1"})
    assert list(contents(tmp_path / "all.zip")) == ["one", "two"]
    assert list(contents(tmp_path / "class")) == ["one"]


def test_zip_entries_are_names_and_never_paths(tmp_path):
    write_files(tmp_path, {"in/all.zip": zipped({"../one.py": "1", f"{tmp_path}/two.py": "2", "three\\hw.py": "3"})})
    students = contents(tmp_path / "in/all.zip")
    assert (students["one"], students["three"]) == (["1"], ["3"])
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "all.zip"]


def test_a_link_in_a_students_folder_is_not_followed(tmp_path):
    write_files(tmp_path, {"solution.py": "secret", "class/one/notes.pdf": ""})
    (tmp_path / "class/one/hw.py").symlink_to(tmp_path / "solution.py")
    with pytest.raises(SubmissionError, match="link"):
        found(tmp_path / "class")


def test_a_name_that_is_not_utf8_is_spelled_out(tmp_path):
    write_files(tmp_path, {os.fsdecode(b"caf\xe9.py"): "1"})
    assert contents(tmp_path) == {"caf\\xe9": ["1"]}


def test_a_bad_path_or_download_is_named(tmp_path):
    write_files(tmp_path, {"all.zip": "cut short"})
    with pytest.raises(GraderError, match=r"all\.zip cannot be opened"):
        found(tmp_path / "all.zip")
    with pytest.raises(GraderError, match="absent: no such file"):
        found(tmp_path / "absent")
