"""What holds for every request and response: a limit on size, and the headers that confine a page."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grader.server.refusal import Refusal
from grader.server.settings import Limits

_DIRECTIVES = {
    "default_src": "'self'",
    "script_src": "'self'",
    "style_src": "'self' 'unsafe-inline'",
    "img_src": "'self' data:",
    "object_src": "'none'",
    "base_uri": "'none'",
}


def content_policy(**changes: str) -> str:
    """The content security policy, with some directives changed or added: `frame_ancestors="'none'"`."""
    return "; ".join(f"{name.replace('_', '-')} {sources}" for name, sources in (_DIRECTIVES | changes).items())


# Students' pages may be framed by any LMS: they hold no cookie, so a stranger's frame has nobody signed in.
_FRAMED = content_policy()
_UNFRAMED = content_policy(frame_ancestors="'none'", form_action="'self'")


class Guards:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"]
        takes_notebooks = path.startswith("/api/") and path.endswith(("/grade", "/submit"))
        limit = self._limits.request_bytes if takes_notebooks else self._limits.small_request_bytes
        declared = Headers(scope=scope).get("content-length", "")
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if not (declared.isdecimal() and int(declared) > limit):
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise Refusal(413, "request_too_large", megabytes=limit // 2**20)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                policy = _UNFRAMED if path.startswith(("/instructor", "/join")) else _FRAMED
                headers.setdefault("content-security-policy", policy)
                headers.setdefault("cache-control", "no-cache" if path.startswith("/static/") else "no-store")
                headers.setdefault("x-content-type-options", "nosniff")
                headers.setdefault("referrer-policy", "same-origin")
            await send(message)

        return await self._app(scope, receive_within_limit, send_with_headers)
