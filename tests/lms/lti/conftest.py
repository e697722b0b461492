import time
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from grader.lms.lti.web import Web
from grader.server.app import create_app
from grader.server.lti import outbox
from grader.server.lti.sender import Sender
from grader.server.settings import ServerSettings
from tests.lms.lti.platform import Platform, attribute
from tests.lms.lti.signers import rsa_key
from tests.server.harness import PASSWORD


@pytest.fixture(scope="session")
def web():
    with closing(Web()) as web:
        yield web


class Tool:
    """The real application, connected to a platform. Its sender works, and its clock moves, only when told to."""

    def __init__(self, app, lms):
        self.services, self.lms, self.now = app.state.services, lms, time.time()
        self.client = TestClient(app, base_url="https://tool.invalid")
        self.sender = Sender(self.services.db, self.services.catalog, lambda: app.state.lti.gradebooks, self.time)
        lms.connect(self.client, PASSWORD)

    def time(self):
        return self.now

    def launch(self, user="student-01", exercise="one", **options):
        return self.services.accounts.identify(self.lms.launch(self.client, user, exercise, **options), "page")

    def arrive(self, user="student-01", exercise="one", **options):
        return self.client.post("/lti/launch", **self.lms.log_in(self.client, user, exercise, **options))

    def instruct(self, action, **form):
        csrf = attribute(self.client.get("/instructor/lms"), 'name="csrf" value')
        return self.client.post(f"/instructor/lms/{action}", data=form | {"csrf": csrf})

    def send(self, after=0):
        self.now += after
        for parcel in self.sender.claim(100):
            self.sender.deliver(parcel)


@pytest.fixture
def lms(request):
    with Platform(getattr(request, "param", "moodle")) as lms:
        yield lms


@pytest.fixture
def tool(lms, tmp_path, sandbox, web, monkeypatch):
    folder = tmp_path / "course"
    folder.mkdir()
    for name in ("one", "two"):
        solution = "```python solution points=4\n2 + 2\n```\n"
        (folder / f"{name}.md").write_text(f"---\ntitle: Exercise <{name}>\n---\nAdd.\n\n{solution}")
    app = create_app(ServerSettings(folder=folder, state=tmp_path / "state", instructor_password=PASSWORD), sandbox)
    app.state.lti.key, app.state.lti.web = rsa_key("tool"), web  # These take long to make.
    app.state.services.dispatcher.open()
    with closing(app.state.services.db), closing(app.state.services.dispatcher):
        tool = Tool(app, lms)
        monkeypatch.setattr(outbox, "time", tool)
        yield tool
