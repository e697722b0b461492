"""`grader serve`, as a process."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from grader.resources import COURSE
from tests.server.course import RIGHT, hook
from tests.server.harness import API_TOKEN, GRADER, Server


def test_it_serves_with_no_option_and_leaves_the_exercises_folder_alone(folder, tmp_path):
    before = sorted(folder.rglob("*"))
    environment = {"XDG_STATE_HOME": str(tmp_path / "home"), "GRADER_API_TOKEN": "", "GRADER_INSTRUCTOR_PASSWORD": ""}
    with Server(folder, None, env=environment) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        (state,) = (tmp_path / "home" / "statgrader").iterdir()
        token, password = ((state / name).read_text() for name in ("api-token", "instructor-password"))
        assert hook(client, code=RIGHT).status_code == 401
        assert client.get("/api/exercises").status_code == 401
        reply = client.post(
            "/api/exercises/total/grade", json={"code": RIGHT}, headers={"Authorization": f"Bearer {token}"}
        )
        assert reply.json()["status"] == "passed"
        assert client.post("/instructor/sign-in", data={"password": password}).status_code == 303
    assert f"{server.url}/join/" in server.output()
    assert not any(text in server.output() for text in (token, password, "Traceback"))
    assert state.stat().st_mode & 0o077 == 0
    assert sorted(folder.rglob("*")) == before


def refusal(folder, *arguments, **environment):
    command = [*GRADER, "serve", folder, "--state", folder.parent / "state", *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=60)
    assert finished.returncode == 2
    assert "Traceback" not in finished.stderr
    return finished.stderr


def test_it_refuses_to_start_without_confinement(folder):
    assert "--no-sandbox" in refusal(folder, "--port", "0", GRADER_CONFINEMENT="none")


def test_it_says_when_the_port_is_taken(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal(folder, "--port", str(taken.getsockname()[1]))


@pytest.mark.services
def test_the_manual_s_example_grades_the_bundled_course(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    (example,) = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
    with Server(COURSE, tmp_path / "state") as server:
        environment = {"PATH": os.environ["PATH"], "URL": server.url, "GRADER_API_TOKEN": API_TOKEN}
        result = json.loads(subprocess.check_output(["sh", "-c", example], env=environment))
    assert (result["exercise"], result["status"]) == ("pre", "failed")
