"""What a route can ask for: the shared services, a signed-in student, or the instructor."""

import hmac
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request

from grader.exercise.spec import Exercise
from grader.server.accounts import Account, Scope
from grader.server.refusal import Refusal
from grader.server.services import Services

__all__ = ["Instructor", "Refusal", "Shared", "SignedIn", "usable_exercise"]

INSTRUCTOR_COOKIE = "grader_instructor"


class NeedsSignIn(Exception):
    """The instructor is sent to the sign-in page."""


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _services(request: Request) -> Services:  # FastAPI would send a plain function to another thread.
    return services_of(request)


def same_secret(given: object, secret: str) -> bool:
    return isinstance(given, str) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def student_of(request: Request, *scopes: Scope) -> Account:
    services = services_of(request)
    student = services.accounts.identify(bearer_token(request), *scopes)
    if student is None:
        raise Refusal(401, "signed_out", headers={"WWW-Authenticate": "Bearer"})
    services.requests.spend(student.id)
    return student


def _signed_in(request: Request) -> Account:
    return student_of(request, "page")


def refuse_other_sites(request: Request) -> None:
    """Guards the forms that come before a session, so that another site cannot sign a visitor in as someone else."""
    origin = request.headers.get("origin")
    if site := request.headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:  # Browsers say which site is asking only over TLS and on loopback.
        ours = (request.headers.get("host"), urlsplit(services_of(request).base_url(request)).netloc)
        foreign = origin is not None and origin.partition("://")[2] not in ours
    if foreign:
        raise Refusal(403, "stale_form")


async def _instructor(request: Request) -> str:
    claims = services_of(request).instructor_signer.read(request.cookies.get(INSTRUCTOR_COOKIE, ""), "instructor")
    if claims is None:
        raise NeedsSignIn
    csrf: str = claims["csrf"]
    if request.method not in ("GET", "HEAD") and not same_secret((await request.form()).get("csrf"), csrf):
        raise Refusal(403, "stale_form")
    return csrf


def usable_exercise(services: Services, exercise_id: str) -> Exercise:
    entry = services.catalog.get(exercise_id)
    if entry is None:
        raise Refusal(404, "no_exercise")
    if entry.exercise is None:
        raise Refusal(503, "exercise_broken")
    return entry.exercise


Shared = Annotated[Services, Depends(_services)]
SignedIn = Annotated[Account, Depends(_signed_in)]
Instructor = Annotated[str, Depends(_instructor)]  # The token that the instructor's forms send back as `csrf`.
