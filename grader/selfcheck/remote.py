"""Hands work in to a `grader serve`, with the standard library alone."""

import http.client
import json
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from grader.errors import GraderError

_SECONDS_FOR_A_REPLY, _SECONDS_IN_ALL = 40, 180


class ServerFault(GraderError):
    """Its argument is the server's own sentence, or empty when no grading server answered."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would take the token along to wherever it was sent."""

    def redirect_request(self, *details: Any) -> None:
        return None


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(repr=False)

    def submit(self, exercise: str, cells: list[dict[str, Any]]) -> Any:
        """The result in its JSON form, or None when the work is stored and still waits for its turn."""
        deadline = time.monotonic() + _SECONDS_IN_ALL
        reply = self._call(f"exercises/{quote(exercise, safe='')}/submit", json.dumps({"cells": cells}).encode())
        while reply["state"] == "queued" and time.monotonic() < deadline:
            reply = self._call(f"attempts/{reply.get('id')}")  # The server holds this until there is news.
        return reply.get("result")

    def _call(self, path: str, body: bytes | None = None) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            request = urllib.request.Request(f"{self.url.rstrip('/')}/api/student/{path}", body, headers)
            try:
                response = urllib.request.build_opener(_NoRedirects).open(request, timeout=_SECONDS_FOR_A_REPLY)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                reply = json.load(response)
        except (OSError, ValueError, http.client.HTTPException):
            raise ServerFault("") from None
        if not isinstance(reply, dict) or "state" not in reply:
            raise ServerFault(str(reply.get("detail", "")) if isinstance(reply, dict) else "")
        return reply
