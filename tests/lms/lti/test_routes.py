import itertools
import time
from urllib.parse import urlsplit

import pytest
from sqlalchemy import select, update

from grader.server.lti import launching
from grader.server.lti.tables import Delivery, Invitation
from grader.server.storage.tables import User
from tests.lms.lti.platform import Platform, attribute
from tests.lms.lti.signers import CLAIM, INSTRUCTOR


def refused(response, words):
    return response.status_code in range(400, 500) and words in response.text and "data-token" not in response.text


def test_a_launch_signs_the_student_in(tool):
    assert attribute(tool.arrive(), "data-path") == "/exercises/one?alone"
    assert attribute(tool.arrive(exercise=None), "data-path") == "/"
    assert tool.launch() == tool.launch() != tool.launch("student-02")
    with tool.services.db.read() as session:
        assert session.execute(select(User.name, User.section)).first() == ("student-01", "Statistics")
    assert refused(tool.arrive(exercise="three"), "none of that name")
    tool.lms.signer.changes = {CLAIM + "target_link_uri": "https://tool.invalid/exercises/two"}
    assert attribute(tool.arrive(exercise=None), "data-path") == "/exercises/two?alone"


def test_a_login_may_be_posted_and_may_leave_out_the_client_id(tool):
    login = tool.client.post("/lti/login", data={"iss": tool.lms.url, "login_hint": "a&b", "extra": "x"})
    assert "login_hint=a%26b" in attribute(login, "data-destination")
    for stranger in ({"iss": "https://other.invalid"}, {"iss": tool.lms.url, "client_id": "other"}):
        assert refused(tool.client.post("/lti/login", data=stranger | {"login_hint": "a"}), "not connected")


def test_nonsense_is_refused_without_a_crash(tool):
    login = {"iss": tool.lms.url, "login_hint": "a"}
    launch = tool.lms.log_in(tool.client, "student-01")
    forms = {
        "login": login | {"lti_message_hint": ""},
        "launch": launch["data"] | {"proof": ""},
        "choose": {"ticket": ""},
    }
    forms["launch"]["proof"] = launch["headers"]["Cookie"].partition("=")[2]
    for route, form in forms.items():
        for name, text in itertools.product(form, ["\0", "a.b.c", "e30.e30.", "\N{SNOWMAN}" * 10_000, "x" * 70_000]):
            response = tool.client.post(f"/lti/{route}", data=form | {name: text})
            assert response.status_code < 500
            assert "data-token" not in response.text


def test_a_launch_works_once(tool):
    launch = tool.lms.log_in(tool.client, "student-01")
    assert attribute(tool.client.post("/lti/launch", **launch), "data-token")
    assert refused(tool.client.post("/lti/launch", **launch), "has been used")
    fresh = tool.lms.log_in(tool.client, "student-01")
    fresh["data"]["id_token"] = launch["data"]["id_token"]
    assert refused(tool.client.post("/lti/launch", **fresh), "nonce")


def test_a_login_must_be_ours_and_recent(tool, monkeypatch):
    launch = tool.lms.log_in(tool.client, "student-01")
    launch["data"]["state"] = "made-up"
    assert refused(tool.client.post("/lti/launch", **launch), "waited too long")
    monkeypatch.setattr(launching, "LOGIN_SECONDS", -1)
    assert refused(tool.arrive(), "waited too long")


def test_a_launch_works_only_in_the_browser_that_began_it(tool):
    launch = tool.lms.log_in(tool.client, "student-01")
    form, proof = launch["data"], launch["headers"]["Cookie"].partition("=")[2]
    tool.client.cookies.clear()
    assert "data-token" not in tool.client.post("/lti/launch", data=form).text
    assert refused(tool.client.post("/lti/launch", data=form | {"proof": "wrong"}), "could not confirm")
    from_elsewhere = tool.client.post("/lti/launch", data=form | {"proof": proof}, headers={"Origin": tool.lms.url})
    assert refused(from_elsewhere, "another site")
    assert attribute(tool.client.post("/lti/launch", data=form | {"proof": proof}), "data-token")


def test_the_platforms_error_is_shown_as_text(tool):
    assert refused(tool.client.post("/lti/launch", data={"error": "<b>login_required"}), "&lt;b&gt;login_required")


