from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from grader.server.app import create_app
from grader.server.settings import Limits, ServerSettings
from tests.server.course import Pupil, Teacher, write_course
from tests.server.harness import API_TOKEN, PASSWORD


@pytest.fixture
def folder(tmp_path):
    return write_course(tmp_path / "course")


@pytest.fixture
def running(folder, tmp_path, sandbox):
    """A context manager for a client of the application, in this process. Each use finds the last one's state."""

    @contextmanager
    def run(database_url=None, **limits):
        secrets = {"api_token": API_TOKEN, "instructor_password": PASSWORD}
        settings = ServerSettings(folder, tmp_path / "state", database_url, limits=Limits(**limits), jobs=2, **secrets)
        with TestClient(create_app(settings, sandbox), follow_redirects=False) as client:
            yield client

    return run


@pytest.fixture
def client(running, request):
    """Parametrize it indirectly to change limits."""
    with running(**getattr(request, "param", {})) as client:
        yield client


@pytest.fixture
def services(client):
    return client.app.state.services


@pytest.fixture
def enrol(client, services):
    return lambda name="student-01": Pupil(client, services.accounts.issue(services.accounts.enrol("test", name)))


@pytest.fixture
def teacher(client):
    return Teacher(client)


@pytest.fixture
def changes(services):
    """Each counted score that the ledger announces."""
    heard = []
    services.ledger.listeners.append(lambda _session, change: heard.append(change.score))
    return heard
