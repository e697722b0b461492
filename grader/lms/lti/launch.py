"""Login and launch: sending the browser to the platform, and checking the token that it comes back with."""

import re
import secrets
from typing import Any, Literal
from urllib.parse import urlencode

import httpx
import jwt
import msgspec
from msgspec import field

from grader.lms.lti.keys import ALGORITHM, PlatformKeys
from grader.lms.lti.platform import CLAIM, LTI_VERSION, LtiError, Platform
from grader.lms.lti.web import origin, secure_url

CLOCK_SKEW_SECONDS = 60
_STAFF_ROLES = {"Instructor", "TeachingAssistant", "ContentDeveloper", "Administrator", "Mentor"}
_COURSE_ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"


class ResourceLink(msgspec.Struct, frozen=True):
    id: str | int


class Context(msgspec.Struct, frozen=True):
    title: str | None = None


class GradeService(msgspec.Struct, frozen=True):
    scope: tuple[str, ...] = ()
    lineitem: str | None = None


class DeepLinkSettings(msgspec.Struct, frozen=True):
    deep_link_return_url: str
    accept_types: tuple[str, ...] = ()
    accept_multiple: bool = False
    data: Any = None


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    """The claims that we use, from a token that passed every check but two: its deployment, and that it is new."""

    nonce: str
    user: str | None = field(name="sub", default=None)
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None
    version: str = field(name=CLAIM + "version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = field(name=CLAIM + "message_type")
    deployment: str = field(name=CLAIM + "deployment_id")
    target: str = field(name=CLAIM + "target_link_uri")
    roles: tuple[str, ...] = field(name=CLAIM + "roles", default=())
    course: Context | None = field(name=CLAIM + "context", default=None)
    link: ResourceLink | None = field(name=CLAIM + "resource_link", default=None)
    # PHP writes an empty object as a list.
    custom: dict[str, Any] | list[Any] | None = field(name=CLAIM + "custom", default=None)
    grades: GradeService | None = field(name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint", default=None)
    deep_link: DeepLinkSettings | None = field(
        name="https://purl.imsglobal.org/spec/lti-dl/claim/deep_linking_settings", default=None
    )

    @property
    def is_staff(self) -> bool:
        """Staff have no row in the gradebook. Someone who is a learner in this course as well has one."""
        # A sub-role such as membership/Learner#Instructor counts as its principal role, here Learner.
        roles = [re.sub(r"(?<=/membership)/(\w+)#.*", r"#\1", role) for role in self.roles]
        if "Learner" in roles or f"{_COURSE_ROLE}#Learner" in roles:
            return False
        return any(role.rpartition("#")[2] in _STAFF_ROLES for role in roles)

    @property
    def full_name(self) -> str:
        """A platform may send any of the three names, or none."""
        return self.name or " ".join(filter(None, (self.given_name, self.family_name)))

    def parameter(self, name: str) -> str | None:
        """A setting of the link: a custom parameter, or else one in its address."""
        custom = self.custom.get(name) if isinstance(self.custom, dict) else None
        return str(custom or httpx.URL(self.target).params.get(name, "")).strip() or None


def authorization_url(
    platform: Platform, *, redirect_url: str, state: str, nonce: str, login_hint: str, message_hint: str | None
) -> str:
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": redirect_url,
        "state": state,
        "nonce": nonce,
        "login_hint": login_hint,
    }
    if message_hint is not None:
        query["lti_message_hint"] = message_hint
    return platform.authorization_url + ("&" if "?" in platform.authorization_url else "?") + urlencode(query)


def read_launch(token: str, platform: Platform, keys: PlatformKeys, *, nonce: str, tool_url: str) -> Launch:
    claims = _verified_claims(token, platform, keys)
    try:
        launch = msgspec.convert(claims, Launch, strict=False)
    except msgspec.ValidationError as error:
        raise LtiError(f"The launch is not one that we understand: {error}") from None
    if not secrets.compare_digest(launch.nonce.encode(), nonce.encode()):
        raise LtiError("The launch belongs to another login (its nonce differs).")
    if launch.version != LTI_VERSION:
        raise LtiError(f"The launch uses LTI {launch.version}, not {LTI_VERSION}.")
    if origin(launch.target) != origin(tool_url):
        raise LtiError(f"The link leads to {launch.target}, and this server is {tool_url}.")
    if launch.kind == "LtiDeepLinkingRequest":
        if launch.deep_link is None or "ltiResourceLink" not in launch.deep_link.accept_types:
            raise LtiError("This place in the LMS does not accept links to exercises.")
        secure_url(launch.deep_link.deep_link_return_url)
    elif launch.link is None or launch.link.id == "":
        raise LtiError("The launch names no resource link.")
    elif not launch.user:
        raise LtiError("The launch is anonymous, so there is nobody to give a grade to.")
    return launch


def _verified_claims(token: str, platform: Platform, keys: PlatformKeys) -> dict[str, Any]:
    try:
        claims = jwt.decode(
            token,
            keys.get(platform, jwt.get_unverified_header(token).get("kid")),
            algorithms=[ALGORITHM],
            issuer=[platform.issuer],
            audience=platform.client_id,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat"]},
        )
    except jwt.PyJWTError as error:
        raise LtiError(f"The launch's token is not valid: {error}.") from None
    if claims["aud"] not in (platform.client_id, [platform.client_id]):
        raise LtiError("The launch is addressed to another audience as well.")
    if claims.get("azp", platform.client_id) != platform.client_id:
        raise LtiError("The launch was issued to another party (its azp differs).")
    return claims
