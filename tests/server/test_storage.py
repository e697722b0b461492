from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from grader.errors import GraderError
from grader.server.jobs import Job
from grader.server.ledger import Ticket, outcome_of
from grader.server.storage.database import Database
from grader.server.storage.tables import Base
from grader.submission.cells import Submission
from tests.server.course import RIGHT, WRONG, Pupil, hook
from tests.server.harness import wait_until


def test_the_migrations_build_the_tables_that_the_code_declares(services):
    with services.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_later_release_is_refused(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/later.db")) as db:
        db.migrate()
        with db.write() as session:
            session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        with pytest.raises(GraderError, match="newer statgrader"):
            db.migrate()


def test_stored_work_is_graded_after_a_restart_and_tokens_still_work(running):
    with running() as client:
        services = client.app.state.services
        student = services.accounts.enrol("test", "student-01")
        token = services.accounts.issue(student)
    services.ledger.accept(student.id, Job("total", Submission.from_script(RIGHT), "student-01"), None)
    with running() as client:
        wait_until(lambda: Pupil(client, token).progress()["status"] == "passed")


def test_a_second_outcome_for_an_attempt_changes_nothing(client, services, changes):
    hook(client, code=WRONG, student="s1")
    hook(client, code=RIGHT)
    services.ledger.settle(Ticket(1, 0, 1), "total", outcome_of(services.ledger.attempt(2)))
    assert services.ledger.attempt(1).status == "failed"
    assert changes == [0]


@pytest.mark.parametrize("client", [{"reply_seconds": 5}], indirect=True)
def test_a_score_and_its_announcement_are_stored_together_or_not_at_all(enrol, services):
    heard = []

    def fail_once(_session, change):
        heard.append(change.score)
        if len(heard) == 1:
            raise RuntimeError("The outbox could not be written.")

    services.ledger.listeners.append(fail_once)
    assert enrol().submit(RIGHT).status_code == 202
    wait_until(lambda: enrol().progress()["score"] == 1)
    assert heard == [1, 1]
