"""Requests to a platform. Its addresses come from outside, so each is checked before we connect."""

import ipaddress
import socket
import time
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
import msgspec

from grader.lms.lti.platform import LtiError, Unreachable

MAX_REPLY_BYTES = 1_000_000
TIMEOUT_SECONDS = 15
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")

T = TypeVar("T")


def secure_url(url: str) -> httpx.URL:
    """The parsed address, provided that it uses HTTPS or stays on this machine."""
    try:
        parsed = httpx.URL(url)
        host = parsed.host
    except (httpx.InvalidURL, UnicodeError):
        raise LtiError(f"{url!r} is not a web address.") from None
    if not host or parsed.userinfo or not 0 < (parsed.port or 443) < 65536:
        raise LtiError(f"{url!r} is not a web address.")
    if parsed.scheme != "https" and not (parsed.scheme == "http" and host in _LOOPBACK_HOSTS):
        raise LtiError(f"{url} must start with https://.")
    return parsed


def origin(url: str) -> str:
    parsed = secure_url(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def check_destination(url: str, *, private: bool) -> None:
    """Refuses an address inside our network, unless `private` allows it. Link-local ones are never allowed.

    A name that changes its address after this check gains nothing: no inner host has a certificate for it.
    """
    host = secure_url(url).raw_host.decode()
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unreachable(f"The name {host} could not be looked up.") from None
    for *_, endpoint in found:
        address = ipaddress.ip_address(endpoint[0])
        if isinstance(address, ipaddress.IPv6Address) and (address.ipv4_mapped or address in _NAT64):
            address = ipaddress.IPv4Address(address.packed[-4:])
        if address.is_link_local or address.is_multicast or address.is_unspecified:
            raise LtiError(f"{host} is not the address of an LMS.")
        if not (private or address.is_global):
            raise LtiError(f"{host} is on a private network, which this LMS's registration does not allow.")


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def __str__(self) -> str:
        words = " ".join(self.body[:300].decode(errors="replace").replace("\0", "").split())
        return f"HTTP {self.status} {words}".strip()

    def read(self, shape: type[T], what: str) -> T:
        if not self.ok:
            raise LtiError(f"The LMS refused to give {what}: {self}")
        try:
            return msgspec.json.decode(self.body, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise LtiError(f"The LMS gave {what} in a form that cannot be read: {error}") from None


class Web:
    """A thread-safe client that follows no redirect, and limits each reply's size and time."""

    def __init__(self) -> None:
        # Canvas demands a user agent. Nothing is decompressed, so the limit on size holds for memory too.
        headers = {"User-Agent": "statgrader", "Accept": "application/json", "Accept-Encoding": "identity"}
        self._client = httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS)

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, url: str, *, private: bool, **options: Any) -> Reply:
        check_destination(url, private=private)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        body = bytearray()
        try:
            with self._client.stream(method, url, **options) as response:
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise LtiError(f"The reply from {origin(url)} is larger than {MAX_REPLY_BYTES:,} bytes.")
                    if time.monotonic() > deadline:
                        raise Unreachable(f"{origin(url)} answered too slowly.")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Unreachable(f"{origin(url)} could not be reached: {error!r}") from None
        reply = Reply(response.status_code, bytes(body))
        throttled = reply.status == 403 and b"Rate Limit Exceeded" in reply.body  # Canvas's way to say 429.
        if throttled or reply.status in (408, 429) or reply.status >= 500:
            wait = response.headers.get("Retry-After", "")
            raise Unreachable(f"{origin(url)} is busy or down: {reply}", float(wait) if wait.isdecimal() else 0)
        return reply
