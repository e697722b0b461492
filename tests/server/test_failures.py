"""Processes are killed while a class submits, and the LMS is down for a while."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import pytest
from sqlalchemy import select

from grader.server.ledger import read_work
from grader.server.storage.database import Database
from grader.server.storage.tables import StoredAttempt
from tests.lms.lti.platform import Platform
from tests.server.backends import Redis, postgres
from tests.server.course import RIGHT, TOTAL, WRONG, Pupil, Teacher, hook, write_course
from tests.server.harness import PASSWORD, Server, Worker, wait_until

pytestmark = pytest.mark.services

STUDENTS = [f"student-{number:02}" for number in range(12)]
MOST_ATTEMPTS_EACH = 60
PAUSE = "import time; time.sleep(0.3)"  # So that each kill finds work under way.


class Class:
    """Students who send wrong answers until told to stop, retrying as the student's page does."""

    def __init__(self, client, lms):
        self.pupils = {name: Pupil(client, lms.launch(client, name, "total")) for name in STUDENTS}
        self.acknowledged, self.retries = {}, 0

    def submit(self, name, code):
        def acknowledgement():
            with suppress(httpx.TransportError):
                reply = self.pupils[name].submit(code, key=str(hash(code)))
                assert reply.status_code in (200, 202, 429), reply.text
                return reply.is_success and reply.json()
            self.retries += 1
            return None

        self.acknowledged[wait_until(acknowledgement)["id"]] = code

    @contextmanager
    def submitting(self):
        done = threading.Event()

        def work(name):
            for number in range(MOST_ATTEMPTS_EACH):
                if not done.is_set():
                    self.submit(name, f"# {name}, {number}\n{PAUSE}\n{WRONG}")

        with ThreadPoolExecutor(len(STUDENTS)) as pool:
            students = [pool.submit(work, name) for name in STUDENTS]
            try:
                self.make_progress()
                yield
            finally:
                done.set()
        for student in students:
            student.result()

    def make_progress(self):
        target = len(self.acknowledged) + len(STUDENTS)
        wait_until(lambda: len(self.acknowledged) >= target)

    def finish(self):
        """Every other student ends with the right answer. Returns the grades that the LMS should come to hold."""
        for name in STUDENTS[::2]:
            self.submit(name, f"# {name}\n{RIGHT}")
        return {(name, "total"): int(name in STUDENTS[::2]) for name in STUDENTS}

    def check_records(self, database_url):
        with closing(Database(database_url)) as db, db.read() as session:
            wait_until(lambda: not session.scalar(select(StoredAttempt.id).where(StoredAttempt.waiting)))
            attempts = session.scalars(select(StoredAttempt)).all()
        stored = {attempt.id: read_work(attempt.work).cells[0].source for attempt in attempts}
        assert stored == self.acknowledged
        assert set(Counter(stored.values()).values()) == {1}
        assert all(each.status == ("passed" if RIGHT in stored[each.id] else "failed") for each in attempts)
        assert self.retries, "No request was cut short, so nothing was tested."


@pytest.fixture
def stack(folder):
    (folder / "total.md").write_text(TOTAL.replace("timeout: 1", "timeout: 10"))
    with ExitStack() as stack:
        yield stack


def open_class(stack, server):
    lms = stack.enter_context(Platform("canvas"))
    client = stack.enter_context(httpx.Client(base_url=server.url, timeout=60, trust_env=False))
    lms.connect(client, PASSWORD)
    return lms, client, Class(client, lms)


def test_one_server_on_sqlite_is_killed(stack, folder, tmp_path):
    server = stack.enter_context(Server(folder, tmp_path / "state"))
    lms, client, students = open_class(stack, server)
    lms.down()
    with students.submitting():
        server.kill()
        server.start()
        students.make_progress()
    grades = students.finish()
    wait_until(lambda: ">retrying<" in Teacher(client).read("/exercises/total"))
    assert not lms.grades
    lms.up()
    wait_until(lambda: lms.grades == grades)
    students.check_records(f"sqlite:///{server.state}/grader.db")
    wait_until(lambda: Teacher(client).read("/exercises/total").count(">sent<") == len(STUDENTS))


def test_the_server_a_worker_and_redis_are_killed_in_turn(stack, folder, tmp_path):
    database, redis = stack.enter_context(postgres()), stack.enter_context(Redis())
    doomed, _ = (stack.enter_context(Worker(folder, redis.url, "--jobs", 2)) for _ in range(2))
    server = stack.enter_context(Server(folder, tmp_path / "state", "--database", database.url, "--broker", redis.url))
    lms, client, students = open_class(stack, server)
    wait_until(lambda: "Grading the exercises" in doomed.output())
    with students.submitting():
        server.kill()
        server.start()
        students.make_progress()
        doomed.kill()
        students.make_progress()
        lms.down()
        redis.kill()
        wait_until(lambda: "when Redis answers" in server.output())
        redis.start()
        students.make_progress()
    grades = students.finish()
    assert lms.grades != grades
    lms.up()
    wait_until(lambda: lms.grades == grades)
    students.check_records(database.url)

    # The rest of what depends on PostgreSQL or on a worker.
    teacher, pupil = Teacher(client), students.pupils[STUDENTS[0]]
    for page in ("", "/students", "/students/1", "/exercises/total", "/exercises/total/students/1", "/grades.csv"):
        assert "total" in teacher.read(page) or STUDENTS[0] in teacher.read(page)
    assert pupil.progress()["status"] == "passed"
    assert (
        pupil.call("POST", "exercises/total/run", {"code": "print(counts[0])"}).json()["outputs"][0]["text"][0] == "3"
    )


def test_a_worker_never_grades_by_an_old_copy_of_the_exercise(stack, folder, tmp_path):
    copy, redis = write_course(tmp_path / "copy"), stack.enter_context(Redis())
    edited = TOTAL.replace(RIGHT, "max(counts)")
    (folder / "total.md").write_text(edited)
    worker = stack.enter_context(Worker(copy, redis.url))
    server = stack.enter_context(Server(folder, tmp_path / "state", "--broker", redis.url))
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(hook, client, code="max(counts)")
        wait_until(lambda: "not the same as the server's" in worker.output())
        (copy / "total.md").write_text(edited)
        assert reply.result().json()["status"] == "passed"
