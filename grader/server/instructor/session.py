"""Signing the instructor in and out."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from grader.server.refusal import Refusal
from grader.server.web import INSTRUCTOR_COOKIE, Instructor, Shared, refuse_other_sites, same_secret

router = APIRouter(prefix="/instructor")

_SESSION_SECONDS = 12 * 3600
_FORM = "server/instructor/sign_in.html"


@router.get("/sign-in")
def sign_in_page(services: Shared) -> Response:
    return services.page(_FORM, problem=None)


@router.post("/sign-in")
def sign_in(request: Request, services: Shared, password: Annotated[str, Form()] = "") -> Response:
    refuse_other_sites(request)
    visitor = ("instructor", request.client and request.client.host)
    try:
        services.passwords.spend(visitor)
        if not same_secret(password.strip(), services.instructor_password.strip()):
            raise Refusal(403, "wrong_instructor_password")
    except Refusal as refusal:
        return services.page(_FORM, refusal.status_code, problem=services.explain(refusal))
    services.passwords.forgive(visitor)
    response = RedirectResponse("/instructor", 303)
    response.set_cookie(
        INSTRUCTOR_COOKIE,
        services.instructor_signer.sign("instructor", _SESSION_SECONDS, csrf=secrets.token_urlsafe()),
        path="/instructor",
        secure=services.base_url(request).startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


@router.post("/sign-out")
def sign_out(_csrf: Instructor) -> Response:
    response = RedirectResponse("/instructor/sign-in", 303)
    response.delete_cookie(INSTRUCTOR_COOKIE, path="/instructor")
    return response
