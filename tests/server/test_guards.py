import pytest

from tests.server.course import HOOK, hook

SMALL = {"request_bytes": 2**20, "work_characters": 100}


@pytest.mark.parametrize("client", [SMALL], indirect=True)
def test_size_is_limited_whether_or_not_it_is_declared(client, enrol):
    body = b'{"code": "1"' + b" " * 2**20 + b"}"
    for content in (body, iter([body[:1000], body[1000:]])):
        assert client.post("/api/exercises/total/grade", content=content, headers=HOOK).status_code == 413
    assert client.post("/join", data={"name": "x" * 2**20}).status_code == 413
    assert hook(client, code="1" * 101).json()["error"] == "work-too-large"
    assert enrol().call("PUT", "exercises/total/draft", {"answers": {"q1": "1" * 101}}).status_code == 413


def test_pages_run_only_our_scripts_and_only_students_pages_can_be_framed(client):
    for path, framed in (("/", True), ("/join", False), ("/instructor/sign-in", False)):
        policy = client.get(path).headers["content-security-policy"].split("; ")
        assert "script-src 'self'" in policy
        assert ("frame-ancestors 'none'" not in policy) == framed


def test_neither_exercises_nor_state_are_served(client):
    assert client.get("/static/instructor.js").status_code == 200
    for path in ("/total.md", "/static/total.md", "/static/%2e%2e/settings.py", "/static/%00", "/grader.db"):
        assert client.get(path).status_code == 404, path


def test_odd_addresses_get_a_refusal(enrol):
    for path in ("attempts/99999999999999999999", "attempts/x", "exercises/%00/draft", "exercises/..%2Ftotal/draft"):
        assert enrol().call("GET", path).status_code in (404, 422), path
