"""The routes that a browser passes through on its way from the LMS.

A login gives the browser a secret, the proof, whose digest is the nonce. The launch must come with it, from a cookie
or from the platform's storage. So a launch works only in the browser that began it, and a login stores nothing here.
"""

import hashlib
import logging
import secrets
import time
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode, urlsplit

import msgspec
from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, ConfigDict
from sqlalchemy import delete, select

from grader.lms.lti.deep_linking import EXERCISE_PARAMETER, Link, deep_link_response
from grader.lms.lti.grades import RESULT_SCOPE, SCORE_SCOPE
from grader.lms.lti.launch import DeepLinkSettings, Launch, authorization_url, read_launch
from grader.lms.lti.platform import LtiError, Unreachable
from grader.lms.lti.registration import Tool
from grader.lms.lti.web import origin
from grader.server.accounts import PREVIEW
from grader.server.lti import outbox
from grader.server.lti.connections import Lti
from grader.server.lti.tables import WHOLE_COURSE, Registration, UsedNonce
from grader.server.services import Services
from grader.server.student_page import enter
from grader.server.web import Refusal, Shared, refuse_other_sites, same_secret, usable_exercise

log = logging.getLogger(__name__)
router = APIRouter(prefix="/lti")

LOGIN_SECONDS = 600
CHOOSING_SECONDS = 3600
MAX_HINT_CHARACTERS = 16_000
_MOST_UNAPPROVED_DEPLOYMENTS = 50


class Login(BaseModel):
    model_config = ConfigDict(str_max_length=MAX_HINT_CHARACTERS)

    iss: str
    login_hint: str
    client_id: str | None = None
    lti_deployment_id: str | None = None
    lti_message_hint: str | None = None
    lti_storage_target: str | None = None


class Arrival(BaseModel):
    state: str = ""
    id_token: str = ""
    error: str = ""
    error_description: str = ""
    lti_storage_target: str = ""
    proof: str | None = None  # Added by our own page, when there is no cookie.


@router.get("/keys")
def keys(lti: Lti) -> dict[str, Any]:
    return lti.key.key_set


@router.get("/login")
def login(asked: Annotated[Login, Query()], request: Request, services: Shared) -> Response:
    registration = _registration_for(services, asked)
    proof = secrets.token_urlsafe()
    nonce = _digest(proof)
    destination = authorization_url(
        registration.platform,
        redirect_url=Tool(services.base_url(request)).launch_url,
        state=services.signer.sign("lti-state", LOGIN_SECONDS, registration=registration.id, nonce=nonce),
        nonce=nonce,
        login_hint=asked.login_hint,
        message_hint=asked.lti_message_hint,
    )
    response = services.page(
        "server/lti/login.html",
        destination=destination,
        storage=_storage(registration, nonce, asked.lti_storage_target),
        proof=proof,
        again="/lti/login?" + urlencode(asked.model_dump(exclude_none=True)),
    )
    _set_proof(response, nonce, proof, LOGIN_SECONDS)
    return response


@router.post("/login")
def posted_login(asked: Annotated[Login, Form()], request: Request, services: Shared) -> Response:
    return login(asked, request, services)


@router.get("/launch")
def opened_directly() -> Response:
    raise Refusal(400, "lti.not_from_lms")


@router.post("/launch")
def launch(arrival: Annotated[Arrival, Form()], request: Request, services: Shared, lti: Lti) -> Response:
    if arrival.error:
        raise Refusal(403, "lti.lms_error", cause=f"{arrival.error} {arrival.error_description}"[:300].strip())
    state, registration = _read_token(services, "lti-state", arrival.state)
    nonce = state["nonce"]
    if arrival.proof is not None:
        refuse_other_sites(request)  # Else another site could post its own launch, with its own proof.
    proof = arrival.proof if arrival.proof is not None else request.cookies.get(_proof_name(nonce))
    if proof is None:
        storage = _storage(registration, nonce, arrival.lti_storage_target)
        return services.page("server/lti/fetch_proof.html", arrival=arrival, storage=storage)
    if not same_secret(_digest(proof), nonce):
        raise Refusal(403, "lti.other_browser")
    try:
        tool_url = services.base_url(request)
        launched = read_launch(
            arrival.id_token, registration.platform, lti.platform_keys, nonce=nonce, tool_url=tool_url
        )
    except LtiError as error:
        log.warning("A launch from %s was refused: %r", registration.issuer, str(error))
        raise Refusal(503 if isinstance(error, Unreachable) else 403, "lti.launch_refused", cause=str(error)) from None
    _admit(services, registration.id, launched, expires=state["exp"])
    respond = _offer_exercises if launched.kind == "LtiDeepLinkingRequest" else _open_link
    response = respond(services, registration, launched)
    _set_proof(response, nonce, "", 0)
    return response


