"""Joining by link, for a class without an LMS. A student picks a name and a password, and returns with them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from grader.server.accounts import login_name
from grader.server.refusal import Refusal
from grader.server.services import Services
from grader.server.student_page import enter
from grader.server.web import Shared, refuse_other_sites, same_secret

router = APIRouter(prefix="/join")

_LONGEST_NAME = 100
_SHORTEST_PASSWORD = 8

Field = Annotated[str, Form()]


@router.get("")
def sign_in_page(services: Shared) -> Response:
    return _form(services, joining=False)


@router.post("")
def sign_in(request: Request, services: Shared, name: Field = "", password: Field = "") -> Response:
    refuse_other_sites(request)
    try:
        key = login_name(name)[:_LONGEST_NAME]
        services.passwords.spend(key)
        student = services.accounts.sign_in(name, password)
    except Refusal as refusal:
        return _form(services, joining=False, name=name, refusal=refusal)
    services.passwords.forgive(key)
    return enter(services, student, "/")


@router.get("/{code}")
def join_page(code: str, services: Shared) -> Response:
    _check_code(services, code)
    return _form(services, joining=True)


@router.post("/{code}")
def join(code: str, request: Request, services: Shared, name: Field = "", password: Field = "") -> Response:
    refuse_other_sites(request)
    _check_code(services, code)
    try:
        if not 0 < len(login_name(name)) <= _LONGEST_NAME:
            raise Refusal(422, "name_needed", longest=_LONGEST_NAME)
        if len(password) < _SHORTEST_PASSWORD:
            raise Refusal(422, "password_short", shortest=_SHORTEST_PASSWORD)
        services.joinings.spend("class")
        student = services.accounts.join(name, password)
    except Refusal as refusal:
        return _form(services, joining=True, name=name, refusal=refusal)
    return enter(services, student, "/")


def _check_code(services: Services, code: str) -> None:
    if not same_secret(code.lower(), services.join_code):
        raise Refusal(404, "link_unknown")


def _form(services: Services, joining: bool, name: str = "", refusal: Refusal | None = None) -> Response:
    return services.page(
        "server/join.html",
        refusal.status_code if refusal else 200,
        joining=joining,
        typed_name=name,
        problem=refusal and services.explain(refusal),
        longest_name=_LONGEST_NAME,
        shortest_password=_SHORTEST_PASSWORD,
    )
