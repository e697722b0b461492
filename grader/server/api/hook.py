"""The hook: one token that speaks for a whole LMS, so no limit on a student's rate applies."""

from concurrent.futures import Future
from typing import Annotated

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from grader.result import Result
from grader.server.accounts import HOOK
from grader.server.api.bodies import Work, decode, reply, retry_key
from grader.server.api.waiting import outcome_within
from grader.server.jobs import Job, JobResult, faulted
from grader.server.refusal import Refusal
from grader.server.services import Services
from grader.server.web import bearer_token, same_secret, services_of
from grader.submission import SubmissionError

router = APIRouter(prefix="/api")

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class GradeRequest(Work):
    """The work, as exactly one of `code`, `notebook`, `answers` and `cells`."""

    student: _Name | int | None = None
    name: _Name | None = None


class ExerciseSummary(msgspec.Struct):
    id: str
    title: str
    max_score: float | None
    questions: list[str]


@router.post("/exercises/{exercise_id}/grade")
async def grade(exercise_id: str, request: Request, staff: bool = False) -> Response:
    """Grade one submission, with hidden checks, and return its result.

    `staff=true` adds the fields that a student must not see: `fault`, `flags` and `wrong_answer`.
    """
    services = _authorised(request)
    taken = await run_in_threadpool(_hand_in, services, request, exercise_id, await request.body())
    if isinstance(taken, Result):
        return reply(taken if staff else taken.for_student())
    outcome = await outcome_within(services.settings.limits.hook_seconds, services, *taken)
    if outcome is None:
        raise Refusal(503, "still_queued", headers={"Retry-After": "30"})
    return reply(outcome.result if staff else outcome.result.for_student())


@router.get("/exercises")
def list_exercises(request: Request) -> Response:
    """List the exercises. One that cannot be read has no questions, and a `max_score` of null."""
    catalog = _authorised(request).catalog
    catalog.refresh()
    return reply(
        [
            ExerciseSummary(entry.id, entry.title, exercise.max_score, [question.id for question in exercise.questions])
            if (exercise := entry.exercise)
            else ExerciseSummary(entry.id, entry.title, None, [])
            for entry in catalog.entries()
        ]
    )


def _authorised(request: Request) -> Services:
    services = services_of(request)
    if not same_secret(bearer_token(request), services.api_token):
        raise Refusal(401, "bad_token", headers={"WWW-Authenticate": "Bearer"})
    return services


def _hand_in(
    services: Services, request: Request, exercise_id: str, body: bytes
) -> Result | tuple[int, Future[JobResult] | None]:
    """Stores and queues the work, or gives the ungraded result of what cannot be read."""
    entry = services.catalog.get(exercise_id)
    if entry is None:
        raise Refusal(404, "no_exercise")
    asked = decode(body, GradeRequest)
    if entry.grader is None:
        return faulted(exercise_id, entry.fault or "").result
    try:
        work = asked.submission(entry.grader.exercise, services.settings.limits)
    except SubmissionError as error:
        return entry.grader.ungraded(str(error), diagnosis="unreadable")
    student = None if asked.student is None else str(asked.student)
    user_id = services.accounts.enrol(HOOK, student, asked.name or "").id if student else None
    return services.dispatcher.submit(user_id, Job(exercise_id, work, student), retry_key(request, user_id))
