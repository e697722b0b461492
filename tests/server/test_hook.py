import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import nbformat
import pytest

from tests.server.course import HOOK, RIGHT, TOTAL, WRONG, hook

GRADE = "/api/exercises/total/grade"


def test_the_result_is_the_one_that_the_library_gives(client, make_grader):
    for code in (RIGHT, WRONG, "1 +", ""):
        expected = make_grader(TOTAL).grade(code).to_dict()
        assert hook(client, code=code, params={"staff": True}).json()["questions"] == expected["questions"]


def test_fields_for_staff_are_left_out_unless_asked_for(client):
    assert hook(client, code=WRONG).json()["questions"][0]["wrong_answer"] is None
    assert hook(client, code=WRONG, params={"staff": True}).json()["questions"][0]["wrong_answer"]


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer wrong", b"Basic token-for-tests", b"Bearer \xe9"])
def test_the_token_is_needed_even_to_learn_that_an_exercise_exists(client, header):
    for path in (GRADE, "/api/exercises/missing/grade"):
        assert client.post(path, json={"code": RIGHT}, headers={"Authorization": header}).status_code == 401
    assert client.get("/api/exercises", headers={"Authorization": header}).status_code == 401


def test_a_student_token_is_not_the_hook_token(client, enrol):
    assert client.post(GRADE, json={"code": RIGHT}, headers=enrol().headers).status_code == 401


def test_a_notebook_may_be_json_or_text(client):
    text = nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(RIGHT)]))
    assert hook(client, notebook=json.loads(text)).json()["status"] == "passed"
    assert hook(client, notebook=text).json()["status"] == "passed"


def test_a_broken_notebook_is_ungraded_and_never_zero(client):
    for notebook in ({"cells": 3}, '{"cells": [{"cell_type": "co', [1]):
        result = hook(client, notebook=notebook).json()
        assert (result["status"], result["score"]) == ("ungraded", None)


def test_bad_bodies_are_refused_with_a_reason(client):
    bodies = [b"", b"{", b"[]", b"{}", b'{"code": 3}', b'{"code": "1", "answers": {}}', b'{"code": "\xff"}']
    bodies += [b'{"code": "\\ud800"}', b'{"code": "1", "student": "a\\u0000"}', b'{"notebook":' + b"[" * 100_000]
    for body in bodies:
        response = client.post(GRADE, content=body, headers=HOOK)
        assert response.status_code == 422, body[:40]
        assert response.json()["detail"]
    assert hook(client, "missing", code=RIGHT).json()["error"] == "no-exercise"


def test_retries_are_one_attempt_even_when_they_overlap(client, services, changes):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: hook(client, code=RIGHT, student="s1", key="k").json(), range(6)))
    assert [reply["status"] for reply in replies] == ["passed"] * 6
    assert services.ledger.progress(1)["total"].attempts == 1
    assert changes == [1]


def test_a_key_belongs_to_one_student_and_one_piece_of_work(client):
    assert hook(client, code=RIGHT, student="s1", key="k").json()["status"] == "passed"
    assert hook(client, code=WRONG, student="s1", key="k").status_code == 409
    assert hook(client, code=WRONG, student=2, key="k").json()["status"] == "failed"


@pytest.mark.parametrize("client", [{"grading_rate": (1, 0.01), "waiting_per_student": 1}], indirect=True)
def test_bursts_are_queued_and_not_refused(client):
    bodies = [{"code": RIGHT}, {"code": RIGHT, "student": "s1"}] * 25
    with ThreadPoolExecutor(len(bodies)) as pool:
        assert {reply.json()["status"] for reply in pool.map(lambda body: hook(client, **body), bodies)} == {"passed"}


def test_replies_match_the_openapi_description(client):
    document = client.get("/openapi.json").json()
    grade = document["paths"]["/api/exercises/{exercise_id}/grade"]["post"]
    listing = document["paths"]["/api/exercises"]["get"]
    for described, value in (
        (grade["requestBody"], {"code": RIGHT, "student": "s1"}),
        (grade["responses"]["200"], hook(client, code=WRONG, params={"staff": True}).json()),
        (grade["responses"]["default"], hook(client).json()),
        (listing["responses"]["200"], client.get("/api/exercises", headers=HOOK).json()),
    ):
        schema = described["content"]["application/json"]["schema"] | {"components": document["components"]}
        jsonschema.validate(value, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate("something else", schema)
