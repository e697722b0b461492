"""The released notebook in a real kernel."""

import re
from contextlib import contextmanager

import httpx
import pytest
from nbclient import NotebookClient
from nbclient.util import run_sync
from nbformat.v4 import new_code_cell

from grader.resources import COURSE
from tests.release.handouts import cell, release
from tests.server.course import Teacher, pupil_from
from tests.server.harness import Server, free_port

CHECK = 'self_check("q1")'


@contextmanager
def jupyter(notebook, folder, first="pass"):
    """Runs the notebook from the top, and gives a function that runs one more cell and returns what it shows."""
    client = NotebookClient(notebook, timeout=60, resources={"metadata": {"path": str(folder)}})
    with client.setup_kernel():
        run_sync(client.kc.execute_interactive)(first)
        for index, each in enumerate(notebook.cells):
            client.execute_cell(each, index)

        def run(source, **metadata):
            """JupyterLab sends `cellId` and `deletedCells`."""
            request = client.kc.session.msg("execute_request", {"code": source, "silent": False}, metadata=metadata)
            client.kc.shell_channel.send(request)
            shown = {"text/plain": ""}
            while True:
                reply = run_sync(client.kc.get_iopub_msg)(timeout=60)
                if reply["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                    shown |= reply["content"].get("data", {})
                    if reply["content"].get("execution_state") == "idle":
                        return shown

        yield run


@pytest.fixture
def notebook(pre, tmp_path):
    return release(pre, tmp_path)


def test_a_student_checks_corrects_and_checks_again(notebook, tmp_path):
    answer = cell(notebook, "answer", "q1").source
    with jupyter(notebook, tmp_path) as run:
        assert "You have not answered this yet" in cell(notebook, "check", "q1").outputs[0].data["text/html"]
        run(answer + "SSE / SST", cellId="a")
        assert run(CHECK)["text/plain"].startswith("q1. Not yet: Your answer is not right yet.")
        run(answer + "'<b>' + SSt", cellId="a")
        html = run(CHECK)["text/html"]
        assert "<code>SST</code>" in html
        assert "&lt;b&gt;" in html
        run(answer + "%time PRE = removed / SST", cellId="a")
        run("SSE = sse(Y, -5.872 + 50.153 * X)\nremoved = sse(Y, mean(Y)) - SSE", cellId="above")
        run(answer + "%time PRE = removed / SST", cellId="a")
        shown = run(CHECK)["text/plain"]
        assert shown.startswith("q1. Correct")
        assert not re.search(r"point|\d\d", shown)
        run("pass", deletedCells=["above"])
        assert "`removed`" in run(CHECK)["text/plain"]
        assert '`"q1"`' in run('self_check("q7")')["text/plain"]
        (tmp_path / "penguins.csv").write_text("species\nAdelie\n")
        assert "`penguins.csv` is not as it was handed out" in run(CHECK)["text/plain"]
        (tmp_path / "pre.selfcheck").unlink()
        run(cell(notebook, "check").source)
        assert "needs the file `pre.selfcheck`" in run(CHECK)["text/plain"]


@pytest.mark.services
def test_it_runs_without_statgrader(notebook, tmp_path):
    cell(notebook, "answer", "q1").source += "round(float(1 - SSE / SST), 3)"
    notebook.cells.append(new_code_cell("import grader\nprint(grader.__file__)"))
    hide = """
import importlib.util, pathlib, sys
import numpy, pandas
home = pathlib.Path(importlib.util.find_spec("grader").origin).parents[1]
sys.path[:] = [entry for entry in sys.path if pathlib.Path(entry) != home]
"""
    with jupyter(notebook, tmp_path, hide):
        assert "statgrader.lib" in notebook.cells[-1].outputs[0].text
        assert cell(notebook, "answer", "q1").outputs[0].data["text/plain"] == "0.762"
        assert "how to install statgrader" in cell(notebook, "check", "q1").outputs[0].text


@pytest.mark.services
def test_it_checks_on_a_computer_that_has_no_sandbox(notebook, tmp_path):
    cell(notebook, "answer", "q1").source += "round(1 - SSE / SST, 2)"
    with jupyter(notebook, tmp_path, "import os; os.environ['GRADER_CONFINEMENT'] = 'none'"):
        assert cell(notebook, "check", "q1").outputs[0].data["text/plain"].startswith("q1. Correct")


@pytest.mark.services
def test_the_server_gives_the_full_feedback(notebook, tmp_path):
    answer = cell(notebook, "answer", "q1").source
    (tmp_path / "course").mkdir()
    (tmp_path / "course/pre.md").write_bytes((COURSE / "pre.md").read_bytes())
    with (
        Server(tmp_path / "course", tmp_path / "state") as server,
        httpx.Client(base_url=server.url, trust_env=False) as client,
        jupyter(notebook, tmp_path, "import os; os.environ['no_proxy'] = '127.0.0.1'") as run,
    ):
        joined = client.post(Teacher(client).join_path(), data={"name": "student-01", "password": "long enough secret"})
        pupil = pupil_from(client, joined)
        token = pupil.call("POST", "notebook-token").json()["token"]
        assert token not in run(f"self_check.connect({server.url!r}, {token!r})")["text/plain"]
        run(answer + "SST - SSE")
        assert "What share of the total error is it?" in run(CHECK)["text/html"]
        run(answer + "1 - SSE / SST")
        assert "1 of 1 point" in run(CHECK)["text/plain"]
        assert (pupil.progress("pre")["score"], pupil.progress("pre")["attempts"]) == (1, 2)
        for url, token_given in ((server.url, "stale"), (f"http://127.0.0.1:{free_port()}", token)):
            run(f"self_check.connect({url!r}, {token_given!r})")
            shown = run(CHECK)["text/plain"]
            assert shown.startswith("q1. Correct")
            assert "checked here instead" in shown
        assert "not a server's address" in run("self_check.connect('example.org', 'token')")["text/plain"]
