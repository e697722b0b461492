"""Connecting an LMS: the instructor's page, registration by hand, and registration by invitation."""

import hashlib
import secrets
import time
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from grader.lms.lti.platform import LtiError, Platform
from grader.lms.lti.registration import Tool, register
from grader.lms.lti.web import secure_url
from grader.server.lti import outbox
from grader.server.lti.connections import Lti
from grader.server.lti.tables import Delivery, Invitation, Registration
from grader.server.services import Services
from grader.server.storage.tables import User
from grader.server.web import Instructor, Refusal, Shared

router = APIRouter()

INVITATION_DAYS = 7
_MOST_TROUBLES_SHOWN = 200
_PAGE = "/instructor/lms"


class Typed(BaseModel):
    """A registration as the instructor copies it from the LMS."""

    model_config = ConfigDict(str_strip_whitespace=True)

    issuer: str = ""
    client_id: str = ""
    deployments: str = ""
    authorization_url: str = ""
    token_url: str = ""
    keys_url: str = ""
    audience: str = ""


class Change(BaseModel):
    registration: int = Field(gt=0, lt=2**31)
    enabled: bool | None = None
    allow: str | None = None  # A deployment's id.


@router.get(_PAGE)
def overview(request: Request, services: Shared, csrf: Instructor) -> Response:
    return _page(request, services, csrf)


@router.post(_PAGE + "/invite")
def invite(request: Request, services: Shared, csrf: Instructor, private: Annotated[bool, Form()] = False) -> Response:
    code = secrets.token_urlsafe(24)
    with services.db.write() as session:
        session.execute(delete(Invitation).where(Invitation.expires < time.time()))
        session.add(Invitation(digest=_digest(code), private=private, expires=time.time() + INVITATION_DAYS * 86_400))
    return _page(request, services, csrf, invitation=f"{services.base_url(request)}/lti/register/{code}")


@router.post(_PAGE + "/add")
def add(typed: Annotated[Typed, Form()], request: Request, services: Shared, csrf: Instructor) -> Response:
    """Entering an issuer and client id again corrects that registration, and its students keep their work."""
    deployments = typed.deployments.replace(",", " ").split()
    try:
        if not (typed.issuer and typed.client_id and deployments):
            raise LtiError("The issuer, the client id and a deployment id are all needed.")
        if not "".join(typed.model_dump().values()).isprintable():
            raise LtiError("One of the values holds a character that cannot be seen. Type it again.")
        for url in (typed.authorization_url, typed.token_url, typed.keys_url):
            secure_url(url)
    except LtiError as error:
        return _page(request, services, csrf, typed=typed, problem=str(error))
    # The instructor typed these addresses, so they may be on the school's own network.
    platform = Platform(**typed.model_dump(exclude={"deployments"}), private=True)
    with services.db.write() as session:
        known = _find(session, platform)
        allowed = dict.fromkeys(deployments, True)
        session.merge(Registration(id=known and known.id, deployments=allowed, enabled=True, **asdict(platform)))
    return RedirectResponse(_PAGE, 303)


@router.post(_PAGE + "/change")
def change(asked: Annotated[Change, Form()], services: Shared, _csrf: Instructor) -> Response:
    with services.db.write() as session:
        registration = session.get(Registration, asked.registration)
        if registration is None:
            raise Refusal(404, "no_page")
        if asked.enabled is not None:
            registration.enabled = asked.enabled
        if asked.allow:
            registration.deployments = registration.deployments | {asked.allow: True}
    return RedirectResponse(_PAGE, 303)


@router.post(_PAGE + "/retry")
def retry(services: Shared, _csrf: Instructor) -> Response:
    with services.db.write() as session:
        outbox.retry_unsent(session)
    return RedirectResponse(_PAGE, 303)


@router.get("/lti/register/{code}")
def accept_invitation(
    code: str,
    request: Request,
    services: Shared,
    lti: Lti,
    openid_configuration: str = "",
    registration_token: str | None = None,
) -> Response:
    digest = _digest(code)
    with services.db.read() as session:
        private = _invitation(session, digest).private
    if not openid_configuration:
        raise Refusal(400, "lti.paste_into_lms")
    services.passwords.spend(("invitation", digest))
    tool = Tool(services.base_url(request))
    try:
        platform, deployment = register(lti.web, tool, openid_configuration, registration_token, private=private)
    except LtiError as error:
        raise Refusal(400, "lti.not_registered", cause=str(error)) from None
    with services.db.write() as session:
        session.delete(_invitation(session, digest))
        if _find(session, platform):  # Else an invitation could replace the keys of an LMS that is in use.
            raise Refusal(409, "lti.already_registered")
        session.add(Registration(deployments={deployment: True} if deployment else {}, **asdict(platform)))
    return services.page("server/lti/registered.html")


def _invitation(session: Session, digest: str) -> Invitation:
    invitation = session.get(Invitation, digest)
    if invitation is None or invitation.expires < time.time():
        raise Refusal(403, "lti.no_invitation")
    return invitation


def _find(session: Session, platform: Platform) -> Registration | None:
    return session.scalar(select(Registration).filter_by(issuer=platform.issuer, client_id=platform.client_id))


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def _page(
    request: Request,
    services: Services,
    csrf: str,
    *,
    invitation: str | None = None,
    typed: Typed | None = None,
    problem: str | None = None,
) -> Response:
    troubles = select(Delivery, User.name).join(User).where(Delivery.state.in_(("refused", "retrying")))
    with services.db.read() as session:
        counts = session.execute(select(Delivery.state, func.count()).group_by(Delivery.state))
        return services.page(
            "server/lti/overview.html",
            422 if problem else 200,
            csrf=csrf,
            tool=Tool(services.base_url(request)),
            registrations=session.scalars(select(Registration).order_by(Registration.id)).all(),
            counts={row[0]: row[1] for row in counts},
            troubles=session.execute(troubles.order_by(Delivery.time.desc()).limit(_MOST_TROUBLES_SHOWN)).all(),
            invitation=invitation,
            invitation_days=INVITATION_DAYS,
            typed=typed or Typed(),
            problem=problem,
        )
