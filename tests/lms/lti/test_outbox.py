from datetime import UTC, datetime

import pytest

from grader.server.lti import outbox
from grader.server.lti.sender import CONFLICT_TRIES, LEASE_SECONDS, LONGEST_WAIT_SECONDS
from grader.server.storage.tables import Score
from tests.lms.lti.signers import AGS

CELL = ("student-01", "one")
CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
every_product = pytest.mark.parametrize("lms", ["canvas", "moodle", "openedx"], indirect=True)


def give(tool, points, exercise="one"):
    tool.services.ledger.adjust(1, exercise, 4, points, {})


def delivery(tool):
    with tool.services.db.read() as session:
        return outbox.deliveries(session, "one")[1][0]


def type_into_gradebook(tool, points, seconds_ahead, **more):
    stamp = datetime.fromtimestamp(tool.now + seconds_ahead, UTC).isoformat()
    tool.lms.held[CELL] = {"scoreGiven": points, "scoreMaximum": 4, "timestamp": stamp, **more}
    tool.lms.grades[CELL] = points


@every_product
def test_only_the_newest_score_is_sent_and_only_once(tool, lms):
    tool.launch()
    tool.send()
    assert lms.received == []
    give(tool, 1)
    give(tool, 2)
    assert delivery(tool).state == "waiting"
    tool.send()
    give(tool, 0)
    tool.send()
    assert lms.grades == {CELL: 2}  # The next must wait for a timestamp that is a whole second later.
    tool.send(after=1.1)
    tool.launch()
    tool.send(after=LONGEST_WAIT_SECONDS)
    assert [(score["scoreGiven"], score["scoreMaximum"]) for score in lms.received] == [(2, 4), (0, 4)]
    assert (lms.requests.count("scores"), delivery(tool).state) == (2, "sent")


def test_an_outage_is_waited_out_with_the_same_timestamp(tool, lms):
    tool.launch()
    give(tool, 3)
    lms.down()
    waits, first_try = [], tool.now + LONGEST_WAIT_SECONDS
    for _ in range(11):
        tool.send(after=LONGEST_WAIT_SECONDS)
        waits.append(delivery(tool).due - delivery(tool).time)
    assert waits[0] <= 1 < waits[4] < waits[-1] <= LONGEST_WAIT_SECONDS
    assert "could not be reached" in tool.client.get("/instructor/lms").text
    lms.up()
    tool.send(after=LONGEST_WAIT_SECONDS)
    assert lms.grades == {CELL: 3}
    assert datetime.fromisoformat(lms.received[0]["timestamp"]).timestamp() == pytest.approx(first_try, abs=0.01)


@pytest.mark.parametrize(("place", "statuses"), [("scores", [503]), ("scores", [401, 401]), ("token", [400, 400])])
def test_passing_faults_are_retried(tool, lms, place, statuses):
    tool.launch()
    give(tool, 3)
    lms.faults[place] = list(statuses)
    tool.send()
    assert delivery(tool).state == "retrying"
    tool.send(after=2)
    assert lms.grades == {CELL: 3}


def test_a_request_to_slow_down_is_obeyed(tool, lms):
    tool.launch()
    give(tool, 3)
    lms.faults["scores"] = [429]
    tool.send()
    give(tool, 4)
    tool.send(after=100)
    assert lms.grades == {}
    tool.send(after=21)
    assert lms.grades == {CELL: 4}


@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_a_token_is_kept_until_it_is_rejected(tool, lms):
    tool.launch()
    for points in (1, 2, 3):
        if points == 3:
            lms.signer.scopes.clear()
        give(tool, points)
        tool.send(after=2)
    assert (lms.grades, lms.requests.count("token")) == ({CELL: 3}, 2)


@every_product
def test_a_lost_reply_does_not_count_twice(tool, lms):
    tool.launch()
    give(tool, 3)
    lms.faults["scores"] = ["lost"]
    tool.send()
    assert delivery(tool).state == "retrying"
    tool.send(after=2)
    assert (len(lms.received), delivery(tool).state) == (1, "sent")


def test_a_lost_reply_is_settled_where_results_cannot_be_read(tool, lms):
    lms.signer.changes = {AGS + "claim/endpoint": {"scope": [AGS + "scope/score"], "lineitem": lms.line_item("one")}}
    tool.launch()
    give(tool, 3)
    lms.faults["scores"] = ["lost"]
    for _ in range(3):
        tool.send(after=5)
    assert (lms.grades, delivery(tool).state) == ({CELL: 3}, "sent")
    assert "results" not in lms.requests


