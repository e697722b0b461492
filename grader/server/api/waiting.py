"""Waiting for a verdict without holding a thread."""

import asyncio
from concurrent.futures import Future

from starlette.concurrency import run_in_threadpool

from grader.server.jobs import JobResult
from grader.server.ledger import Ticket, outcome_of
from grader.server.services import Services


async def outcome_within(
    seconds: float, services: Services, attempt_id: int, future: Future[JobResult] | None = None
) -> JobResult | None:
    """The stored attempt's outcome, or None if it has none yet."""
    if future is None:
        attempt = await run_in_threadpool(services.ledger.attempt, attempt_id)
        assert attempt is not None
        if outcome := outcome_of(attempt):
            return outcome
        future = services.dispatcher.take_up(Ticket(attempt.id, attempt.round, attempt.user_id))
    try:
        async with asyncio.timeout(seconds):
            return await asyncio.wrap_future(future)
    except Exception:  # Time is up, or grading failed: the dispatcher logs that, and tries again.
        return None
