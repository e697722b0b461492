"""Our answer when an instructor picks exercises from inside the LMS."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from grader.lms.lti.keys import ToolKey
from grader.lms.lti.launch import DeepLinkSettings
from grader.lms.lti.platform import CLAIM, LTI_VERSION, Platform

_DEEP_LINK_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
EXERCISE_PARAMETER = "exercise"


@dataclass(frozen=True)
class Link:
    exercise: str
    title: str
    points: float


def deep_link_response(
    key: ToolKey, platform: Platform, deployment: str, settings: DeepLinkSettings, links: Iterable[Link], url: str
) -> str:
    """The token that the browser posts to the platform's return address, as the form field `JWT`."""
    claims: dict[str, Any] = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_urlsafe(16),
        CLAIM + "deployment_id": deployment,
        CLAIM + "version": LTI_VERSION,
        CLAIM + "message_type": "LtiDeepLinkingResponse",
        _DEEP_LINK_CLAIM + "content_items": [_content_item(link, url) for link in links],
    }
    if settings.data is not None:
        claims[_DEEP_LINK_CLAIM + "data"] = settings.data
    return key.sign(claims)


def _content_item(link: Link, url: str) -> dict[str, Any]:
    item = {"type": "ltiResourceLink", "title": link.title, "url": url, "custom": {EXERCISE_PARAMETER: link.exercise}}
    column = {"scoreMaximum": link.points, "label": link.title, "resourceId": link.exercise}
    return {**item, "lineItem": column} if link.points > 0 else item