@router.post("/choose")
def choose(
    request: Request,
    services: Shared,
    lti: Lti,
    ticket: Annotated[str, Form()],
    exercise: Annotated[list[str] | None, Form()] = None,
) -> Response:
    claims, registration = _read_token(services, "lti-choice", ticket)
    settings = msgspec.convert(claims["settings"], DeepLinkSettings)
    chosen = [usable_exercise(services, exercise_id) for exercise_id in exercise or []]
    links = [Link(each.id, each.title, each.max_score) for each in (chosen if settings.accept_multiple else chosen[:1])]
    url = Tool(services.base_url(request)).launch_url
    token = deep_link_response(lti.key, registration.platform, claims["deployment"], settings, links, url)
    return services.page("server/lti/chosen.html", return_url=settings.deep_link_return_url, token=token)


def _registration_for(services: Services, asked: Login) -> Registration:
    with services.db.read() as session:
        enabled = session.scalars(select(Registration).where(Registration.enabled)).all()
    found = [each for each in enabled if each.issuer == asked.iss and asked.client_id in (None, "", each.client_id)]
    if len(found) > 1:
        found = [each for each in found if asked.lti_deployment_id in each.deployments]
    if len(found) != 1:
        raise Refusal(403, "lti.unknown_lms", issuer=asked.iss[:200], client_id=(asked.client_id or "")[:200])
    return found[0]


def _admit(services: Services, registration_id: int, launched: Launch, expires: float) -> None:
    """Uses up the nonce, and checks the deployment."""
    with services.db.write() as session:
        if session.get(UsedNonce, launched.nonce):
            raise Refusal(403, "lti.expired")
        session.execute(delete(UsedNonce).where(UsedNonce.expires < time.time() - LOGIN_SECONDS))
        session.add(UsedNonce(nonce=launched.nonce, expires=expires))
        registration = session.get_one(Registration, registration_id)
        known = registration.deployments
        if launched.deployment not in known and list(known.values()).count(False) < _MOST_UNAPPROVED_DEPLOYMENTS:
            # Canvas has no deployment yet when it registers, so an invited platform's first one is taken on trust.
            registration.deployments = known | {launched.deployment: not known}
    if not registration.deployments.get(launched.deployment):
        raise Refusal(403, "lti.unknown_deployment", deployment=launched.deployment)


def _open_link(services: Services, registration: Registration, launched: Launch) -> Response:
    _, _, in_address = urlsplit(launched.target).path.partition("/exercises/")
    exercise_id = launched.parameter(EXERCISE_PARAMETER) or unquote(in_address).strip("/") or WHOLE_COURSE
    if exercise_id != WHOLE_COURSE and services.catalog.get(exercise_id) is None:
        raise Refusal(404, "lti.no_exercise", exercise=exercise_id)
    realm, user = f"lti:{registration.id}", str(launched.user)
    if launched.is_staff:
        student = services.accounts.enrol(PREVIEW, f"{realm}:{user}", launched.full_name)
    else:
        section = launched.course and launched.course.title
        student = services.accounts.enrol(realm, user, launched.full_name, launched.email or "", section or "")
        if (grades := launched.grades) and grades.lineitem and SCORE_SCOPE in grades.scope:
            with services.db.write() as session:
                readable = RESULT_SCOPE in grades.scope
                outbox.connect(session, registration.id, student.id, exercise_id, grades.lineitem, readable=readable)
    return enter(services, student, f"/exercises/{quote(exercise_id)}?alone" if exercise_id else "/")


def _offer_exercises(services: Services, registration: Registration, launched: Launch) -> Response:
    assert launched.deep_link
    facts = {"deployment": launched.deployment, "settings": msgspec.to_builtins(launched.deep_link)}
    return services.page(
        "server/lti/choose.html",
        ticket=services.signer.sign("lti-choice", CHOOSING_SECONDS, registration=registration.id, **facts),
        several=launched.deep_link.accept_multiple,
        exercises=[entry.exercise for entry in services.catalog.entries() if entry.exercise],
    )


def _read_token(services: Services, purpose: str, token: str) -> tuple[dict[str, Any], Registration]:
    if (claims := services.signer.read(token, purpose)) is None:
        raise Refusal(403, "lti.expired")
    with services.db.read() as session:
        registration = session.get(Registration, claims["registration"])
    if registration is None or not registration.enabled:
        raise Refusal(403, "lti.expired")
    return claims, registration


def _digest(proof: str) -> str:
    return hashlib.sha256(proof.encode(errors="replace")).hexdigest()


def _proof_name(nonce: str) -> str:
    """Each login has its own, since one page of an LMS may hold several exercises."""
    return f"__Host-lti-{nonce[:16]}"


def _set_proof(response: Response, nonce: str, proof: str, seconds: int) -> None:
    # Not HttpOnly: the login page looks for it, to learn whether this frame may keep cookies.
    cookie = f"{_proof_name(nonce)}={proof}; Max-Age={seconds}; Path=/; Secure; SameSite=None; Partitioned"
    response.headers.append("set-cookie", cookie)


def _storage(registration: Registration, nonce: str, frame: str | None) -> dict[str, str]:
    return {"key": _proof_name(nonce), "origin": origin(registration.authorization_url), "frame": frame or ""}
