"""What the LTI routes share."""

from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from grader.lms.lti.grades import Gradebooks
from grader.lms.lti.keys import PlatformKeys, ToolKey, new_private_key
from grader.lms.lti.web import Web
from grader.server.settings import ServerSettings


class Connections:
    """Each part is made on first use, so that a class without an LMS waits for none of them."""

    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings

    @cached_property
    def key(self) -> ToolKey:
        return ToolKey(self._settings.secret("lti-key.pem", new_private_key))

    @cached_property
    def web(self) -> Web:
        return Web()

    @cached_property
    def platform_keys(self) -> PlatformKeys:
        return PlatformKeys(self.web)

    @cached_property
    def gradebooks(self) -> Gradebooks:
        return Gradebooks(self.key, self.web)


def _connections(request: Request) -> Connections:
    connections: Connections = request.app.state.lti
    return connections


Lti = Annotated[Connections, Depends(_connections)]
