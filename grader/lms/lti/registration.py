"""Dynamic registration: the platform and this tool tell each other their addresses."""

from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import field

from grader.lms.lti.grades import RESULT_SCOPE, SCORE_SCOPE
from grader.lms.lti.platform import LtiError, Platform
from grader.lms.lti.web import Web, check_destination, secure_url

_TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"


@dataclass(frozen=True)
class Tool:
    """Our own addresses."""

    url: str

    @property
    def login_url(self) -> str:
        return f"{self.url}/lti/login"

    @property
    def launch_url(self) -> str:
        return f"{self.url}/lti/launch"

    @property
    def keys_url(self) -> str:
        return f"{self.url}/lti/keys"


class _Product(msgspec.Struct, frozen=True):
    product_family_code: str = ""


class _Configuration(msgspec.Struct, frozen=True):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None
    product: _Product = field(name="https://purl.imsglobal.org/spec/lti-platform-configuration", default=_Product())


class _Deployed(msgspec.Struct, frozen=True):
    deployment_id: str | int | None = None


class _Registered(msgspec.Struct, frozen=True):
    client_id: str | int
    tool: _Deployed = field(name=_TOOL_CONFIGURATION, default=_Deployed())


def register(
    web: Web, tool: Tool, configuration_url: str, token: str | None, *, private: bool
) -> tuple[Platform, str | None]:
    """Registers with the platform that `configuration_url` describes. Returns it, and its deployment id if given."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    reply = web.request("GET", configuration_url, private=private, headers=headers)
    offer = reply.read(_Configuration, "its configuration")
    canvas = offer.product.product_family_code == "canvas"
    _check_issuer(offer.issuer, configuration_url, canvas=canvas)
    secure_url(offer.authorization_endpoint)
    for url in (offer.token_endpoint, offer.jwks_uri):
        check_destination(url, private=private)
    request = _description(tool, canvas=canvas)
    reply = web.request("POST", offer.registration_endpoint, private=private, headers=headers, json=request)
    registered = reply.read(_Registered, "a client id")
    platform = Platform(
        issuer=offer.issuer,
        client_id=str(registered.client_id),
        authorization_url=offer.authorization_endpoint,
        token_url=offer.token_endpoint,
        keys_url=offer.jwks_uri,
        # Canvas gives a bare host name here, and accepts the token address.
        audience="" if canvas else offer.authorization_server or "",
        private=private,
    )
    deployment = registered.tool.deployment_id
    return platform, None if deployment in (None, "") else str(deployment)


def _check_issuer(issuer: str, configuration_url: str, *, canvas: bool) -> None:
    """A platform speaks only for its own domain. Canvas cannot: every school's has the same issuer."""
    issuer_host, host = secure_url(issuer).host, secure_url(configuration_url).host
    if not (canvas or host == issuer_host or host.endswith("." + issuer_host)):
        raise LtiError(f"The configuration at {host} claims to be that of {issuer}.")


def _description(tool: Tool, *, canvas: bool) -> dict[str, Any]:
    picker: dict[str, Any] = {"type": "LtiDeepLinkingRequest", "target_link_uri": tool.launch_url, "label": "Exercise"}
    configuration = {
        "domain": secure_url(tool.url).netloc.decode(),
        "target_link_uri": tool.launch_url,
        "claims": ["iss", "sub", "name"],
        "messages": [picker],
    }
    if canvas:
        picker["placements"] = ["assignment_selection", "link_selection"]
        configuration["https://canvas.instructure.com/lti/privacy_level"] = "name_only"
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "initiate_login_uri": tool.login_url,
        "redirect_uris": [tool.launch_url],
        "client_name": "statgrader",
        "jwks_uri": tool.keys_url,
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": f"{SCORE_SCOPE} {RESULT_SCOPE}",
        _TOOL_CONFIGURATION: configuration,
    }
