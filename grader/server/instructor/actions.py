"""What the instructor changes. Every route is a POST whose form carries the session's CSRF token."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from grader.server.accounts import PREVIEW
from grader.server.instructor import records
from grader.server.instructor.pages import UserId, known_entry, student_page, work_address
from grader.server.lti import outbox
from grader.server.refusal import Refusal
from grader.server.storage.tables import StoredAttempt
from grader.server.student_page import enter
from grader.server.web import Instructor, Shared, usable_exercise

router = APIRouter(prefix="/instructor")

_MOST_WITH_EXTRA_CREDIT = 2  # Times the exercise's points: past that, it is a slip of the finger.


async def _form(request: Request) -> FormData:
    return await request.form()


@router.post("/exercises/{exercise_id}/students/{user_id}")
def adjust(
    exercise_id: str, user_id: UserId, services: Shared, _csrf: Instructor, form: Annotated[FormData, Depends(_form)]
) -> Response:
    exercise = usable_exercise(services, exercise_id)
    with services.db.read() as session:
        records.student(session, user_id)
    override = _points(form.get("override"), _MOST_WITH_EXTRA_CREDIT * exercise.max_score)
    marks = {
        question.id: points
        for question in exercise.questions
        if question.manual and (points := _points(form.get(f"mark-{question.id}"), question.points)) is not None
    }
    services.ledger.adjust(user_id, exercise_id, exercise.max_score, override, marks)
    return RedirectResponse(work_address(exercise_id, user_id), 303)


@router.post("/exercises/{exercise_id}/students/{user_id}/resend")
def resend(exercise_id: str, user_id: UserId, services: Shared, _csrf: Instructor) -> Response:
    known_entry(services, exercise_id)
    with services.db.write() as session:
        outbox.retry(session, user_id, exercise_id)
    return RedirectResponse(work_address(exercise_id, user_id), 303)


@router.post("/exercises/{exercise_id}/regrade")
def regrade(exercise_id: str, services: Shared, _csrf: Instructor) -> Response:
    known_entry(services, exercise_id)
    services.ledger.reopen(StoredAttempt.exercise_id == exercise_id)
    return RedirectResponse(f"/instructor/exercises/{quote(exercise_id)}", 303)


@router.post("/students/{user_id}/reset")
def reset(user_id: UserId, services: Shared, csrf: Instructor) -> Response:
    with services.db.read() as session:
        records.student(session, user_id)
    return student_page(services, user_id, csrf, signed_out=True, password=services.accounts.reset(user_id))


@router.post("/join-link")
def replace_join_link(services: Shared, _csrf: Instructor) -> Response:
    services.replace_join_code()
    return RedirectResponse("/instructor", 303)


@router.post("/preview")
def preview(services: Shared, _csrf: Instructor, exercise: Annotated[str, Form()] = "") -> Response:
    student = services.accounts.enrol(PREVIEW, "preview", "Instructor's preview")
    return enter(services, student, f"/exercises/{quote(exercise, safe='')}" if exercise else "/")


def _points(typed: object, most: float) -> float | None:
    """None for an empty box."""
    if not (text := str(typed or "").strip()):
        return None
    try:
        if 0 <= (points := float(text)) <= most:
            return points
    except ValueError:
        pass
    raise Refusal(422, "bad_points", typed=text[:40], most=most)