def test_an_unknown_deployment_waits_for_the_instructor(tool):
    tool.lms.deployment = "deployment-2"
    for _ in range(2):
        assert refused(tool.arrive(), "not allowed in yet")
    assert 'value="deployment-2"' in tool.client.get("/instructor/lms").text
    tool.instruct("change", registration=1, allow="deployment-2")
    assert tool.launch()
    tool.instruct("change", registration=1, enabled=False)
    assert refused(tool.client.get(tool.lms.login_url("student-01")), "not connected")


@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_only_the_first_deployment_of_a_platform_that_named_none_is_trusted(tool):
    assert tool.launch()
    tool.lms.deployment = "deployment-2"
    assert refused(tool.arrive(), "not allowed in yet")


def test_staff_get_a_preview_and_no_grade(tool):
    tool.launch(roles=[INSTRUCTOR])
    with tool.services.db.read() as session:
        assert session.scalars(select(User.realm)).all() == ["preview"]
        assert session.scalar(select(Delivery)) is None


def test_deep_linking_returns_graded_links(tool):
    picker = tool.arrive("teacher", roles=[INSTRUCTOR], deep_link=True)
    assert "Exercise &lt;one&gt;" in picker.text
    ticket = attribute(picker, 'name="ticket" value')
    chosen = tool.client.post("/lti/choose", data={"ticket": ticket, "exercise": ["two", "one"]})
    token = attribute(chosen, 'name="JWT" value')
    tool.lms.answer("POST", urlsplit(attribute(chosen, "action")).path, {}, {}, f"JWT={token}".encode())
    assert [item["custom"] for item in tool.lms.content_items] == [{"exercise": "two"}, {"exercise": "one"}]
    assert tool.lms.content_items[0]["lineItem"]["scoreMaximum"] == 4
    state = tool.lms.log_in(tool.client, "student-01")["data"]["state"]
    assert refused(tool.client.post("/lti/choose", data={"ticket": state, "exercise": "one"}), "has been used")


def invite(tool, **form):
    return attribute(tool.instruct("invite", **form), 'id="invitation" value')


def test_an_invitation_works_once_and_keeps_platforms_apart(tool):
    invitation = invite(tool, private="on")
    assert refused(tool.client.get(invitation), "Paste its address")
    with Platform() as other:
        other.faults["register"] = [422]
        assert refused(other.accept(tool.client, invitation), "can be used again")
        assert other.accept(tool.client, invitation).status_code == 200
        assert refused(other.accept(tool.client, invitation), "has been used")
        namesake = tool.services.accounts.identify(other.launch(tool.client, "student-01"), "page")
    assert namesake.id != tool.launch("student-01").id


def test_nothing_is_fetched_without_a_good_invitation(tool):
    tool.lms.requests.clear()
    assert refused(tool.lms.accept(tool.client, "/lti/register/made-up"), "has been used")
    assert refused(tool.lms.accept(tool.client, invite(tool)), "private network")
    invitation = invite(tool, private="on")
    with tool.services.db.write() as session:
        session.execute(update(Invitation).values(expires=time.time() - 1))
    assert refused(tool.lms.accept(tool.client, invitation), "run out")
    assert tool.lms.requests == []


def test_an_invitation_cannot_replace_a_registration(tool):
    assert refused(tool.lms.accept(tool.client, invite(tool, private="on")), "already connected")


def test_a_registration_by_hand_can_be_corrected_without_losing_students(tool):
    student = tool.launch()
    typed = vars(tool.lms.registration()) | {"deployments": " a, b ", "client_id": f" {tool.lms.client_id} "}
    assert refused(tool.instruct("add", **typed | {"keys_url": "lms.invalid/keys"}), "not a web address")
    assert refused(tool.instruct("add", **typed | {"deployments": ""}), "all needed")
    assert tool.instruct("add", **typed).status_code == 200
    assert refused(tool.arrive(), "not allowed in yet")
    tool.lms.deployment = "b"
    assert tool.launch() == student
    tool.lms.client_id = "second-client"
    tool.instruct("add", **typed | {"client_id": "second-client"})
    assert tool.launch() != student


def test_only_the_instructor_manages_connections(tool):
    actions = [f"/instructor/lms/{action}" for action in ("invite", "add", "change", "retry")]
    assert {tool.client.post(action, data={"registration": 1}).status_code for action in actions} == {403}
    tool.client.cookies.clear()
    assert {tool.client.post(action, data={"x": 1}).url.path for action in actions} == {"/instructor/sign-in"}
    assert tool.client.get("/instructor/lms").url.path == "/instructor/sign-in"
