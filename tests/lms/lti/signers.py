"""What signs and checks the test platform's messages: our own code, or another project's in its own environment."""

import functools
import hashlib
import json
import secrets
import subprocess
import sys
import threading
import time
import venv
from pathlib import Path

import jwt

from grader.lms.lti.keys import ToolKey, new_private_key

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/"
DEEP_LINK = "https://purl.imsglobal.org/spec/lti-dl/claim/"
LEARNER = "http://purl.imsglobal.org/vocab/lis/v2/membership#Learner"
INSTRUCTOR = "http://purl.imsglobal.org/vocab/lis/v2/membership#Instructor"
PEER_PACKAGES = ["lti1p3platform==0.1.8", "lti-consumer-xblock==11.4.4", "cryptography"]


@functools.cache
def rsa_key(name):
    """Making a key is slow, so the tests share a few."""
    return ToolKey(new_private_key())


class OwnSigner:
    """`changes` alters the claims of the launches that it signs, with None for a claim to leave out."""

    def __init__(self):
        self.key = rsa_key("platform")
        self.published = [self.key]
        self.changes = {}
        self.scopes = {}  # By access token.

    def key_set(self):
        return {"keys": [key.key_set["keys"][0] for key in self.published]}

    def claims(self, visit, query):
        claims = {
            "iss": visit["issuer"],
            "aud": visit["client_id"],
            "sub": visit["user"],
            "name": visit["user"],
            "iat": int(time.time()),
            "exp": int(time.time()) + 300,
            "nonce": query["nonce"],
            CLAIM + "version": "1.3.0",
            CLAIM + "deployment_id": visit["deployment"],
            CLAIM + "target_link_uri": visit["launch_url"],
            CLAIM + "roles": visit["roles"],
            CLAIM + "context": {"id": "course-1", "title": "Statistics"},
        }
        if visit["return_url"]:
            settings = {"accept_types": ["ltiResourceLink"], "accept_multiple": True, "data": "opaque"}
            claims[CLAIM + "message_type"] = "LtiDeepLinkingRequest"
            claims[DEEP_LINK + "deep_linking_settings"] = settings | {"deep_link_return_url": visit["return_url"]}
        else:
            scopes = [AGS + "scope/score", AGS + "scope/result.readonly"]
            claims[CLAIM + "message_type"] = "LtiResourceLinkRequest"
            claims[CLAIM + "resource_link"] = {"id": visit["line_item"]}
            claims[CLAIM + "custom"] = visit["custom"]
            claims[AGS + "claim/endpoint"] = {"scope": scopes, "lineitem": visit["line_item"]}
        return {name: value for name, value in (claims | self.changes).items() if value is not None}

    def id_token(self, visit, query):
        return jwt.encode(self.claims(visit, query), self.key._key, "RS256", headers={"kid": self.key.id})

    def access_token(self, form, tool_keys):
        token = secrets.token_urlsafe()
        self.scopes[token] = form["scope"].split()
        return {"access_token": token, "token_type": "bearer", "expires_in": 3600, "scope": form["scope"]}

    def accepts(self, token, scope):
        return scope in self.scopes.get(token, ())

    def content_items(self, token, tool_keys):
        claims = jwt.decode(token, options={"verify_signature": False})
        assert claims[CLAIM + "message_type"] == "LtiDeepLinkingResponse"
        assert claims[DEEP_LINK + "data"] == "opaque"
        return claims[DEEP_LINK + "content_items"]

    def score_errors(self, score):
        required = ("userId", "timestamp", "activityProgress", "gradingProgress")
        required += ("scoreMaximum",) if "scoreGiven" in score else ()
        return {name: "is missing" for name in required if not score.get(name)}


class PeerSigner:
    """The same methods, answered by peers.py in a process of its own."""

    def __init__(self, name):
        command = [_peer_python(), "-I", Path(__file__).with_name("peers.py"), name]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._lock = threading.Lock()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def __getattr__(self, method):
        def call(*arguments):
            with self._lock:
                print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)
                reply = json.loads(self._process.stdout.readline())
            assert "error" not in reply, reply["error"]
            return reply["value"]

        return call


def _peer_python():
    digest = hashlib.sha256(repr((PEER_PACKAGES, sys.version)).encode()).hexdigest()[:8]
    folder = Path(__file__).parents[3] / f".venv-lti-peers-{digest}"
    python, ready = folder / "bin/python", folder / "ready"
    if not ready.exists():
        venv.create(folder, clear=True, symlinks=True)
        install = ["install", "--quiet", "--no-compile", *PEER_PACKAGES]
        subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
        ready.touch()
    return python
