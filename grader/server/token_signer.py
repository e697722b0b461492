"""Tokens that this server signs, and later believes."""

import time
from typing import Any

import jwt
from jwt.algorithms import HMACAlgorithm


class TokenSigner:
    def __init__(self, secret: bytes) -> None:
        self._key = jwt.PyJWK(HMACAlgorithm.to_jwk(secret, as_dict=True), "HS256")

    def sign(self, purpose: str, seconds: int, /, **facts: object) -> str:
        return jwt.encode({"aud": purpose, "exp": int(time.time()) + seconds, **facts}, self._key, "HS256")

    def read(self, token: str, *purposes: str) -> dict[str, Any] | None:
        """None for one that is forged, has expired or was made for another purpose."""
        try:
            return jwt.decode(token, self._key, ["HS256"], audience=purposes)
        except jwt.InvalidTokenError:
            return None