def test_a_sender_that_dies_leaves_the_score_to_another(tool, lms):
    tool.launch()
    give(tool, 1)
    (abandoned,) = tool.sender.claim(5)
    give(tool, 2)
    assert tool.sender.claim(5) == []
    tool.send(after=LEASE_SECONDS + 1)
    tool.sender.deliver(abandoned)  # It was only slow, after all.
    assert (lms.grades, delivery(tool).state) == ({CELL: 2}, "sent")


def test_a_change_during_a_request_is_not_lost(tool, lms):
    tool.launch()
    give(tool, 1)
    (parcel,) = tool.sender.claim(5)
    give(tool, 2)
    tool.sender.deliver(parcel)
    assert delivery(tool).state == "waiting"
    tool.send(after=2)
    assert lms.grades == {CELL: 2}


@every_product
def test_a_newer_grade_from_the_instructor_stands_until_they_say(tool, lms):
    tool.launch()
    give(tool, 1)
    type_into_gradebook(tool, 4, seconds_ahead=30)
    tool.send()
    assert (lms.grades, delivery(tool).state) == ({CELL: 4}, "refused")
    assert "changed in the LMS" in delivery(tool).detail
    tool.instruct("retry")
    tool.send(after=60)
    assert lms.grades == {CELL: 1}


def test_a_platform_whose_clock_is_ahead_still_gets_the_score(tool, lms):
    tool.launch()
    give(tool, 1)
    tool.send()
    type_into_gradebook(tool, 1, seconds_ahead=30)
    give(tool, 2)
    for _ in range(5):
        tool.send(after=10)
    assert lms.grades == {CELL: 2}


@every_product
def test_a_refusal_is_shown_and_tried_again_at_the_next_launch(tool, lms):
    tool.launch()
    lms.not_students.add("student-01")
    give(tool, 3)
    for _ in range(CONFLICT_TRIES + 3):
        tool.send(after=LONGEST_WAIT_SECONDS)
    assert delivery(tool).state == "refused"
    assert f"HTTP {lms.rules.not_a_student}" in delivery(tool).detail
    assert lms.requests.count("scores") == (1 if lms.product == "canvas" else CONFLICT_TRIES + 1)
    lms.not_students.clear()
    tool.launch()
    tool.send(after=2)
    assert lms.grades == {CELL: 3}


@pytest.mark.parametrize("lms", ["canvas"], indirect=True)
def test_canvas_counts_an_attempt_only_for_new_work(tool, lms):
    tool.launch()
    give(tool, 1)
    with tool.services.db.write() as session:
        session.get(Score, (1, "one")).submitted_at = 1_700_000_000
    tool.send()
    give(tool, 2)
    tool.send(after=2)
    assert [score[CANVAS_SUBMISSION]["new_submission"] for score in lms.received] == [True, False]
    assert lms.received[0]["submission"] == {"submittedAt": "2023-11-14T22:13:20.000+00:00"}


def test_the_instructors_comment_is_kept(tool, lms):
    tool.launch()
    type_into_gradebook(tool, 1, seconds_ahead=-30, comment="See me.")
    give(tool, 2)
    tool.send()
    assert lms.received[0]["comment"] == "See me."


def test_a_withdrawn_score_leaves_the_gradebook(tool, lms):
    tool.launch()
    for points in (3, None):
        give(tool, points)
        tool.send(after=2)
    assert lms.grades == {CELL: None}


def test_work_done_before_a_link_is_opened_counts_and_a_course_link_gets_the_total(tool, lms):
    tool.launch(exercise=None)
    give(tool, 3)
    tool.send()
    assert [(score["scoreGiven"], score["scoreMaximum"]) for score in lms.received] == [(3, 8)]
    give(tool, 4, "two")
    tool.launch()
    tool.send(after=2)
    assert lms.grades == {("student-01", "course"): 7, CELL: 3}


def test_a_link_that_is_pointed_at_another_exercise_keeps_its_grade_until_there_is_a_new_one(tool, lms):
    tool.launch()
    give(tool, 3)
    tool.send()
    lms.signer.changes = {"https://purl.imsglobal.org/spec/lti/claim/custom": {"exercise": "two"}}
    tool.launch()
    give(tool, 1)
    tool.send(after=2)
    assert lms.grades == {CELL: 3}
    give(tool, 2, "two")
    tool.send(after=2)
    assert lms.grades == {CELL: 2}
