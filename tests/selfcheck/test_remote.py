"""Replies that a real server gives only under load, or that come from something else at its address."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from grader.selfcheck.remote import Server, ServerFault


@pytest.fixture
def stand_in(monkeypatch):
    """Gives the client, the replies to send, and the paths that were asked for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    replies, asked = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked.append(self.path)
            status, body = replies.pop(0)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        yield Server(f"http://127.0.0.1:{listener.server_port}/", "token"), replies, asked
        listener.shutdown()


def test_it_waits_for_queued_work(stand_in):
    server, replies, asked = stand_in
    replies += [(202, {"id": 7, "state": "queued"})] * 2 + [(200, {"id": 7, "state": "graded", "result": "done"})]
    assert server.submit("lab 1", []) == "done"
    assert asked == ["/api/student/exercises/lab%201/submit", *["/api/student/attempts/7"] * 2]


@pytest.mark.parametrize(
    ("reply", "said"),
    [((429, {"detail": "Wait a little."}), "Wait a little."), ((302, ""), ""), ((200, "<html>"), ""), ((200, []), "")],
)
def test_any_other_reply_is_a_fault_and_the_token_goes_nowhere_else(stand_in, reply, said):
    server, replies, asked = stand_in
    replies.append(reply)
    with pytest.raises(ServerFault) as fault:
        server.submit("pre", [])
    assert (str(fault.value), len(asked)) == (said, 1)
