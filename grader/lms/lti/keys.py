"""The key that we sign with, and the keys that platforms sign with."""

import hashlib
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from grader.lms.lti.platform import LtiError, Platform, Unreachable
from grader.lms.lti.web import Web

ALGORITHM = "RS256"
MESSAGE_SECONDS = 300
KEYS_FRESH_SECONDS = 3600
KEYS_USABLE_SECONDS = 24 * 3600  # While the platform's key set cannot be fetched.
REFETCH_SECONDS = 10


def new_private_key() -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return pem.decode()


def _as_jwk(key: rsa.RSAPrivateKey | rsa.RSAPublicKey) -> jwt.PyJWK:
    return jwt.PyJWK(RSAAlgorithm.to_jwk(key, as_dict=True), ALGORITHM)


class ToolKey:
    def __init__(self, pem: str) -> None:
        key = serialization.load_pem_private_key(pem.encode(), password=None)
        assert isinstance(key, rsa.RSAPrivateKey)
        self._key = _as_jwk(key)
        public = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
        self.id = hashlib.sha256(public["n"].encode()).hexdigest()[:16]
        jwk = {"kty": "RSA", "n": public["n"], "e": public["e"], "kid": self.id, "alg": ALGORITHM, "use": "sig"}
        self.key_set = {"keys": [jwk]}

    def sign(self, claims: dict[str, Any]) -> str:
        now = int(time.time())
        # Dated a little early, because platforms refuse a message from what their clock calls the future.
        stamps = {"iat": now - 5, "exp": now + MESSAGE_SECONDS, "jti": secrets.token_urlsafe(16)}
        return jwt.encode(stamps | claims, self._key, ALGORITHM, headers={"kid": self.id})


@dataclass
class _KeySet:
    keys: dict[str | None, jwt.PyJWK] = field(default_factory=dict)
    fetched: float = float("-inf")
    tried: float = float("-inf")
    failure: str = ""
    lock: threading.Lock = field(default_factory=threading.Lock)


class PlatformKeys:
    """A cache of key sets. An unknown key id fetches the set again, though not so often that anyone can flood it."""

    def __init__(self, web: Web, clock: Callable[[], float] = time.monotonic) -> None:
        self._web, self._clock = web, clock
        self._sets: defaultdict[Platform, _KeySet] = defaultdict(_KeySet)
        self._lock = threading.Lock()

    def get(self, platform: Platform, key_id: str | None) -> jwt.PyJWK:
        with self._lock:
            known = self._sets[platform]
        with known.lock:
            now = self._clock()
            wanted = key_id not in known.keys or now - known.fetched > KEYS_FRESH_SECONDS
            if wanted and now - known.tried > REFETCH_SECONDS:
                try:
                    known.keys, known.fetched, known.failure = self._fetch(platform), now, ""
                except LtiError as error:
                    known.failure = str(error)
                known.tried = self._clock()
            if key_id in known.keys and now - known.fetched < KEYS_USABLE_SECONDS:
                return known.keys[key_id]
            if known.failure:
                raise Unreachable(known.failure)
            raise LtiError("The launch is signed with a key that the LMS does not publish.")

    def _fetch(self, platform: Platform) -> dict[str | None, jwt.PyJWK]:
        key_set = self._web.request("GET", platform.keys_url, private=platform.private).read(dict[str, Any], "its keys")
        try:
            published = jwt.PyJWKSet.from_dict(key_set).keys
        except (jwt.PyJWTError, AttributeError, TypeError, ValueError):
            raise LtiError(f"{platform.keys_url} holds no usable key.") from None
        keys = {key.key_id: _as_jwk(key.key) for key in published if isinstance(key.key, rsa.RSAPublicKey)}
        if len(keys) == 1:  # OpenID Connect lets a platform with one key leave its id out of the token.
            keys[None] = next(iter(keys.values()))
        return keys
