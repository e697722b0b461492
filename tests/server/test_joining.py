import pytest

from tests.server.course import RIGHT, pupil_from

SECRET = "correct horse"


@pytest.fixture
def join(client, services):
    def post(name, password=SECRET, **options):
        return client.post(f"/join/{services.join_code}", data={"name": name, "password": password}, **options)

    return post


def sign_in(client, name, password=SECRET):
    return client.post("/join", data={"name": name, "password": password})


def test_a_student_joins_and_comes_back_to_their_work(client, join):
    pupil_from(client, join("Student 01")).submit(RIGHT)
    assert pupil_from(client, sign_in(client, "  student  01 ")).progress()["score"] == 1


def test_nobody_can_take_a_name_that_has_joined(client, join):
    join("Student 01")
    for name in ("student 01", "Student\u200b 01", "\uff33tudent 01"):
        assert join(name, "another password").status_code == 409
    assert sign_in(client, "Student 01", "another password").status_code == 403


def test_a_misspelt_name_does_not_start_a_new_student(client, join):
    join("Student 01")
    assert "Nobody has joined with this name" in sign_in(client, "Studnet 01").text


def test_a_name_and_a_fair_password_are_needed(join):
    for name, password in (("", SECRET), (" \0 ", SECRET), ("x" * 101, SECRET), ("Student 01", "short")):
        assert join(name, password).status_code == 422


@pytest.mark.parametrize("client", [{"password_rate": (2, 0.01)}], indirect=True)
def test_guessing_a_password_is_throttled(client, join):
    join("Student 01")
    assert [sign_in(client, "Student 01", guess).status_code for guess in ("a", "b", SECRET)] == [403, 403, 429]


def test_another_site_cannot_sign_a_visitor_in(join):
    assert join("Student 01", headers={"Origin": "https://other.example"}).status_code == 403
    assert join("Student 01", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert join("Student 01", headers={"Origin": "http://testserver"}).status_code == 200


def test_a_replaced_link_admits_nobody_and_keeps_the_class(client, join, teacher):
    old = teacher.join_path()
    join("Student 01")
    teacher.post("/join-link")
    assert client.post(old, data={"name": "Student 02", "password": SECRET}).status_code == 404
    assert client.get(teacher.join_path()).status_code == 200
    assert sign_in(client, "Student 01").status_code == 200


def test_a_new_password_ends_the_old_one_and_its_tokens(client, join, teacher):
    pupil = pupil_from(client, join("Student 01"))
    page = teacher.post(f"/students/{teacher.id_of('Student 01')}/reset").text
    password = page.partition('id="new-password">')[2].partition("<")[0]
    assert pupil.submit(RIGHT).status_code == 401
    assert sign_in(client, "Student 01").status_code == 403
    assert pupil_from(client, sign_in(client, "Student 01", password)).submit(RIGHT).status_code == 200
