import csv
import io
import re

from tests.server.course import RIGHT, TOTAL, WRONG, hook, pupil_from
from tests.server.harness import PASSWORD, wait_until

WORK = "/exercises/total/students/1"


def exported(teacher):
    return list(csv.DictReader(io.StringIO(teacher.read("/grades.csv").removeprefix("\ufeff"))))


def guarded(client, method):
    """Every address of the instructor's view, so that a route added later is tested too."""
    paths = [path for path, item in client.app.openapi()["paths"].items() if method in item]
    paths = [path for path in paths if path.startswith("/instructor") and path != "/instructor/sign-in"]
    assert len(paths) >= 5
    return [re.sub(r"{\w+}", "1", path.replace("{exercise_id}", "total")) for path in paths]


def test_every_page_and_action_needs_the_password(client, enrol):
    assert client.post("/instructor/sign-in", data={"password": "guess"}).status_code == 403
    token = enrol().headers["Authorization"]
    client.cookies["grader_instructor"] = token.split()[1]
    for method in ("get", "post"):
        for path in guarded(client, method):
            response = client.request(method, path, headers={"Authorization": token})
            assert response.headers.get("location") == "/instructor/sign-in", path


def test_every_action_needs_the_form_s_token(client, teacher):
    for path in guarded(client, "post"):
        assert client.post(path, data={"csrf": "forged"}).status_code == 403, path
        assert client.post(path).status_code == 403, path


def test_the_cookie_is_closed_to_scripts_and_other_sites(client):
    cookie = client.post("https://testserver/instructor/sign-in", data={"password": PASSWORD}).headers["set-cookie"]
    assert {"httponly", "samesite=lax", "secure"} <= set(cookie.lower().split("; "))


def test_guessing_the_password_is_throttled(client):
    statuses = [client.post("/instructor/sign-in", data={"password": n}).status_code for n in range(11)]
    assert statuses == [403] * 10 + [429]


def test_the_report_groups_where_students_are_stuck_now(enrol, teacher):
    for name in ("student-01", "student-02"):
        enrol(name).submit("max(counts)")
        enrol(name).submit(WRONG)
    enrol("student-03").submit(RIGHT)
    enrol("student-03").submit(WRONG)
    page = teacher.read("/exercises/total")
    assert "<strong>2 students</strong>" in page
    assert WRONG in page
    assert "max(counts)" not in page
    assert "max(counts)" in teacher.read(WORK)


def test_an_override_holds_until_it_is_removed(enrol, teacher, changes):
    pupil = enrol()
    pupil.submit(WRONG)
    teacher.post(WORK, override="0.5")
    pupil.submit(RIGHT)
    assert pupil.progress()["score"] == 0.5
    teacher.post(WORK, override="")
    assert changes == [0, 0.5, 1]


def test_an_override_needs_no_attempt_and_must_be_a_sensible_number(enrol, teacher, changes):
    enrol()
    for typed in ("nan", "inf", "-1", "100", "one"):
        assert teacher.post(WORK, override=typed).status_code == 422
    assert teacher.post("/exercises/total/students/99", override="1").status_code == 404
    teacher.post(WORK, override="1")
    teacher.post(WORK, override="")
    assert changes == [1, None]


def test_marks_for_written_answers_add_to_the_best_attempt(enrol, teacher, changes):
    pupil = enrol()
    pupil.submit(exercise="report", answers={"low": "low = min(counts)", "why": "An outlier."})
    assert "1 written answer to mark" in teacher.read("/exercises/report")
    assert exported(teacher)[0]["report"] == ""
    teacher.post("/exercises/report/students/1", **{"mark-why": "2.5"})
    assert exported(teacher)[0]["report"] == "3.5"
    assert "written answer to mark" not in teacher.read("/exercises/report")
    pupil.submit(exercise="report", answers={"low": "low = min(counts)", "high": "high = max(counts)"})
    assert changes == [1, 3.5, 5.5]
    assert "An outlier." in teacher.read("/exercises/report/students/1")


def test_a_regrade_applies_an_edit_to_every_attempt(enrol, teacher, folder, services):
    enrol("student-01").submit(RIGHT)
    enrol("student-02").submit("max(counts)")
    (folder / "total.md").write_text(TOTAL.replace("sum(counts)", "max(counts)"))
    assert "Graded before your last edit: 2 attempts" in teacher.read("/exercises/total")
    teacher.post("/exercises/total/regrade")
    wait_until(lambda: not services.ledger.waiting())
    assert [row["total"] for row in exported(teacher)] == ["0", "1"]
    assert "Graded before" not in teacher.read("/exercises/total")


def test_a_regrade_by_a_broken_exercise_takes_no_score_away(enrol, teacher, folder, services, changes):
    enrol().submit(RIGHT)
    (folder / "total.md").write_text(TOTAL.replace("sum(counts)", "sum(count)"))
    teacher.post("/exercises/total/regrade")
    wait_until(lambda: not services.ledger.waiting())
    assert changes == [1]
    assert enrol().progress()["status"] == "passed"


def test_the_export_leaves_gaps_and_keeps_names_as_text(client, teacher):
    hook(client, code=RIGHT, student="s1", name='=HYPERLINK("é")')
    hook(client, code=RIGHT)
    (row,) = exported(teacher)
    assert (row["name"], row["total"], row["report"], row["all points"]) == ('\'=HYPERLINK("é")', "1", "", "1")


def test_students_text_stays_text_on_every_page(client, teacher):
    markup = "<script>alert(1)</script>"
    for exercise, answers in (("total", {"q1": repr(markup)}), ("report", {"low": markup, "why": markup})):
        hook(client, exercise, answers=answers, student=markup, name=markup)
    for path in ("/students", "/students/1", "/exercises/total", "/exercises/report", WORK):
        page = teacher.read(path)
        assert "&lt;script&gt;" in page
        assert markup not in page


def test_a_preview_is_not_in_the_class(client, teacher):
    assert pupil_from(client, teacher.post("/preview", exercise="total")).submit(RIGHT).status_code == 200
    assert exported(teacher) == []


def test_an_answer_that_is_rewritten_after_marking_keeps_its_mark_and_is_pointed_out(enrol, teacher, changes):
    def is_pointed_out_after(text):
        enrol().submit(exercise="report", answers={"why": text})
        return "rewritten since marked" in teacher.read("/exercises/report")

    assert not is_pointed_out_after("No idea.")
    teacher.post("/exercises/report/students/1", **{"mark-why": "1"})
    assert not is_pointed_out_after("No idea.")
    assert is_pointed_out_after("An outlier.")
    teacher.post("/exercises/report/students/1", **{"mark-why": "3"})
    assert not is_pointed_out_after("An outlier.")
    assert changes == [0, 1, 3]
