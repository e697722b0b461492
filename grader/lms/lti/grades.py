"""Assignment and Grade Services: one try at putting one score in a platform's gradebook."""

import math
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx
import msgspec

from grader.lms.lti.keys import ToolKey
from grader.lms.lti.platform import LtiError, Platform, Unreachable
from grader.lms.lti.web import Reply, Web, secure_url

SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
RESULT_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
_CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"


@dataclass(frozen=True)
class Score:
    line_item: str
    user: str
    given: float | None  # None takes the grade away.
    maximum: float
    timestamp: float  # Orders this score among those for the same line item and user.
    readable: bool  # The platform lets us read the line item's results.
    submitted: float | None = None  # When the student handed in the work, unless the platform knows of it already.

    @property
    def share(self) -> float | None:
        return None if self.given is None else self.given / self.maximum


class LmsResult(msgspec.Struct, frozen=True, rename="camel"):
    """What the gradebook holds for one user."""

    user_id: str | int
    result_score: float | None = None
    result_maximum: float | None = None
    comment: str | None = None

    def equals(self, share: float | None) -> bool:
        """Whether it is that share of the maximum. Platforms rescale scores, and round them."""
        if self.result_score is None or share is None:
            return self.result_score is None and share is None
        return math.isclose(self.result_score / (self.result_maximum or 1), share, abs_tol=1e-4)


class Conflict(LtiError):
    """The refusal that platforms give to a timestamp that is too old. Some give it for other reasons too."""

    def __init__(self, reply: Reply, held: LmsResult | None) -> None:
        super().__init__(f"The LMS refused the score: {reply}")
        self.held = held


class _Token(msgspec.Struct, frozen=True):
    access_token: str
    expires_in: float = 3600


class Gradebooks:
    """Sends scores to any platform, and keeps their access tokens. Thread-safe."""

    def __init__(self, key: ToolKey, web: Web) -> None:
        self._key, self._web = key, web
        self._tokens: dict[tuple[Platform, str], tuple[str, float]] = {}
        self._locks: defaultdict[Platform, threading.Lock] = defaultdict(threading.Lock)

    def send(self, platform: Platform, score: Score, *, again: bool = False) -> None:
        """Returns once the platform holds the score. `again` says that an earlier try may have arrived.

        Raises Unreachable when a later try may succeed, and another LtiError when the platform refuses.
        """
        held = self._held(platform, score) if again or not _is_canvas(score.line_item) else None
        if again and held and held.equals(score.share):
            return  # Canvas would count the repeat as one more attempt.
        headers = {"Content-Type": "application/vnd.ims.lis.v1.score+json"}  # Moodle allows no charset here.
        url = _below(score.line_item, "scores")
        reply = self._call(platform, SCORE_SCOPE, "POST", url, headers, msgspec.json.encode(_body(score, held)))
        if reply.status in (400, 409):
            held = self._held(platform, score)
            if not (held and held.equals(score.share)):
                raise Conflict(reply, held)
        elif reply.status == 401:
            raise Unreachable(f"The LMS does not accept its own access token: {reply}")
        elif not reply.ok:
            raise LtiError(f"The LMS refused the score: {reply}")

    def _held(self, platform: Platform, score: Score) -> LmsResult | None:
        """None where the platform has no result or will not show it, which must not hold up the score."""
        if not score.readable:
            return None
        url = _below(score.line_item, "results").copy_merge_params({"user_id": score.user})
        headers = {"Accept": "application/vnd.ims.lis.v2.resultcontainer+json"}
        try:
            results = self._call(platform, RESULT_SCOPE, "GET", url, headers).read(list[LmsResult], "its results")
        except LtiError:
            return None
        return next((held for held in results if str(held.user_id) == score.user), None)

    def _call(
        self, platform: Platform, scope: str, method: str, url: httpx.URL, headers: dict[str, str], body: bytes = b""
    ) -> Reply:
        token = None
        for _ in range(2):
            token = self._token(platform, scope, rejected=token)
            signed = headers | {"Authorization": f"Bearer {token}"}
            reply = self._web.request(method, str(url), private=platform.private, headers=signed, content=body)
            if reply.status != 401:
                break
        return reply

    def _token(self, platform: Platform, scope: str, rejected: str | None) -> str:
        with self._locks[platform]:
            token, expires = self._tokens.get((platform, scope), ("", -math.inf))
            if token != rejected and time.monotonic() < expires:
                return token
            client = platform.client_id
            audience = platform.audience or platform.token_url
            form = {
                "grant_type": "client_credentials",
                "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                "client_assertion": self._key.sign({"iss": client, "sub": client, "aud": audience}),
                "scope": scope,
            }
            reply = self._web.request("POST", platform.token_url, private=platform.private, data=form)
            try:
                granted = reply.read(_Token, "an access token")
            except LtiError as error:
                # This also happens when the platform fails to fetch our key, and it concerns no score in particular.
                raise Unreachable(str(error)) from None
            self._tokens[platform, scope] = granted.access_token, time.monotonic() + 0.9 * granted.expires_in
            return granted.access_token


def _body(score: Score, held: LmsResult | None) -> dict[str, Any]:
    body: dict[str, Any] = {"userId": score.user, "timestamp": _iso(score.timestamp)}
    if score.given is None:
        body |= {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
    else:
        # Even while written answers await marks: every other progress erases or hides the grade on some platform.
        body |= {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
        body |= {"scoreGiven": score.given, "scoreMaximum": score.maximum}
    if _is_canvas(score.line_item):
        body[_CANVAS_SUBMISSION] = {"new_submission": score.submitted is not None}
        if score.submitted is not None:
            body["submission"] = {"submittedAt": _iso(score.submitted)}
    elif held and held.comment:
        body["comment"] = held.comment  # A score without it would erase the instructor's comment.
    return body


def _is_canvas(line_item: str) -> bool:
    """Known by its path, since a school that hosts Canvas itself chooses the issuer."""
    return secure_url(line_item).path.startswith("/api/lti/courses/")


def _below(line_item: str, name: str) -> httpx.URL:
    url = secure_url(line_item)
    path, mark, query = url.raw_path.partition(b"?")
    return url.copy_with(raw_path=path.rstrip(b"/") + b"/" + name.encode() + mark + query)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
