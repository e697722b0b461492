"""What a student's page and notebook call. Nothing here shows a hidden check, a fault or another student's work."""

import asyncio
from concurrent.futures import Future
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Path, Request, Response
from starlette.concurrency import run_in_threadpool

from grader.result import Result
from grader.server.accounts import Account
from grader.server.api.bodies import Work, check_size, decode, reply, retry_key
from grader.server.api.waiting import outcome_within
from grader.server.jobs import Job, JobResult
from grader.server.ledger import Standing, outcome_of
from grader.server.refusal import Refusal
from grader.server.services import Services
from grader.server.web import Shared, SignedIn, services_of, student_of, usable_exercise
from grader.submission import SubmissionError

router = APIRouter(prefix="/api/student", include_in_schema=False)


class Reply(msgspec.Struct):
    id: int
    state: Literal["graded", "queued"]
    result: Result | None = None


class Answers(msgspec.Struct):
    answers: dict[str, str]


@router.post("/exercises/{exercise_id}/submit")
async def submit(exercise_id: str, request: Request) -> Response:
    services = services_of(request)
    student = await run_in_threadpool(student_of, request, "page", "notebook")
    body = await request.body()

    def hand_in() -> tuple[int, Future[JobResult] | None]:
        job = _admit(services, student, exercise_id, body)
        return services.dispatcher.submit(student.id, job, retry_key(request, student.id))

    return await _await_reply(services, *await run_in_threadpool(hand_in))


@router.get("/attempts/{attempt_id}")
async def attempt(attempt_id: Annotated[int, Path(gt=0, lt=2**31)], request: Request, services: Shared) -> Response:
    student = await run_in_threadpool(student_of, request, "page", "notebook")
    stored = await run_in_threadpool(services.ledger.attempt, attempt_id)
    if stored is None or stored.user_id != student.id:
        raise Refusal(404, "no_attempt")
    return await _await_reply(services, attempt_id)


@router.post("/exercises/{exercise_id}/run")
async def run(exercise_id: str, request: Request, services: Shared, student: SignedIn) -> Response:
    job = await run_in_threadpool(_admit, services, student, exercise_id, await request.body())
    try:
        async with asyncio.timeout(services.settings.limits.run_seconds):
            shown = await asyncio.wrap_future(services.dispatcher.run(student.id, job))
    except TimeoutError:
        raise Refusal(503, "busy") from None
    if shown is None:
        raise Refusal(503, "exercise_broken")
    return reply(shown)


@router.get("/exercises/{exercise_id}/draft")
def read_draft(exercise_id: str, services: Shared, student: SignedIn) -> Response:
    usable_exercise(services, exercise_id)
    services.dispatcher.prepare(exercise_id)  # The student has just opened it, and needs a moment to read.
    answers, saved_at = services.drafts.get(student.id, exercise_id)
    latest = services.ledger.latest(student.id, exercise_id)
    last = _reply(latest.id, outcome_of(latest)) if latest else None
    return reply({"answers": answers, "saved_at": saved_at, "last": last})


@router.put("/exercises/{exercise_id}/draft", status_code=204)
async def save_draft(exercise_id: str, request: Request, services: Shared, student: SignedIn) -> None:
    answers = decode(await request.body(), Answers).answers
    check_size([question + text for question, text in answers.items()], services.settings.limits)
    # A draft is kept even while its exercise is broken.
    if await run_in_threadpool(services.catalog.get, exercise_id) is None:
        raise Refusal(404, "no_exercise")
    await run_in_threadpool(services.drafts.save, student.id, exercise_id, answers)


@router.get("/progress")
def progress(services: Shared, student: SignedIn) -> Response:
    standings = services.ledger.progress(student.id)
    exercises = []
    for entry in services.catalog.entries():
        if entry.exercise:
            attempts, score, passed = standings.get(entry.id, Standing())
            exercises.append(
                {
                    "id": entry.id,
                    "title": entry.title,
                    "max_score": entry.exercise.max_score,
                    "score": score,
                    "status": "passed" if passed else "started" if attempts else "new",
                    "attempts": attempts,
                }
            )
    return reply({"name": student.name, "exercises": exercises})


@router.post("/notebook-token")
def notebook_token(request: Request, services: Shared, student: SignedIn) -> Response:
    return reply({"token": services.accounts.issue(student, "notebook"), "url": services.base_url(request)})


def _admit(services: Services, student: Account, exercise_id: str, body: bytes) -> Job:
    limits = services.settings.limits
    if services.dispatcher.load(student.id) >= limits.waiting_per_student:
        raise Refusal(429, "still_running", headers={"Retry-After": "5"})
    services.gradings.spend(student.id)
    exercise = usable_exercise(services, exercise_id)
    try:
        return Job(exercise_id, decode(body, Work).submission(exercise, limits), student.student_id)
    except SubmissionError as error:
        raise Refusal(422, "unreadable", cause=str(error)) from error


async def _await_reply(services: Services, attempt_id: int, future: Future[JobResult] | None = None) -> Response:
    outcome = await outcome_within(services.settings.limits.reply_seconds, services, attempt_id, future)
    return reply(_reply(attempt_id, outcome), 200 if outcome else 202)


def _reply(attempt_id: int, outcome: JobResult | None) -> Reply:
    return Reply(attempt_id, "graded", outcome.for_student) if outcome else Reply(attempt_id, "queued")
