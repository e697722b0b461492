"""An LMS as it is registered with us, and the ways in which talking to it goes wrong."""

from dataclasses import dataclass

from grader.errors import GraderError

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
LTI_VERSION = "1.3.0"


class LtiError(GraderError):
    """A message, an address or a reply that we do not accept."""


class Unreachable(LtiError):
    """The platform cannot answer now, and may later."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Platform:
    issuer: str
    client_id: str
    authorization_url: str
    token_url: str
    keys_url: str
    audience: str = ""  # Of our token requests, where it is not `token_url`.
    private: bool = False  # The instructor has allowed it to be on a private network.
