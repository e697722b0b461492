"""Puts the web application together."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from grader.resources import PACKAGE
from grader.sandbox import Sandbox
from grader.server import joining, student_page
from grader.server.api import hook, openapi, student
from grader.server.guards import Guards
from grader.server.instructor import actions, pages, session
from grader.server.lti import routes as lti
from grader.server.refusal import Refusal
from grader.server.services import Services
from grader.server.settings import ServerSettings
from grader.server.web import NeedsSignIn, services_of

log = logging.getLogger(__name__)


def create_app(settings: ServerSettings, sandbox: Sandbox) -> FastAPI:
    services = Services(settings, sandbox)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        services.dispatcher.open()
        yield
        services.dispatcher.close()
        services.db.close()

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="statgrader", version=version("statgrader"), lifespan=lifespan, openapi_url=None)
    app.state.services = services
    app.add_middleware(Guards, limits=settings.limits)
    for failure in (HTTPException, RequestValidationError, OperationalError, ClientDisconnect, NeedsSignIn):
        app.add_exception_handler(failure, _answer_failure)

    for router in (hook.router, student.router, joining.router, session.router, pages.router, actions.router):
        app.include_router(router)
    app.include_router(student_page.router)
    lti.install(app, services)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answer once the server takes requests."""
        return {"status": "ok"}

    @app.get("/openapi.json")
    def description() -> Response:
        return JSONResponse(openapi.describe(app))

    @app.get("/static/{owner}.css")
    def style(owner: str) -> Response:
        """Styles are templates, so that a course can replace them."""
        if owner not in _STYLES:
            raise Refusal(404, "no_page")
        return Response(services.wording.render(_STYLES[owner]), media_type="text/css")

    app.mount("/static", GZipMiddleware(StaticFiles(directory=PACKAGE / "server" / "static"), compresslevel=1))
    return app


_STYLES = {
    "base": "server/base.css",
    "report": "report/style.css",
    "student": "server/student.css",
    "instructor": "server/instructor/style.css",
}


async def _answer_failure(request: Request, failure: Exception) -> Response:
    if isinstance(failure, NeedsSignIn):
        return RedirectResponse("/instructor/sign-in", 303)
    services, refusal = services_of(request), _as_refusal(failure)
    detail = services.explain(refusal)
    response: Response
    if request.url.path.startswith("/api/"):
        response = JSONResponse({"error": refusal.label, "detail": detail}, refusal.status_code)
    else:
        response = services.page("server/refusal.html", refusal.status_code, detail=detail)
    response.headers.update(refusal.headers or {})
    return response


def _as_refusal(failure: Exception) -> Refusal:
    match failure:
        case Refusal():
            return failure
        case HTTPException(status_code=404):
            return Refusal(404, "no_page")
        case HTTPException():
            return Refusal(failure.status_code, "bad_request", headers=failure.headers, cause=failure.detail)
        case RequestValidationError():
            causes = (f"{error['loc'][-1]}: {error['msg']}" for error in failure.errors())
            return Refusal(422, "bad_request", cause="; ".join(causes))
        case OperationalError():
            log.error("The database failed: %s", failure.orig)
            return Refusal(503, "not_saved", headers={"Retry-After": "5"})
    return Refusal(400, "bad_request", cause="it was cut short")
