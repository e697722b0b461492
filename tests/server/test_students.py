from concurrent.futures import ThreadPoolExecutor

import pytest

from grader.server.storage.tables import Score
from tests.server.course import RIGHT, WRONG, Pupil
from tests.server.harness import wait_until

LOOP = "while True: pass"
HIDDEN = """\
Write `double(x)`.

```python solution
def double(x):
    return 2 * x
```

```python check
ex().check_expr("double(2)").check_result().check_equal()
```

```python check hidden
ex().check_expr("double(7919)").check_result().check_equal()
```
"""


def test_a_wrong_answer_gets_its_hint_and_the_best_attempt_counts(enrol, changes):
    pupil = enrol()
    assert pupil.progress()["status"] == "new"
    wrong = pupil.submit(WRONG)
    assert "how many there are" in wrong.json()["result"]["questions"][0]["message"]
    assert wrong.json()["result"]["questions"][0]["wrong_answer"] is None
    assert pupil.progress()["status"] == "started"
    pupil.submit(RIGHT)
    pupil.submit(WRONG)
    assert pupil.progress().items() >= {"status": "passed", "score": 1, "attempts": 3}.items()
    assert changes == [0, 1]


def test_answers_are_judged_at_their_own_questions(enrol):
    answers = {"low": "low = min(counts)", "high": "high = min(counts)", "why": "An outlier."}
    result = enrol().submit(exercise="report", answers=answers).json()["result"]
    assert [question["score"] for question in result["questions"]] == [1, 0, None]
    assert result["questions"][2]["response"] == "An outlier."


def test_an_answer_to_a_question_that_is_gone_is_refused_and_not_dropped(enrol):
    assert enrol().submit(answers={"renamed": RIGHT}).json()["error"] == "exercise-changed"


def test_running_shows_output_and_is_no_attempt(enrol):
    pupil = enrol()
    shown = pupil.call("POST", "exercises/total/run", {"answers": {"q1": "print(counts)"}}).json()
    assert shown["outputs"][0]["text"].strip() == "[3, 5, 34]"
    assert pupil.progress()["attempts"] == 0


def test_drafts_and_attempts_are_each_student_s_own(enrol):
    one, other = enrol("student-01"), enrol("student-02")
    assert one.call("PUT", "exercises/total/draft", {"answers": {"q1": "é\0"}}).status_code == 204
    reply = one.submit(WRONG, key="same").json()
    draft = one.call("GET", "exercises/total/draft").json()
    assert (draft["answers"], draft["last"]) == ({"q1": "é\0"}, reply)
    assert other.call("GET", "exercises/total/draft").json() == {"answers": {}, "saved_at": None, "last": None}
    assert other.call("GET", f"attempts/{reply['id']}").status_code == 404
    assert other.submit(WRONG, key="same").json()["id"] != reply["id"]
    assert one.submit(WRONG, key="same").json() == reply


def test_a_token_cannot_be_altered(client, enrol):
    one, other = (enrol(name).headers["Authorization"].split()[1].split(".") for name in ("student-01", "student-02"))
    for token in (".".join([one[0], other[1], one[2]]), ".".join([*one[:2], ""]), "nonsense"):
        assert Pupil(client, token).submit(RIGHT).status_code == 401


def test_a_notebook_token_submits_as_that_student_and_does_no_more(client, enrol):
    pupil = enrol()
    notebook = Pupil(client, pupil.call("POST", "notebook-token").json()["token"])
    assert notebook.submit(cells=[{"source": RIGHT, "number": 1}]).json()["result"]["status"] == "passed"
    assert pupil.progress()["score"] == 1
    assert notebook.call("GET", "progress").status_code == 401
    assert notebook.call("POST", "notebook-token").status_code == 401


def test_hidden_checks_count_and_leave_no_trace_for_the_student(enrol, folder, services):
    (folder / "double.md").write_text(HIDDEN)
    honest, lucky = enrol("student-01"), enrol("student-02")
    replies = [
        pupil.submit(f"def double(x):\n    return {value}", "double").json() | {"id": None}
        for pupil, value in ((honest, "2 * x"), (lucky, "4"))
    ]
    assert replies[0] == replies[1]
    assert honest.progress("double") == lucky.progress("double")
    assert lucky.call("GET", "exercises/double/draft").json()["last"] | {"id": None} == replies[0]
    with services.db.read() as session:
        assert [session.get(Score, (user, "double")).counted for user in (1, 2)] == [1, 0.5]


def test_student_code_cannot_read_the_state_or_the_exercises(enrol, services, folder):
    for path in (services.settings.state / "signing-key", folder / "total.md"):
        shown = enrol().call("POST", "exercises/total/run", {"code": f"print(open({str(path)!r}).read())"}).json()
        assert shown["error"]
        assert not shown["outputs"]


@pytest.mark.parametrize("client", [{"grading_rate": (2, 0.01)}], indirect=True)
def test_one_student_s_rate_is_limited_and_the_next_is_not(enrol):
    eager = enrol("student-01")
    replies = [eager.submit(RIGHT) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert int(replies[-1].headers["Retry-After"]) > 0
    assert enrol("student-02").submit(RIGHT).status_code == 200


@pytest.mark.parametrize("client", [{"reply_seconds": 0, "waiting_per_student": 2}], indirect=True)
def test_slow_work_is_acknowledged_once_stored_and_can_be_fetched_later(enrol):
    pupil = enrol()
    first, second, third = pupil.submit(LOOP), pupil.submit(RIGHT), pupil.submit(RIGHT)
    assert (first.status_code, second.status_code, third.json()["error"]) == (202, 202, "still-running")
    result = wait_until(lambda: pupil.call("GET", f"attempts/{second.json()['id']}").json()["result"])
    assert result["status"] == "passed"


def test_loops_do_not_hold_up_the_class(enrol, services):
    looper, other = enrol("student-01"), enrol("student-02")
    other.submit(WRONG)
    with ThreadPoolExecutor(1) as pool:
        loop = pool.submit(looper.submit, LOOP)
        wait_until(lambda: services.dispatcher.load(1))
        assert other.submit(RIGHT).json()["result"]["status"] == "passed"
        assert services.dispatcher.load(1)
    assert loop.result().json()["result"]["questions"][0]["diagnosis"] == "timeout"


def test_files_given_code_and_tests_work_on_the_page(folder, running):
    (folder / "tools.py").write_text("RATE = 3\n")
    blocks = [
        ("test id=a", "assert a == 2"),
        ("given", "from tools import RATE\nb = RATE * a"),
        ("test id=c", "assert c == 7"),
    ]
    text = "".join(f"Go on.\n\n```python {role}\n{code}\n```\n" for role, code in blocks)
    (folder / "steps.md").write_text(f"---\nfiles: tools.py\n---\n{text}```python test hidden\nassert c < 7919\n```\n")
    with running() as client:
        accounts = client.app.state.services.accounts
        pupil = Pupil(client, accounts.issue(accounts.enrol("test", "student-01")))
        page = pupil.call("GET", "exercises/steps/page").text
        assert "RATE" in page and "7919" not in page
        assert pupil.submit(exercise="steps", answers={"a": "a = 2", "c": "c = b + 1"}).json()["result"]["score"] == 2
