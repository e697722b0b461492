"""A small LMS on loopback, with the gradebook rules of Canvas, Moodle or Open edX. It can be taken down."""

import html
import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

from grader.lms.lti.platform import Platform as Registration
from tests.lms.lti.signers import AGS, CLAIM, LEARNER, OwnSigner

TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
COURSE_PAGE = Path(__file__).with_name("course.html")


@dataclass(frozen=True)
class Rules:
    line_item: str
    success: int
    stale: int
    not_a_student: int


RULES = {
    "canvas": Rules("/api/lti/courses/1/line_items/{}", success=200, stale=400, not_a_student=422),
    "moodle": Rules("/mod/lti/services.php/2/lineitems/{}?type_id=3", success=200, stale=409, not_a_student=400),
    "openedx": Rules("/api/lti_consumer/v1/lti/1/lti-ags/{}", success=201, stale=400, not_a_student=400),
}


class Platform:
    """`grades[user, exercise]` is the score held, and `received` lists the body of each score that was accepted."""

    client_id = "statgrader-client"
    deployment = "deployment-1"

    def __init__(self, product="canvas", signer=None):
        self.product, self.rules, self.signer = product, RULES[product], signer or OwnSigner()
        self.grades, self.received, self.requests, self.content_items = {}, [], [], []
        self.held = {}  # By (user, exercise): the last score's body.
        self.faults = defaultdict(list)  # By path's last part: statuses to answer with, or "lost" for a lost reply.
        self.configuration = {}  # Changes to the OpenID configuration.
        self.not_students = set()
        self.tool = self.tool_keys = None
        self._assertions, self._up, self._lock = set(), True, threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.platform = self
        # To a browser, localhost and 127.0.0.1 are different sites, which makes the tool a third party.
        self.url = f"http://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def down(self):
        self._up = False

    def up(self):
        self._up = True

    def connect(self, client, password):
        """Registers by invitation with the server that `client`, an httpx client with a base URL, talks to."""
        client.post("/instructor/sign-in", data={"password": password})
        csrf = attribute(client.get("/instructor/lms"), 'name="csrf" value')
        invited = client.post("/instructor/lms/invite", data={"csrf": csrf, "private": "on"})
        registered = self.accept(client, attribute(invited, 'id="invitation" value'))
        assert registered.status_code == 200, registered.text
        self.tool_keys = client.get(self.tool["jwks_uri"]).json()

    def accept(self, client, invitation):
        query = {"openid_configuration": f"{self.url}/configuration", "registration_token": "registration-token"}
        return client.get(invitation, params=query)

    def log_in(self, client, user, exercise=None, **options):
        """The form and the headers with which a browser would post the launch."""
        login = client.get(self.login_url(user, exercise, **options))
        query = dict(parse_qsl(urlsplit(attribute(login, "data-destination")).query))
        return {"data": self.authorize(query), "headers": {"Cookie": login.headers["set-cookie"].partition(";")[0]}}

    def launch(self, client, user, exercise=None, **options):
        """The student's bearer token."""
        return attribute(client.post("/lti/launch", **self.log_in(client, user, exercise, **options)), "data-token")

    def registration(self):
        urls = [f"{self.url}/{name}" for name in ("auth", "token", "keys")]
        return Registration(self.url, self.client_id, *urls, private=True)

    def line_item(self, exercise):
        return self.url + self.rules.line_item.format(exercise or "course")

    def visit(self, user, exercise=None, *, roles=(LEARNER,), deep_link=False):
        """What the platform knows about one click on a link."""
        return {
            "issuer": self.url,
            "client_id": self.client_id,
            "deployment": self.deployment,
            "launch_url": self.tool["redirect_uris"][0],
            "user": user,
            "roles": list(roles),
            "custom": {"exercise": exercise} if exercise else {},
            "line_item": self.line_item(exercise),
            "return_url": f"{self.url}/chosen" if deep_link else None,
        }

    def login_url(self, user, exercise=None, *, storage=None, **options):
        query = {
            "iss": self.url,
            "client_id": self.client_id,
            "login_hint": user,
            "target_link_uri": self.tool["redirect_uris"][0],
            "lti_message_hint": json.dumps([self.visit(user, exercise, **options), storage]),
        }
        storage_target = {"lti_storage_target": storage} if storage else {}
        return f"{self.tool['initiate_login_uri']}?{urlencode(query | storage_target)}"

    def course_url(self, user, exercise=None, **options):
        """A page of the LMS with the tool in a frame."""
        query = {"tool": self.login_url(user, exercise, **options), "storage": options.get("storage") or ""}
        return f"{self.url}/course?{urlencode(query)}"

    def authorize(self, query):
        """The form that the browser takes back to the tool."""
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
        assert query.items() >= (fixed | {"client_id": self.client_id}).items()
        assert query["redirect_uri"] in self.tool["redirect_uris"]
        visit, storage = json.loads(query["lti_message_hint"])
        assert query["login_hint"] == visit["user"]
        form = {"state": query["state"], "id_token": self.signer.id_token(visit, query)}
        return form | ({"lti_storage_target": storage} if storage else {})

    def answer(self, method, path, query, headers, body):
        """A status and a body: a string for a page, else JSON. None drops the connection."""
        if not self._up:
            return None
        *_, exercise, name = path.split("/")
        with self._lock:
            self.requests.append(name)
            fault = self.faults[name].pop(0) if self.faults[name] else None
        if isinstance(fault, int):
            return fault, {"error": "a planned fault"}
        form = dict(parse_qsl(body.decode()))
        match method, name:
            case "GET", "course":
                return 200, COURSE_PAGE.read_text()
            case "GET", "auth":
                return 200, _self_posting_form(query["redirect_uri"], self.authorize(query))
            case "GET", "keys":
                return 200, self.signer.key_set()
            case "GET", "configuration":
                return 200, self._configuration()
            case "POST", "register" if headers["Authorization"] == "Bearer registration-token":
                self.tool = json.loads(body)
                deployed = {} if self.product == "canvas" else {"deployment_id": self.deployment}
                return 200, {"client_id": self.client_id, TOOL_CONFIGURATION: deployed}
            case "POST", "token":
                return self._token(form)
            case "POST", "chosen":
                claims = self._from_tool(form["JWT"], audience=self.url)
                assert claims[CLAIM + "deployment_id"] == self.deployment
                self.content_items += self.signer.content_items(form["JWT"], self.tool_keys)
                return 200, "<h1>Added to the course</h1>"
            case _, "scores" | "results":
                scope = AGS + ("scope/score" if name == "scores" else "scope/result.readonly")
                if not self.signer.accepts(headers["Authorization"].removeprefix("Bearer "), scope):
                    return 401, {}
                assert self.product != "moodle" or query["type_id"] == "3"
                if name == "results":
                    return 200, self._results(query["user_id"], exercise)
                assert headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
                with self._lock:
                    status = self._score(exercise, json.loads(body))
                return None if fault == "lost" else (status, {})
        return 404, {}

    def _configuration(self):
        names = {"authorization_endpoint": "auth", "token_endpoint": "token", "jwks_uri": "keys"}
        return {
            "issuer": self.url,
            **{key: f"{self.url}/{name}" for key, name in names.items()},
            "registration_endpoint": f"{self.url}/register",
            "https://purl.imsglobal.org/spec/lti-platform-configuration": {"product_family_code": self.product},
            **({"authorization_server": "localhost"} if self.product == "canvas" else {}),
            **self.configuration,
        }

    def _from_tool(self, token, audience):
        key = jwt.PyJWKSet.from_dict(self.tool_keys)[jwt.get_unverified_header(token)["kid"]]
        options = {"require": ["exp", "iat"], "strict_aud": True}
        return jwt.decode(token, key, ["RS256"], audience=audience, issuer=self.client_id, options=options)

    def _token(self, form):
        """Checks what neither independent platform does: audience, issuer, subject and replay."""
        assert form["grant_type"] == "client_credentials"
        assert form["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        try:
            claims = self._from_tool(form["client_assertion"], audience=f"{self.url}/token")
        except jwt.PyJWTError as error:
            return 400, {"error": str(error)}
        assert claims["sub"] == self.client_id
        assert claims["jti"] not in self._assertions
        self._assertions.add(claims["jti"])
        return 200, self.signer.access_token(form, self.tool_keys)

    def _score(self, exercise, score):
        assert self.signer.score_errors(score) == {}
        place = score["userId"], exercise
        if score["userId"] in self.not_students:
            return self.rules.not_a_student
        if place in self.held:
            new, old = (datetime.fromisoformat(each["timestamp"]).timestamp() for each in (score, self.held[place]))
            if {"canvas": new < old, "moodle": int(new) <= int(old), "openedx": new <= old}[self.product]:
                return self.rules.stale
        self.held[place] = score
        self.grades[place] = score.get("scoreGiven") if score["gradingProgress"] == "FullyGraded" else None
        self.received.append(score)
        return self.rules.success

    def _results(self, user, exercise):
        if not (score := self.held.get((user, exercise))):
            return []
        rescaled = round(100 * score["scoreGiven"] / score["scoreMaximum"], 2) if "scoreGiven" in score else None
        return [{"userId": user, "resultScore": rescaled, "resultMaximum": 100, "comment": score.get("comment")}]


def attribute(response, name):
    found = re.search(f'{name}="([^"]*)"', response.text)
    assert found, response.text
    return html.unescape(found[1])


def _self_posting_form(action, fields):
    inputs = "".join(f'<input type="hidden" name="{name}" value="{html.escape(fields[name])}">' for name in fields)
    return f'<form method="post" action="{action}">{inputs}</form><script>document.forms[0].submit()</script>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.platform.answer(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        if answer is None:
            return
        status, content = answer
        is_page = isinstance(content, str)
        data = (content if is_page else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8" if is_page else "application/json")
        self.send_header("Content-Length", str(len(data)))
        if status == 302:
            self.send_header("Location", "/configuration")
        if status == 429:
            self.send_header("Retry-After", "120")
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass
