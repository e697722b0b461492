import pytest

from grader.errors import GraderError
from grader.lms.roster import read_roster
from tests.lms.gradebooks import exports

CLASS = """\
Student ID,First name,Last name,E-mail
007001,Student,One,student-01@example.edu
007002,Student,Twö,student-02@example.edu
007003,Student,Same,student-03@example.edu
007004,Student,Same,student-04@example.edu
"""


def read(tmp_path, text):
    path = tmp_path / "roster.csv"
    path.write_bytes(text.encode())
    return read_roster(path)


@pytest.mark.parametrize(
    ("id", "name"),
    [
        ("007002", ""),
        ("7002", ""),
        ("Student-02@Example.edu", ""),
        ("student-02", ""),
        ("student_two", ""),
        ("Two, Student", ""),
        ("55", "twostudent"),
        ("7002", "Twö, S."),
        ("7001", "Student Twö"),  # A download's own number, which is another student's id by chance.
    ],
)
def test_a_student_is_known_by_id_address_or_name(tmp_path, id, name):
    matches = read(tmp_path, CLASS).match({id: name})
    assert matches.found[id].id == "007002"
    assert [student.id for student in matches.missing] == ["007001", "007003", "007004"]


def test_a_shared_name_matches_nobody_and_makes_nobody_missing(tmp_path):
    matches = read(tmp_path, CLASS).match({"55": "Student Same"})
    assert (matches.found, matches.unmatched) == ({}, {"55": "2 students have this name"})
    assert [student.id for student in matches.missing] == ["007001", "007002"]


def test_one_student_never_gets_two_pieces_of_work(tmp_path):
    roster = read(tmp_path, CLASS)
    assert roster.match({"55": "Student One", "56": "Student One"}).found == {}
    matches = roster.match({"student one": "", "7001": ""})
    assert (list(matches.found), list(matches.unmatched)) == (["7001"], ["student one"])


def test_a_student_listed_twice_is_one_student(tmp_path):
    assert len(read(tmp_path, CLASS + CLASS.splitlines()[1]).students) == 4


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (exports.CANVAS, "101"),
        (exports.MOODLE, "101"),
        (exports.MOODLE_GERMAN, "101"),
        (exports.BLACKBOARD, "student-01"),
        (exports.BRIGHTSPACE, "student-01"),
        ("Name\nStudent One\nStudent Two\nStudent Three\n", "Student One"),
        ("Name\nOne, Student\nTwo, Student\nThree, Student\n", "One, Student"),
        (
            "Period 1;\n\nVorname;Nachname;Adresse\nS;One;1@example.edu\nS;Two;2@example.edu\nS;Three;\n",
            "1@example.edu",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_missing_students_are_found_again_by_the_ids_that_they_are_given(tmp_path, text, first):
    roster = read(tmp_path, text)
    missing = roster.match({}).missing
    assert (len(missing), missing[0].id) == (3, first)
    assert tuple(roster.match({student.id: student.name for student in missing}).found.values()) == missing


@pytest.mark.parametrize(
    ("text", "message"),
    [("1@example.edu\n2@example.edu\n", "line 1: no column says who"), ("ID,Name\n,\n", "no students")],
)
def test_a_list_without_headings_or_students_is_refused(tmp_path, text, message):
    with pytest.raises(GraderError, match=message):
        read(tmp_path, text)
