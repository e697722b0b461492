import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import GraderError
from grader.lms.gradebook import Grade, read_gradebook
from grader.sheets.safety import as_text
from grader.sheets.sheet import open_sheet
from tests.lms.gradebooks import exports

NAMED = [("101", "Student One"), ("102", "Student Twö"), ("103", "Student Three")]
SQUASHED = [("101", "onestudent"), ("102", "twstudent"), ("103", "threestudent")]
LOGINS = [("student-01", ""), ("student-02", ""), ("student-03", "")]
CANVAS = exports.CANVAS.format("", "", "")


def read(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "gradebook.csv"
    path.write_bytes(text.encode(encoding))
    return read_gradebook(path, **{"titles": ["Proportional reduction in error", "pre"], **options})


def fill(book, people=SQUASHED, scores=(3, 1, None)):
    return book.fill([Grade(*person, score) for person, score in zip(people, scores, strict=True)], 3)


@pytest.mark.parametrize(
    ("lms", "export", "encoding", "people", "third"),
    [
        ("Canvas", exports.CANVAS, "utf-8", SQUASHED, "3.33"),
        ("Canvas", exports.CANVAS, "utf-8", LOGINS, "3.33"),
        ("Canvas", "sep=;\n" + exports.CANVAS.replace(",", ";").replace(".", ","), "utf-8-sig", SQUASHED, "3,33"),
        ("Canvas", "Period 1\n\n" + exports.CANVAS + ",,,,,,,,\n", "utf-8", SQUASHED, "3.33"),
        ("Moodle", exports.MOODLE, "utf-8", NAMED, "3.33"),
        ("Moodle", exports.MOODLE_GERMAN, "utf-8", NAMED, '"3,33"'),
        ("Moodle", exports.MOODLE_GRADEBOOK, "utf-8", NAMED, "3.33"),
        ("Blackboard", exports.BLACKBOARD, "utf-16", LOGINS, "3.33"),
        ("Brightspace", exports.BRIGHTSPACE, "utf-8", NAMED, "3.33"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_only_the_graded_students_cells_change(tmp_path, lms, export, encoding, people, third):
    out_of = 10 if export is exports.MOODLE_GRADEBOOK else None
    book = read(tmp_path, export.format("", "", "7"), encoding, out_of=out_of)
    filled = fill(book, people)
    assert book.lms == lms
    assert filled.content == export.format("10", third, "7").encode(encoding)
    assert (filled.written, filled.notes, filled.matches.missing) == (2, (), ())


def test_excused_students_stay_excused_and_replaced_grades_are_reported(tmp_path):
    filled = fill(read(tmp_path, exports.CANVAS.format("10.00", "EX", "4")), scores=(3, 3, 0))
    assert filled.content.decode() == exports.CANVAS.format("10.00", "EX", "0")
    assert filled.notes == (
        "Excused, so left as they were (1): Twö, Student.",
        "Earlier grades replaced (1): Three, Student (4 to 0).",
    )


def test_work_that_matches_nobody_is_reported_and_written_nowhere(tmp_path):
    filled = fill(read(tmp_path, CANVAS), [("555", "fourstudent")], [3])
    assert filled.content.decode() == CANVAS
    assert "fourstudent 555 (no student has this id or name)" in filled.notes[0]
    assert len(filled.matches.missing) == 3


def test_another_assignments_worksheet_gets_no_grades(tmp_path):
    filled = fill(read(tmp_path, exports.MOODLE.format("", "", "")), [("201", "Student One")], [3])
    assert filled.written == 0
    assert "another assignment" in filled.notes[0]


@pytest.mark.parametrize("column", ["Quiz 1 (501)", "quiz 1", "501", "Quiz"])
def test_a_column_can_be_named(tmp_path, column):
    assert read(tmp_path, CANVAS, column=column).column == "Quiz 1 (501)"


def test_a_column_with_a_longer_title_is_taken_only_while_it_is_empty(tmp_path):
    export = exports.CANVAS.replace("PRE", "HW 3: Proportional reduction in error")
    assert read(tmp_path, export.format("", "", "")).column.startswith("HW 3")
    with pytest.raises(GraderError, match="--column"):
        read(tmp_path, export.format("5", "", ""))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CANVAS.replace("PRE", "Pre-test"), {}, r"no columns .* --column:\n  'Quiz 1 \(501\)'\n  'Pre-test \(502\)'$"),
        (CANVAS.replace("Quiz 1", "PRE"), {}, "2 columns of grades match"),
        (CANVAS, {"column": "Final Score"}, "no columns of grades match 'Final Score'"),
        (CANVAS, {"out_of": 20}, "is out of 10, not 20"),
        (CANVAS, {"out_of": -1}, "positive"),
        (CANVAS.replace("10.00", "0.00"), {}, "--out-of 100"),
        (exports.MOODLE_GRADEBOOK, {}, "--out-of 100"),
        (exports.MOODLE.replace("Maximum grade", "Scale"), {}, "scale of words"),
        (exports.BLACKBOARD.replace("10 Score", "10 Letter"), {}, "display to Score"),
        ("ID,Name\n1,Student One\n", {}, "no column of grades"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_doubtful_column_is_refused(tmp_path, text, options, message):
    with pytest.raises(GraderError, match=message):
        read(tmp_path, text, **options)


def test_an_instructors_own_workbook_keeps_its_formulas(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Period 1"], [], ["ID", "Name", "PRE", "Double"], [101, "Student One", None, "=C4*2"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "own.xlsx")
    filled = read_gradebook(tmp_path / "own.xlsx", titles=["pre"]).fill([Grade("101", "", 1.5)], 3)
    rows = list(openpyxl.load_workbook(io.BytesIO(filled.content)).active.values)
    assert (rows[0][0], rows[3]) == ("Period 1", (101, "Student One", 1.5, "=C4*2"))
    assert filled.notes == ("The scores are out of 3; --out-of scales them.",)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    rows=st.lists(st.lists(st.text('a,;"\n', max_size=4), min_size=2, max_size=2), min_size=1, max_size=4),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    value=st.text('b,"\n', max_size=3),
    data=st.data(),
)
def test_editing_a_cell_changes_no_other(tmp_path_factory, rows, quoting, value, data):
    rows = [["id", "x", "y"], *([str(number), *row] for number, row in enumerate(rows))]
    path = tmp_path_factory.getbasetemp() / "edited.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(rows)
    row, column = data.draw(st.integers(1, len(rows) - 1)), data.draw(st.integers(0, 2))
    edited = open_sheet(path).grid.edited({row: {column: value}})
    rows[row][column] = value
    assert list(csv.reader(io.StringIO(edited.decode(), newline=""))) == rows


def test_users_text_cannot_be_a_formula():
    for text in ("=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\n=1", "\tx", "\uff1d1"):
        assert as_text(text) == f"'{text}"
    for text in ("", "student-01", "a=b"):
        assert as_text(text) == text
