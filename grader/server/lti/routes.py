"""Adds LTI to the application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI

from grader.server.lti import launching, outbox, registering
from grader.server.lti.connections import Connections
from grader.server.lti.sender import Sender
from grader.server.services import Services


def install(app: FastAPI, services: Services) -> None:
    connections = app.state.lti = Connections(services.settings)
    services.ledger.listeners.append(outbox.score_changed)

    @asynccontextmanager
    async def sending(_app: FastAPI) -> AsyncIterator[None]:
        sender = Sender(services.db, services.catalog, lambda: connections.gradebooks)
        sender.start()
        yield
        sender.stop()

    router = APIRouter(lifespan=sending, include_in_schema=False)
    router.include_router(launching.router)
    router.include_router(registering.router)
    app.include_router(router)
